#pragma once

#include <functional>
#include <string>
#include <vector>

#include "inspect/image_registry.h"

namespace wavetank {

struct DeviceChoice {
  std::vector<DeviceDescription> devices;  // Runnable.
  std::vector<std::string> problems;       // Why the program has no image for one, as it will be presented.
};

// The file that a shell would start for `program`. Empty if it is not on PATH.
std::string find_on_path(const std::string& program);

// The devices to run a command on. They are `given`, or if that is empty one that fits the program and its libraries:
// `usual` where it does or there is no GPU code, and otherwise one that `can_execute` if possible. The program may come
// after mpirun or env: it is the first word that, looked up on PATH as a shell would, can be read and has GPU code.
DeviceChoice choose_devices_for(const std::vector<std::string>& command, std::vector<DeviceDescription> given,
                                const DeviceDescription& usual,
                                const std::function<bool(const Processor&)>& can_execute);

// The same for fat binaries that have been read. The first is the one that must fit.
DeviceChoice choose_devices_for(const std::vector<FatBinary>& fat_binaries, std::vector<DeviceDescription> given,
                                const DeviceDescription& usual,
                                const std::function<bool(const Processor&)>& can_execute);

}  // namespace wavetank
