#include "check/race/memory_model.h"

#include <algorithm>

#include "base/bits.h"
#include "exec/prepared_kernel.h"

namespace wavetank::race {
namespace {

constexpr size_t kLongestSpin = 32;

bool is_memory(const Instruction& instruction) {
  return instruction.format == Format::kSmem || instruction.format >= Format::kDs;
}

bool is_atomic_that_returns(const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  return is_memory(instruction) && instruction.dst && (contains(name, "_atomic_") || contains(name, "_rtn_"));
}

bool has_unmarked_atomic_stores(Gfx gfx) { return gfx < Gfx::k942 || (gfx >= Gfx::k10 && gfx < Gfx::k12); }

bool is_polling_load(Gfx gfx, const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  // Before gfx942, a load that is only non-temporal misses the cache too.
  const bool is_non_temporal = gfx < Gfx::k942 && (instruction.memory.cache_policy & kSlcBit) != 0;
  return contains(name, "_load") && ((instruction.memory.coherent && !is_non_temporal) || contains(name, "_monitor"));
}

// gfx12 has a scope between a compute unit and the device. It is a workgroup's there, and a cluster's on gfx1250.
bool reaches_other_workgroups(Gfx gfx, const Instruction& instruction) {
  const u8 policy = instruction.memory.cache_policy;
  if (gfx < Gfx::k12) return (policy & kSccBit) != 0;
  return bit_field(policy, kScopeShift, 2) > (gfx == Gfx::k12 ? 1 : 0);
}

// These have several second-level caches, which keep a store until they are told to write it back.
bool holds_stores_back(Gfx gfx) { return gfx == Gfx::k942 || gfx == Gfx::k950 || gfx == Gfx::k1250; }

bool waits_for_stores(Gfx gfx, const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  const u32 count = u16(instruction.immediate);
  if (name == "s_waitcnt") {
    const u32 vmcnt_bits = gfx == Gfx::k8 ? 0x000f : 0xc00f;
    return gfx < Gfx::k10 ? (count & vmcnt_bits) == 0 : gfx >= Gfx::k12;
  }
  if (name == "s_wait_storecnt_dscnt") return bit_field(count, 8, 6) == 0;
  return name == "s_wait_idle" || ((name == "s_waitcnt_vscnt" || name == "s_wait_storecnt") && count == 0);
}

RegisterSet address_registers(const FlowGraph& code, const Instruction& instruction) {
  return registers_of(code.traits, instruction.memory.address) | registers_of(code.traits, instruction.memory.base);
}

// The site of the loop's one access, if that is a load from an address that the loop leaves alone.
std::optional<size_t> spinning_load(const FlowGraph& code, size_t begin, size_t end) {
  std::optional<size_t> load;
  RegisterSet written, varying;
  for (size_t site = begin; site < end; ++site) {
    if (!code.sites[site].instruction || code.uses[site].opaque) return std::nullopt;
    written |= code.uses[site].writes;
  }
  for (size_t site = begin; site < end; ++site) {
    const Instruction& instruction = *code.sites[site].instruction;
    const std::string_view name = instruction.opcode->operation;
    const bool sets_again = name == "v_mov_b32" && (registers_of(code.traits, instruction.src[0]) & written).none();
    if (!sets_again) varying |= code.uses[site].writes;
    if (name.starts_with("s_barrier")) return std::nullopt;
    if (!is_memory(instruction) || (!instruction.dst && !instruction.src[0])) continue;
    if (load || !(name.starts_with("ds_read") || name.starts_with("global_load") || name.starts_with("flat_load")))
      return std::nullopt;
    load = site;
  }
  if (!load) return std::nullopt;
  const RegisterSet address = address_registers(code, *code.sites[*load].instruction);
  return address.any() && (address & varying).none() ? load : std::nullopt;
}

// A loop's first test is often made before it.
std::optional<size_t> same_load_before(const FlowGraph& code, size_t begin, const Instruction& load) {
  const RegisterSet address = address_registers(code, load);
  for (size_t site = begin; site-- > begin - std::min(begin, kLongestSpin);) {
    const std::optional<Instruction>& before = code.sites[site].instruction;
    if (!before || before->opcode->operation.starts_with("s_barrier")) break;
    if (!is_memory(*before)) continue;
    const bool is_same = before->opcode->operation == load.opcode->operation &&
                         before->memory.offset == load.memory.offset && address_registers(code, *before) == address;
    return is_same ? std::optional(site) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

Accessor accessor_of(Gfx gfx, const AccessSite& access, bool spins) {
  const Instruction& instruction = access.instruction;
  const std::string_view name = instruction.opcode->operation;
  Accessor accessor{.pc = access.pc};
  if (access.kind == AccessKind::kRead) {
    accessor.role = spins || is_polling_load(gfx, instruction) ? Role::kPoll : Role::kRead;
  } else if (access.kind == AccessKind::kAtomic) {
    accessor.role = instruction.dst ? Role::kExchange : Role::kUpdate;
    accessor.compares_and_swaps = contains(name, "cmpswap") || contains(name, "cmpst");
  } else {
    const bool is_marked = instruction.memory.coherent && !has_unmarked_atomic_stores(gfx) && contains(name, "_store");
    accessor.role = is_marked ? Role::kMarkedWrite : Role::kWrite;
    accessor.needs_write_back = holds_stores_back(gfx) && !reaches_other_workgroups(gfx, instruction);
  }
  // The others have counters of their own.
  accessor.needs_wait = accessor.role != Role::kExchange && !access.is_scalar() && !contains(name, "_async_");
  return accessor;
}

FencePart fence_part(Gfx gfx, const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  if (waits_for_stores(gfx, instruction)) return FencePart::kWaitsForStores;
  if (name.starts_with("buffer_wbinvl1") || name == "buffer_invl2" || name == "buffer_gl1_inv")
    return FencePart::kInvalidates;
  if (!reaches_other_workgroups(gfx, instruction)) return FencePart::kNone;
  if (name == "buffer_wbl2" || name == "global_wb") return FencePart::kWritesBack;
  if (name == "global_wbinv") return FencePart::kWritesBackAndInvalidates;
  return name == "buffer_inv" || name == "global_inv" ? FencePart::kInvalidates : FencePart::kNone;
}

std::vector<bool> find_spins(const FlowGraph& code) {
  std::vector<bool> spins(code.sites.size());
  for (size_t index = 0; index < code.blocks.size(); ++index) {
    const Block& last = code.blocks[index];
    for (const std::optional<size_t> first : {last.target, last.next}) {
      if (!first || *first > index || last.end - code.blocks[*first].begin > kLongestSpin) continue;
      const size_t begin = code.blocks[*first].begin;
      const std::optional<size_t> load = spinning_load(code, begin, last.end);
      if (!load) continue;
      spins[*load] = true;
      if (const auto before = same_load_before(code, begin, *code.sites[*load].instruction)) spins[*before] = true;
    }
  }
  return spins;
}

std::vector<bool> find_reads_of_arguments(const Kernel& kernel, const FlowGraph& code) {
  std::vector<bool> reads(code.sites.size());
  const FirstScalars& places = kernel.first_scalars;
  RegisterSet written;
  const size_t entry = std::ranges::find(code.sites, kernel.entry, &Site::location) - code.sites.begin();
  for (size_t site = entry; site < code.sites.size(); ++site) {
    const Site& at = code.sites[site];
    if (!at.instruction || code.uses[site].opaque || (at.starts_block && site != entry)) break;
    const Operand& base = at.instruction->memory.base;
    reads[site] = at.instruction->opcode->operation.starts_with("s_load_") &&
                  (base.index == places.kernarg || base.index == places.packet) &&
                  (registers_of(code.traits, base) & written).none();
    written |= code.uses[site].writes;
  }
  return reads;
}

Signalling signalling_of(const FlowGraph& code, const std::vector<bool>& spins) {
  // A function is not read until a wave calls it, and by then the stores before the call have been made.
  if (std::ranges::any_of(code.sites, &Site::leaves)) return {true, true, true};
  const Gfx gfx = code.traits.gfx();
  Signalling found;
  for (size_t site = 0; site < code.sites.size(); ++site) {
    if (!code.sites[site].instruction) continue;
    const Instruction& instruction = *code.sites[site].instruction;
    found.acquires |= fence_part(gfx, instruction) >= FencePart::kInvalidates;
    const bool is_poll = spins[site] || is_atomic_that_returns(instruction) || is_polling_load(gfx, instruction);
    if (!is_poll || instruction.format == Format::kScratch) continue;
    found.polls_lds |= instruction.format == Format::kDs || instruction.format == Format::kFlat;
    found.polls_global |= instruction.format != Format::kDs;
  }
  return found;
}

}  // namespace wavetank::race
