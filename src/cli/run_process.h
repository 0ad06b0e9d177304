#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/types.h"

namespace wavetank {

struct Ending {
  bool timed_out = false;
  int status = 0;  // If the program exited.
  int signal = 0;  // If one ended it.
};

// Runs a program from PATH to its end, passing on the signals that this process gets. Throws an Error if it cannot
// be started.
//
// At `deadline`, a timestamp, its processes get a few seconds for as long as `is_reporting` says, and are then killed.
// Those that outlive an interrupted program are killed too. After a normal end they are left alone, as a shell would.
Ending run_process(const std::vector<std::string>& arguments, std::optional<u64> deadline,
                   const std::function<bool()>& is_reporting);

// Ends this process by `signal`, so that its parent learns what it would have learnt from the program.
[[noreturn]] void die_of(int signal);

}  // namespace wavetank
