#pragma once

#include <string>
#include <vector>

namespace wavetank {

// Throws an Error if writing `outputs` would destroy one of `inputs`, or another of themselves. Empty paths are
// ignored.
void check_outputs_are_apart(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace wavetank
