#pragma once

#include <algorithm>

#include "exec/lower/flow_graph.h"
#include "exec/prepared_kernel.h"

namespace wavetank {

// Whether the kernel's waves run no code but this, so that an analysis of it sees all that they do.
inline bool is_whole_kernel(const Kernel& kernel, const FlowGraph& code) {
  return code.block_starting_at(kernel.entry) && std::ranges::none_of(code.sites, &Site::leaves) &&
         std::ranges::none_of(code.blocks, &Block::exits);
}

}  // namespace wavetank
