#pragma once

#include <vector>

#include "inspect/snapshot.h"

namespace wavetank {

// A kernel in two builds. One side is null if it was added or removed.
struct KernelPair {
  const KernelRecord* before = nullptr;
  const KernelRecord* after = nullptr;
};

// Every kernel is in one pair: those of `after` in its order, then those that were removed.
std::vector<KernelPair> match_kernels(const Snapshot& before, const Snapshot& after);

}  // namespace wavetank
