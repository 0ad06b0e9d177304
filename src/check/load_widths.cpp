#include "check/load_widths.h"

#include <algorithm>
#include <mutex>

namespace wavetank {
namespace {

// A register that is passed on to other code counts as unread, so doubt never makes a report.
class ReaderSearch {
 public:
  explicit ReaderSearch(const FlowGraph& code) : code_(code), visited_(code.blocks.size()) {}

  bool is_read_after(size_t block, size_t site, u32 which) {
    ++search_;
    std::vector<std::pair<size_t, size_t>> pending = {{block, site + 1}};
    while (!pending.empty()) {
      const auto [index, first] = pending.back();
      pending.pop_back();
      const Block& current = code_.blocks[index];
      size_t at = first;
      while (at < current.end && !code_.uses[at].reads[which] && !code_.uses[at].writes[which]) ++at;
      if (at < current.end && code_.uses[at].reads[which]) return true;
      if (at < current.end) continue;
      for (const std::optional<size_t> next : {current.next, current.target})
        if (next && std::exchange(visited_[*next], search_) != search_)
          pending.emplace_back(*next, code_.blocks[*next].begin);
    }
    return false;
  }

 private:
  const FlowGraph& code_;
  std::vector<u32> visited_;  // By block: the last search that reached it.
  u32 search_ = 0;
};

bool may_be_widened(const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  return instruction.dst.dwords >= 4 && (contains(name, "_load_dword") || name == "ds_read_b128");
}

}  // namespace

void LoadWidths::add(const FlowGraph& code) {
  ReaderSearch search(code);
  const std::unique_lock lock(mutex_);
  for (size_t block = 0; block < code.blocks.size(); ++block) {
    for (size_t site = code.blocks[block].begin; site < code.blocks[block].end; ++site) {
      const std::optional<Instruction>& load = code.sites[site].instruction;
      const std::optional<u32> first =
          load && may_be_widened(*load) ? first_register(code.traits, load->dst) : std::nullopt;
      if (!first) continue;
      // Widening goes to the next power of two.
      u32 dwords = load->dst.dwords;
      while (dwords > load->dst.dwords / 2u + 1 && !search.is_read_after(block, site, *first + dwords - 1)) --dwords;
      if (dwords != load->dst.dwords) used_bytes_[pc_of(code.sites[site].location)] = dwords * 4;
    }
  }
}

u32 LoadWidths::used_bytes(u64 pc, u32 size) const {
  const std::shared_lock lock(mutex_);
  const auto found = used_bytes_.find(pc);
  return found != used_bytes_.end() ? std::min(found->second, size) : size;
}

}  // namespace wavetank
