#pragma once

#include <optional>

#include "base/types.h"

namespace wavetank {

// The child of a fork inherits the runtime's memory, but none of its threads.
class ForkWatch {
 public:
  ForkWatch();

  // Whether this process is a child of the one that made the object.
  bool is_in_child() const;
  // What was passed to `exit`, if this process is running its exit handlers.
  static std::optional<int> exit_status();

 private:
  u32 forks_;
};

}  // namespace wavetank
