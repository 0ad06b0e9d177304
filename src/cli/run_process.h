#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/types.h"

namespace wavetank {

struct Ending {
  bool timed_out = false;
  int status = 0;  // If the program exited.
  int signal = 0;  // If one ended it.
};

// A program from PATH with its arguments, or a function to call in a copy of this process. An Error that the function
// throws is printed, and gives status 2.
using ProcessBody = std::variant<std::vector<std::string>, std::function<void()>>;

// Runs a process to its end, passing on the signals that this one gets. Throws an Error if it cannot be started.
//
// At `deadline`, a timestamp, its processes get a few seconds for as long as `is_reporting` says, and are then killed.
// Those that outlive an interrupted program are killed too. After a normal end they are left alone, as a shell would.
Ending run_process(const ProcessBody& body, std::optional<u64> deadline, const std::function<bool()>& is_reporting);

// Ends this process by `signal`, so that its parent learns what it would have learnt from the program.
[[noreturn]] void die_of(int signal);

}  // namespace wavetank
