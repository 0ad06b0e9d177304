#pragma once

#include <span>
#include <string>
#include <vector>

#include "device/description.h"

namespace wavetank {

// What makes clang or hipcc build one binary for all of these devices. Those of other back ends add nothing.
std::vector<std::string> compiler_flags(std::span<const DeviceDescription> devices);

}  // namespace wavetank
