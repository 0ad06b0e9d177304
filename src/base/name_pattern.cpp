#include "base/name_pattern.h"

#include "base/error.h"
#include "base/printable.h"

namespace wavetank {

NamePattern::NamePattern(const std::string& pattern) {
  if (pattern.empty()) return;
  auto regex = std::make_unique<regex_t>();
  if (const int status = regcomp(regex.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB); status != 0) {
    char reason[128];
    regerror(status, regex.get(), reason, sizeof reason);
    throw Error("--match '{}' is not a regular expression: {}", printable(pattern), reason);
  }
  regex_.reset(regex.release(), [](regex_t* compiled) {
    regfree(compiled);
    delete compiled;
  });
}

}  // namespace wavetank
