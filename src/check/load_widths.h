// A compiler may load more than the source asks for, such as four dwords for three, when alignment makes that safe. The
// extra registers are then never read, which is how such a load is told from one that really is too long.
#pragma once

#include <shared_mutex>
#include <unordered_map>

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Of one kernel. Safe to use from any thread.
class LoadWidths {
 public:
  void add(const FlowGraph& code);

  // How many bytes of the load at `pc`, which has `size`, come before those that nothing reads.
  u32 used_bytes(u64 pc, u32 size) const;

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<u64, u32> used_bytes_;  // Only of the loads that have unused ones.
};

}  // namespace wavetank
