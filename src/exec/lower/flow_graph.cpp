#include "exec/lower/flow_graph.h"

#include <unordered_map>

namespace wavetank {

void FlowGraph::replace(size_t site, const Instruction& by) {
  sites[site].instruction = by;
  uses[site] = register_use(traits, sites[site]);
}

void FlowGraph::remove(size_t site) {
  static constexpr Opcode kNothing{"", "s_nop"};
  replace(site, {.opcode = &kNothing});
}

FlowGraph::FlowGraph(const CodeTraits& of_code, std::vector<Site> found) : traits(of_code), sites(std::move(found)) {
  std::unordered_map<u64, size_t> block_at;
  uses.reserve(sites.size());
  for (size_t i = 0; i < sites.size(); ++i) {
    uses.push_back(register_use(traits, sites[i]));
    if (i == 0 || sites[i].starts_block || sites[i - 1].target || sites[i - 1].next != sites[i].location) {
      block_at[sites[i].location] = blocks.size();
      blocks.push_back({i});
    }
    blocks.back().end = i + 1;
  }

  for (Block& block : blocks) {
    const auto find = [&](std::optional<u64> location) -> std::optional<size_t> {
      if (location && block_at.contains(*location)) return block_at[*location];
      block.exits |= location.has_value();
      return std::nullopt;
    };
    block.next = find(sites[block.end - 1].next);
    block.target = find(sites[block.end - 1].target);
  }
}

}  // namespace wavetank
