#pragma once

#include <span>
#include <vector>

#include "exec/fault.h"
#include "runtime/allocator.h"
#include "runtime/finding.h"
#include "runtime/loaded_code.h"

namespace wavetank {

// Turns what the executor knows, which is addresses, into what the user knows: kernels, source lines and allocations.
Finding describe_fault(const Fault& fault, const CodeRegistry& code, const MemoryMap& memory,
                       const Allocator& allocator);

// One finding for each place at which waves stand, the most crowded first.
std::vector<Finding> describe_timeout(std::span<const WavePosition> waves, const CodeRegistry& code);

}  // namespace wavetank
