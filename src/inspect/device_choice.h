#pragma once

#include <functional>
#include <string>
#include <vector>

#include "inspect/image_registry.h"

namespace wavetank {

struct DeviceChoice {
  std::vector<DeviceDescription> devices;  // Runnable.
  std::vector<std::string> problems;       // Why the program has no image for one of them.
};

// The devices to run `program` on, which is looked up on PATH as a shell would. They are `given`, or if that is empty
// one that fits the program and its libraries: `usual` where it does or there is no GPU code, and otherwise one that
// `can_execute` if possible. A program that cannot be read counts as having no GPU code.
DeviceChoice choose_devices_for(const std::string& program, std::vector<DeviceDescription> given,
                                const DeviceDescription& usual,
                                const std::function<bool(const Processor&)>& can_execute);

// The same for fat binaries that have been read. The first is the one that must fit.
DeviceChoice choose_devices_for(const std::vector<FatBinary>& fat_binaries, std::vector<DeviceDescription> given,
                                const DeviceDescription& usual,
                                const std::function<bool(const Processor&)>& can_execute);

}  // namespace wavetank
