#pragma once

#include <vector>

#include "device/description.h"

namespace wavetank {

// The GPUs of whichever HSA runtime the dynamic loader finds. Throws an Error if there is no runtime or no GPU.
std::vector<DeviceDescription> query_hsa_devices();

}  // namespace wavetank
