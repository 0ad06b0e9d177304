#include "exec/lower/site.h"

#include <algorithm>
#include <unordered_set>

namespace wavetank {
namespace {

void find_successors(Site& site) {
  const Instruction& instruction = *site.instruction;
  const std::string_view name = instruction.opcode->operation;
  const u64 next = site.location + instruction.size;
  site.next = next;
  if (instruction.format > Format::kSopp) return;

  if (name == "s_set_gpr_idx_on") site.next = next | kIndexing;
  if (name == "s_set_gpr_idx_off") site.next = next & ~kIndexing;
  if (name == "s_setvskip") {
    site.next = next & ~kSkipping;
    site.target = next | kSkipping;
  }

  const bool through_stack = name == "s_cbranch_g_fork" || name == "s_cbranch_join";
  const bool relative =
      name == "s_branch" || name == "s_call_b64" || (name.starts_with("s_cbranch_") && !through_stack);
  if (relative) site.target = next + i64{instruction.immediate} * 4;
  site.leaves = through_stack || name == "s_cbranch_i_fork" || name == "s_call_b64" || name == "s_swappc_b64" ||
                name == "s_setpc_b64";
  if (name == "s_branch" || name == "s_setpc_b64" || name.starts_with("s_endpgm")) site.next.reset();
}

}  // namespace

std::vector<Site> find_sites(const Decoder& decoder, const FetchCode& fetch, u64 entry,
                             const std::function<bool(u64)>& known) {
  std::vector<Site> sites;
  std::unordered_set<u64> seen, block_starts = {entry};
  for (std::vector<u64> pending = {entry}; !pending.empty();) {
    const u64 location = pending.back();
    pending.pop_back();
    if (known(location) || !seen.insert(location).second) continue;

    Site& site = sites.emplace_back(Site{location, decoder.decode(fetch(pc_of(location)))});
    if (!site.instruction) continue;
    find_successors(site);
    if (site.target) pending.push_back(*site.target);
    if (site.next) pending.push_back(*site.next);
    if (site.target) block_starts.insert(*site.target);
    if (site.next && site.leaves) block_starts.insert(*site.next);
  }

  std::ranges::sort(sites, {}, &Site::location);
  for (size_t i = 0; i < sites.size(); ++i)
    if (sites[i].next && (i + 1 == sites.size() || sites[i + 1].location != *sites[i].next))
      block_starts.insert(*sites[i].next);
  for (Site& site : sites) site.starts_block = block_starts.contains(site.location);
  return sites;
}

}  // namespace wavetank
