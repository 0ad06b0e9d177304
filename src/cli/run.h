#pragma once

#include "cli/command.h"
#include "cli/run_process.h"
#include "inspect/device_choice.h"

namespace wavetank {

// What `run` or `launch` does in a process of its own, which a fault ends.
struct Job {
  struct Arrays {
    std::vector<std::string> read, written;
  };

  std::string name;
  std::vector<std::string> inputs;  // The files that it runs or may read, besides arrays.
  // Takes those that --device gave.
  std::function<DeviceChoice(std::vector<DeviceDescription>)> choose_devices;
  // It finds the Settings in its environment.
  ProcessBody body;
  // The files of its arrays, which are known once the devices are chosen.
  std::function<Arrays()> arrays = [] { return Arrays(); };
};

// Declares the options that those commands share. The result does a job as they say, and gives the exit status.
std::function<int(const Job&)> declare_run_options(Command& command);

}  // namespace wavetank
