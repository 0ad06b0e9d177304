#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace wavetank {

// The value of --match: an extended regular expression, found anywhere in a name. An empty one matches all.
class NamePattern {
 public:
  NamePattern() = default;
  // Throws an Error if it is not one.
  explicit NamePattern(const std::string& pattern);

  bool matches(const std::string& name) const {
    return !regex_ || regexec(regex_.get(), name.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  std::shared_ptr<regex_t> regex_;  // std::regex overflows the stack on names as long as Kokkos's.
};

}  // namespace wavetank
