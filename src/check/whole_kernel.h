#pragma once

#include <algorithm>

#include "exec/lower/flow_graph.h"
#include "exec/prepared_kernel.h"

namespace wavetank {

// The block at which the kernel's waves start, if this code has it.
inline std::optional<size_t> first_block_of(const Kernel& kernel, const FlowGraph& code) {
  const auto found = std::ranges::find(code.blocks, kernel.entry,
                                       [&](const Block& block) { return code.sites[block.begin].location; });
  return found == code.blocks.end() ? std::nullopt : std::optional<size_t>(found - code.blocks.begin());
}

// Whether the kernel's waves run no code but this, so that an analysis of it sees all that they do.
inline bool is_whole_kernel(const Kernel& kernel, const FlowGraph& code) {
  return first_block_of(kernel, code) && std::ranges::none_of(code.sites, &Site::leaves) &&
         std::ranges::none_of(code.blocks, &Block::exits);
}

}  // namespace wavetank
