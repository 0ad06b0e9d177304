#include "cli/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/text_file.h"
#include "binary/demangle.h"
#include "check/checks.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

constexpr std::string_view kHeading = "wavetank-suppressions", kVersion = "1", kSpaces = " \t";
constexpr size_t kLimitMib = 1;

// A lambda's name has a '#' too, but never after a space.
std::string_view without_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') ? "" : trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

Suppression parse(std::string_view first_word, std::string_view rest) {
  const std::string name = plain_name(first_word);
  const size_t colon = std::min(name.find(':'), name.size());
  Suppression suppression{.check = name.substr(0, colon),
                          .kind = name.substr(std::min(colon + 1, name.size())),
                          .pattern = std::string(rest)};
  if (suppression.check == "*" || suppression.check == "all") {
    suppression.check.clear();
  } else if (parse_checks(suppression.check) != std::vector{suppression.check}) {
    throw Error("'{}' is not the name of one check", first_word);
  }
  if (name.ends_with(':') || rest.starts_with(':')) throw Error("write CHECK:KIND with no space in it");
  if (suppression.kind == "*") suppression.kind.clear();
  if (rest.empty()) throw Error("'{}' needs a pattern after it; * matches everything", first_word);
  return suppression;
}

// Only '*' is special, since C++ names are full of the others.
bool matches(const std::string& pattern, const std::string& text) {
  std::string escaped;
  for (const char letter : pattern) {
    if (letter == '?' || letter == '[' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

bool matches_name(const std::string& pattern, const std::string& name) {
  return matches(pattern, name) || matches(pattern, short_name(name));
}

bool matches_stack(const std::string& pattern, const Frames& stack) {
  const auto matches_path = [&](const std::string& path) {
    return matches(pattern, path) || matches("*/" + pattern, path);
  };
  return std::ranges::any_of(stack, [&](const Place::Frame& frame) {
    return matches_name(pattern, frame.function) || matches_path(frame.file) ||
           matches_path(fmt::format("{}:{}", frame.file, frame.line));
  });
}

bool applies(const Suppression& suppression, const Finding& finding) {
  if ((!suppression.check.empty() && suppression.check != finding.check) ||
      (!suppression.kind.empty() && suppression.kind != finding.kind)) {
    return false;
  }
  const std::string& pattern = suppression.pattern;
  return pattern == "*" || matches_stack(pattern, finding.blamed_stack()) ||
         std::ranges::any_of(finding.accesses, [&](const Place& place) {
           return matches_name(pattern, place.kernel) || matches_stack(pattern, place.stack);
         });
}

}  // namespace

std::vector<Suppression> read_suppressions(const std::string& path) {
  std::vector<Suppression> suppressions;
  size_t number = 0;
  try {
    const std::string text = read_text_file(path, kLimitMib);
    bool has_heading = false;
    for (size_t start = 0; start < text.size();) {
      const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
      const std::string_view line = without_comment(std::string_view(text).substr(start, end - start));
      start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
      ++number;
      if (line.empty()) continue;
      const std::string_view word = line.substr(0, line.find_first_of(kSpaces)),
                             rest = trimmed(line.substr(word.size()));
      if (plain_name(word) == kHeading) {
        if (rest != kVersion) throw Error("its version is '{}', and this wavetank reads version {}", rest, kVersion);
        has_heading = true;
        continue;
      }
      if (!has_heading) throw Error("a file of suppressions starts with the line '{} {}'", kHeading, kVersion);
      Suppression& suppression = suppressions.emplace_back(parse(word, rest));
      suppression.file = path;
      suppression.line = number;
    }
  } catch (const Error& error) {
    throw Error("{}{}: {}", path, number == 0 ? "" : fmt::format(":{}", number), error.what());
  }
  return suppressions;
}

void suppress(std::vector<Finding>& findings, std::vector<Suppression>& suppressions) {
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.is_fault() || finding.ended_process) return false;
    const auto first =
        std::ranges::find_if(suppressions, [&](const Suppression& one) { return applies(one, finding); });
    if (first != suppressions.end()) ++first->findings;
    return first != suppressions.end();
  });
}

}  // namespace wavetank
