#pragma once

#include <string>
#include <vector>

#include "inspect/gate.h"
#include "runtime/finding.h"

namespace wavetank {

// A SARIF 2.1.0 log. `errors` are about input that could not be read.
std::string sarif_text(const std::vector<Violation>& violations, const std::vector<std::string>& errors);
std::string sarif_text(const std::vector<Finding>& findings);

}  // namespace wavetank
