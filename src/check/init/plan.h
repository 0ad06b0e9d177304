// Decides which instructions need a step. Most of a kernel's address arithmetic can never meet an unknown bit.
#pragma once

#include "check/init/effect.h"

namespace wavetank {

// Where unknown bits are to come from.
struct DoubtSources {
  bool unwritten = false, shuffles = false;
};

struct DoubtPlan {
  DoubtPlan(const Kernel& kernel, const FlowGraph& code, DoubtSources sources);

  struct Entry {
    Effect effect;
    RegisterSet doubtful;  // Those of its registers that may have unknown bits before it.
    bool may_load_doubt = false, may_store_doubt = false;
  };

  std::vector<Entry> sites;
  // If this code has the kernel's start: the registers that start unwritten and may be read so.
  std::optional<RegisterSet> unwritten_at_start;
};

}  // namespace wavetank
