#include "jit/scratch_address.h"

#include <algorithm>

#include "jit/registers.h"

namespace wavetank::jit {
namespace {

bool sets_flat_scratch(const Node& node) {
  return node.op == Op::kWrite &&
         (node.immediate == slot_in_wave(kFlatScratch) || node.immediate == slot_in_wave(kFlatScratch + 1));
}

}  // namespace

std::vector<Id> ScratchAddress::observed_values() const {
  std::vector<bool> is_excused(graph_.size());
  for (const auto& [begin, end] : excused_) std::fill(is_excused.begin() + begin, is_excused.begin() + end, true);
  std::vector<Id> values;
  for (Id id = 0; id < graph_.size(); ++id)
    if (has_effect(graph_[id].op) && !is_excused[id] && !sets_flat_scratch(graph_[id])) values.push_back(id);
  for (const GraphBlock& block : graph_.blocks) values.push_back(block.condition);
  return values;
}

bool ScratchAddress::escapes() const {
  std::vector<bool> is_observed(graph_.size());
  for (std::vector<Id> pending = observed_values(); !pending.empty();) {
    const Id id = pending.back();
    pending.pop_back();
    if (is_observed[id]) continue;
    is_observed[id] = true;
    std::ranges::copy(graph_.operands(id), std::back_inserter(pending));
  }
  return has_escaped_ || std::ranges::any_of(sources_, [&](Id id) { return is_observed[id]; });
}

}  // namespace wavetank::jit
