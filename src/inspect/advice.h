#pragma once

#include <array>
#include <string>
#include <vector>

#include "inspect/kernel_resources.h"

namespace wavetank {

// What to change in a kernel, most pressing first. Each is a few sentences that stand alone. Empty if nothing holds
// the kernel back.
std::vector<std::string> advise(const KernelResources& kernel);

// Lower is worse: kernels that contradict themselves, then VGPR spills, scratch, SGPR spills and low occupancy.
using Rank = std::array<i64, 6>;
Rank rank(const KernelResources& kernel);

}  // namespace wavetank
