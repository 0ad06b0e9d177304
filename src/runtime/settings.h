#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/checks.h"
#include "device/description.h"
#include "engine/engine_options.h"

namespace wavetank {

constexpr u32 kMostThreads = 1024;

// What `wavetank run` tells the runtime of each process that it starts. It travels in the environment, so that the
// program's own children inherit it.
struct Settings {
  std::vector<DeviceDescription> devices;
  std::optional<u32> threads;   // With none, each process takes its share of the cores.
  std::optional<u64> deadline;  // A timestamp.
  std::string journal;          // Where findings are recorded. Empty outside `wavetank run`.
  EngineOptions engine;         // Its variables are the user's, and are passed on as they are.
  CheckOptions check;
  std::string profile;        // The journal that profiles are recorded in. Empty if none is wanted.
  bool gpu_per_rank = false;  // Whether the one device stands for as many as this machine has MPI ranks.

  // Whether a `wavetank run` has put its settings in this process's environment.
  static bool is_under_run();
  // Throws an Error that names the variable at fault.
  static Settings from_environment();
  // The same, with the devices that HSA shows to this process: those of all ranks, less what ROCR_VISIBLE_DEVICES
  // hides.
  static Settings for_program();
  // Changes this process's environment, for its children to inherit.
  void put_in_environment() const;
};

}  // namespace wavetank
