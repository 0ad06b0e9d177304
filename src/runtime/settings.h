#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/checks.h"
#include "device/description.h"

namespace wavetank {

constexpr const char* kDefaultDevice = "gfx90a";
constexpr u32 kMostThreads = 1024;

// What `wavetank run` tells the runtime of each process that it starts. It travels in the environment, so that the
// program's own children inherit it.
struct Settings {
  std::vector<DeviceDescription> devices;
  std::optional<u32> threads;   // With none, each process uses the cores that it may run on.
  std::optional<u64> deadline;  // A timestamp.
  std::string journal;          // Where findings are recorded. Empty outside `wavetank run`.
  CheckOptions check;
  std::string profile;  // The journal that profiles are recorded in. Empty if none is wanted.

  // Throws an Error that names the variable at fault.
  static Settings from_environment();
  // Changes this process's environment, for its children to inherit.
  void put_in_environment() const;
};

u32 usable_cores();

}  // namespace wavetank
