#pragma once

#include "cli/command.h"
#include "cli/run_process.h"
#include "inspect/device_choice.h"

namespace wavetank {

// What `run` or `launch` does in a process of its own, which a fault ends.
struct Job {
  std::string name;
  std::string file;  // That it runs, if the user gave its path.
  // Takes those that --device gave.
  std::function<DeviceChoice(std::vector<DeviceDescription>)> choose_devices;
  // It finds the Settings in its environment.
  ProcessBody body;
};

// Declares the options that those commands share. The result does a job as they say, and gives the exit status.
std::function<int(const Job&)> declare_run_options(Command& command);

}  // namespace wavetank
