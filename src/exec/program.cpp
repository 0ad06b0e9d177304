#include "exec/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "exec/lower/lower.h"
#include "exec/lower/twin_code.h"

namespace wavetank {

Program::Program(const CodeTraits& traits, const MemoryMap& memory)
    : traits_(traits), memory_(memory), decoder_(*traits.processor, traits.lanes) {}

std::span<const u8> Program::fetch(u64 pc) const {
  const std::optional<Extent> code = memory_.find(pc, Access::kExecute);
  return code ? std::span<const u8>(host_pointer(pc), code->end - pc) : std::span<const u8>();
}

const Step* Program::find_or_lower(u64 location) {
  const std::lock_guard lock(mutex_);
  if (!entries_.contains(location)) {
    const u64 changes = location & kParts, entry = location & ~(kKernelStart | changes);
    if (fetch(pc_of(entry)).empty()) return nullptr;
    std::vector<Site> sites = find_sites(
        decoder_, traits_, [&](u64 pc) { return fetch(pc); }, entry,
        [&](u64 other) { return other != entry && entries_.contains(other | changes); });
    const Mode mode{traits_.initial_mode.bits ^ u32(changes >> kChangedDenormalsShift & KnownMode::kDenormals)};
    const auto entries = lower(traits_, std::move(sites), location & ~changes, code_.emplace_back(),
                               KnownMode::of(mode, (changes & kOtherRounding) != 0 ? KnownMode::kRounding : 0));
    for (const auto& [at, step] : entries) entries_.emplace(at | changes, step);
  }
  const Entry& entry = *entries_.find(location);
  recent_for(location).store(&entry, std::memory_order_release);
  return entry.second;
}

std::vector<Site> Program::sites_from(u64 location) const {
  return find_sites(decoder_, traits_, [&](u64 pc) { return fetch(pc); }, location, [](u64) { return false; });
}

void Program::lower_for_twins(u64 entry) {
  std::vector<Site> sites = twin_sites(traits_, sites_from(entry), entry);
  if (sites.empty()) return;
  CodeTraits for_twins = traits_;
  for_twins.lanes = kMaxLanes;
  for_twins.twins = true;
  const std::lock_guard lock(mutex_);
  const auto entries = lower(for_twins, std::move(sites), entry | kKernelStart, code_.emplace_back(),
                             KnownMode::of(traits_.initial_mode));
  twin_steps_ = std::ranges::find(entries, entry | kKernelStart, &std::pair<u64, const Step*>::first)->second;
}

bool Program::borrows_lanes(u64 pc) const {
  const std::optional<Instruction> instruction = decoder_.decode(fetch(pc));
  return instruction && (instruction->format == Format::kSmem || instruction->opcode->operation.starts_with("tensor_"));
}

std::string Program::describe(u64 pc) const {
  const std::span<const u8> code = fetch(pc);
  if (const std::optional<Instruction> instruction = decoder_.decode(code)) return decoder_.to_text(*instruction);
  if (code.empty()) return "(no code)";
  const std::span<const u32> words(reinterpret_cast<const u32*>(code.data()), std::min<size_t>(code.size() / 4, 2));
  return fmt::format(".long {:#010x}", fmt::join(words, ", "));
}

}  // namespace wavetank
