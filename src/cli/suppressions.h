// Findings that the user has accepted. docs/checking.md gives the file's format.
#pragma once

#include <string>
#include <vector>

#include "runtime/finding.h"

namespace wavetank {

struct Suppression {
  std::string file;
  size_t line = 0;
  std::string check, kind;  // Empty for any.
  std::string pattern;
  u64 findings = 0;  // That it has suppressed.
};

// Throws an Error that names the file and the line.
std::vector<Suppression> read_suppressions(const std::string& path);

// Removes what they match, and counts it against the first that does. What ended a process always stays.
void suppress(std::vector<Finding>& findings, std::vector<Suppression>& suppressions);

}  // namespace wavetank
