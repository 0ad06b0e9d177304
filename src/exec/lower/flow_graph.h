// What analyses need of the code: its blocks, and the registers that each instruction uses.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "exec/lower/register_use.h"

namespace wavetank {

// A run of sites that is only entered at its first and only left at its last.
struct Block {
  size_t begin = 0, end = 0;
  std::optional<size_t> next, target;  // Blocks. None also where the last site goes on in other code.
  bool exits = false;                  // It may go on in other code.
};

struct FlowGraph {
  FlowGraph(const CodeTraits& of_code, std::vector<Site> found);

  void replace(size_t site, const Instruction& by);
  void remove(size_t site);
  std::optional<size_t> block_starting_at(u64 location) const {
    const auto found =
        std::ranges::find(blocks, location, [&](const Block& block) { return sites[block.begin].location; });
    return found == blocks.end() ? std::nullopt : std::optional<size_t>(found - blocks.begin());
  }

  const CodeTraits& traits;
  std::vector<Site> sites;
  std::vector<RegisterUse> uses;  // By site.
  std::vector<Block> blocks;
};

// Spreads bitsets along all paths, until each block starts with all that can reach it. `after(site, set)` takes one
// past a site.
template <typename Set, typename After>
void flow_forwards(const FlowGraph& graph, std::vector<Set>& by_block, After after) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t index = 0; index < graph.blocks.size(); ++index) {
      const Block& block = graph.blocks[index];
      Set set = by_block[index];
      for (size_t site = block.begin; site < block.end; ++site) set = after(site, set);
      for (const std::optional<size_t> successor : {block.next, block.target}) {
        if (!successor || (set & ~by_block[*successor]).none()) continue;
        by_block[*successor] |= set;
        changed |= *successor <= index;
      }
    }
  }
}

// The same against the flow, starting from empty sets. The last call of `before(site, set)` for each site has all that
// comes after it.
template <typename Set, typename Before>
void flow_backwards(const FlowGraph& graph, Before before) {
  std::vector<Set> by_block(graph.blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t index = graph.blocks.size(); index-- > 0;) {
      const Block& block = graph.blocks[index];
      Set set;
      for (const std::optional<size_t> successor : {block.next, block.target})
        if (successor) set |= by_block[*successor];
      for (size_t site = block.end; site-- > block.begin;) set = before(site, set);
      changed |= std::exchange(by_block[index], set) != set;
    }
  }
}

}  // namespace wavetank
