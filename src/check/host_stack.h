#pragma once

#include <vector>

#include "base/types.h"

namespace wavetank {

// Return addresses, the innermost first.
using HostStack = std::vector<u64>;

HostStack this_host_stack();

// A stack without the calls that the program did not write: wavetank's, and those within HIP.
struct ProgramStack {
  explicit ProgramStack(const HostStack& whole);

  HostStack frames;
  bool is_in_hip = false;
};

}  // namespace wavetank
