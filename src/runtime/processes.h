// What /proc says of other processes. One that has gone has no parent and no variables.
#pragma once

#include <sys/types.h>

#include <string_view>
#include <vector>

namespace wavetank {

// Whether `variable` was in its environment when it started.
bool started_with(pid_t process, std::string_view variable);

// 0 if it has none.
pid_t parent_of(pid_t process);

std::vector<pid_t> own_children();

}  // namespace wavetank
