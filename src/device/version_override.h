// HSA_OVERRIDE_GFX_VERSION makes AMD's runtime present every GPU as another processor, whose code then loads on it.
#pragma once

#include "device/description.h"

namespace wavetank {

// The value that stands for a processor: "10.3.0" for gfx1030.
std::string version_of(const Processor& processor);

// Whether a device is close enough to pose as the image's processor. Instinct parts differ too much for that.
bool is_sibling(const Processor& image, const Processor& device);

// The processor that the variable names, or null if it is not set. Throws an Error if it names none.
const Processor* overriding_processor();

// The device to run on when nothing else decides: that processor, or else gfx90a.
DeviceDescription default_device();

// As `as_runnable`, with that processor and the xnack setting that HSA_XNACK asks for. Throws an Error if the device
// cannot pose as it.
DeviceDescription as_presented(DeviceDescription device);

}  // namespace wavetank
