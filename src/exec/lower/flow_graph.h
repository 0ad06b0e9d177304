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

}  // namespace wavetank
