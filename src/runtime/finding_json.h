#pragma once

#include <nlohmann/json_fwd.hpp>

#include "runtime/finding.h"

namespace wavetank {

// A finding as a report holds it.
void to_json(nlohmann::ordered_json& json, const Finding& finding);
void from_json(const nlohmann::ordered_json& json, Finding& finding);

}  // namespace wavetank
