#include "check/wait/counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bits.h"
#include "isa/wait_counts.h"

namespace wavetank {
namespace {

using enum Counter;
using Half = CounterUse::Half;

// No counter holds more, so a wave stalls until the oldest load is done.
constexpr u8 kMostUnderWay = 63;

// Each of these is a wait for one counter, with the limit in its low bits. By Counter.
constexpr std::array<std::string_view, kCounters.size()> kSplitWaits = {
    "s_wait_loadcnt", "s_wait_dscnt", "s_wait_kmcnt", "s_wait_asynccnt", "s_wait_tensorcnt"};

WaitLimits limits_of(Gfx gfx, const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  const auto field = [&](unsigned shift, unsigned width) { return u8(bit_field(instruction.immediate, shift, width)); };
  const auto combined = [](std::optional<u8> vm, std::optional<u8> lgkm) { return WaitLimits{vm, lgkm, lgkm}; };

  if (name == "s_wait_idle" || (name == "s_waitcnt" && gfx >= Gfx::k12)) return {0, 0, 0, 0, 0};
  if (name == "s_waitcnt") {
    const WaitCounts counts(gfx, instruction.immediate);
    return combined(counts.vm, counts.lgkm);
  }
  if (name == "s_waitcnt_vmcnt") return combined(field(0, 6), {});
  if (name == "s_waitcnt_lgkmcnt") return combined({}, field(0, 6));
  if (name == "s_wait_loadcnt_dscnt") return {field(8, 6), field(0, 6)};
  if (name == "s_wait_storecnt_dscnt") return {std::nullopt, field(0, 6)};

  WaitLimits limits;
  for (size_t i = 0; i < limits.size(); ++i)
    if (name == kSplitWaits[i]) limits[i] = field(0, 6);
  // From here on a barrier in LDS tells when the copies are done.
  if (name == "ds_atomic_async_barrier_arrive_b64") limits[size_t(kAsync)] = 0;
  return limits;
}

CounterSet counters_of(Gfx gfx, const Instruction& instruction, bool copies_lds) {
  const std::string_view name = instruction.opcode->operation;
  if (instruction.format == Format::kSmem || name.starts_with("s_sendmsg_rtn")) return only(kScalar);
  if (instruction.format < Format::kDs || contains(name, "prefetch")) return 0;
  if (name.starts_with("tensor_")) return only(kTensor);
  if (contains(name, "async")) return only(kAsync);
  if (instruction.format == Format::kDs) return only(kLds);
  const bool is_vector = gfx < Gfx::k10 || instruction.dst || copies_lds || name == "global_inv";
  return (is_vector ? only(kVector) : 0) | (instruction.format == Format::kFlat ? only(kLds) : 0);
}

// Errs towards a half: it takes in every operand of an instruction that has a 16-bit one.
Half half_of(const Instruction& instruction, const Operand& operand) {
  const std::string_view name = instruction.opcode->operation;
  if (instruction.format >= Format::kDs) {
    if (&operand == &instruction.memory.address) return Half::kBoth;
    if (contains(name, "d16")) return contains(name, "d16_hi") ? Half::kHigh : Half::kLow;
    const bool is_narrow = contains(name, "store_byte") || contains(name, "store_short") || name == "ds_write_b8" ||
                           name == "ds_write_b16";
    return is_narrow ? Half::kLow : Half::kBoth;
  }
  if (operand.select == Select::kWord1 || operand.select == Select::kByte2 || operand.select == Select::kByte3)
    return Half::kHigh;
  const bool is_narrow = operand.select != Select::kDword || (contains(name, "16") && !name.starts_with("v_pk_"));
  return is_narrow ? Half::kLow : Half::kBoth;
}

}  // namespace

std::string wait_text(Gfx gfx, Counter counter, u32 limit) {
  if (gfx >= Gfx::k12) return fmt::format("{} {}", kSplitWaits[size_t(counter)], limit);
  return fmt::format("s_waitcnt {}({})", counter == kVector ? "vmcnt" : "lgkmcnt", limit);
}

CounterUse::CounterUse(const CodeTraits& traits, const Site& site, const RegisterUse& use) : pc(pc_of(site.location)) {
  if (!site.instruction) return;
  const Instruction& instruction = *site.instruction;
  const std::string_view name = instruction.opcode->operation;
  const MemoryFields& memory = instruction.memory;

  limits = limits_of(traits.gfx(), instruction);
  copies_lds = memory.lds || (instruction.format > Format::kDs && contains(name, "_lds"));
  counts_in = counters_of(traits.gfx(), instruction, copies_lds);
  is_flat = instruction.format == Format::kFlat;

  // M0 decides which registers a block load writes.
  const std::optional<u32> first = first_register(traits, instruction.dst);
  if (first && counts_in != 0 && !copies_lds && !name.ends_with("_block")) {
    first_loaded = *first;
    loaded_count = instruction.dst.dwords;
    loaded_half = loaded_count == 1 ? half_of(instruction, instruction.dst) : Half::kBoth;
  }

  // A result that is written in part is not read.
  reads = use.reads & ~use.writes;
  writes = name.ends_with("_block") ? RegisterSet() : use.writes;
  uses_all_lanes = use.reads_all_lanes.any();
  std::array<RegisterSet, 2> touches_half;
  for (const Operand* operand : {&instruction.dst, &instruction.src[0], &instruction.src[1], &instruction.src[2],
                                 &instruction.mask_src, &memory.address, &memory.base, &memory.scalar_offset}) {
    if (!*operand) continue;
    const RegisterSet registers = registers_of(traits, *operand);
    if (operand != &instruction.dst) reads |= registers;
    const Half half = half_of(instruction, *operand);
    if (half != Half::kHigh) touches_half[0] |= registers;
    if (half != Half::kLow) touches_half[1] |= registers;
  }
  leaves_half = {~touches_half[0], ~touches_half[1]};
}

std::optional<u32> PendingLoad::clash_with(const CounterUse& use) const {
  // A younger load of the same kind writes its result later.
  const bool writes_in_order = counter != kScalar && (use.counts_in & only(counter)) != 0;
  for (u32 index = load->first_loaded; index < load->first_loaded + load->loaded_count; ++index) {
    if (!use.reads[index] && (writes_in_order || !use.writes[index])) continue;
    if (load->loaded_half == Half::kBoth || !use.leaves_half[load->loaded_half == Half::kHigh][index]) return index;
  }
  return std::nullopt;
}

void PendingLoads::count(Counter counter) {
  if (counter == kScalar) return;
  for (PendingLoad& pending : all) pending.younger += pending.counter == counter;
  std::erase_if(all, [](const PendingLoad& pending) { return pending.younger >= kMostUnderWay; });
}

void PendingLoads::add(PendingLoad started) {
  if (started.load->loaded_count == 0 && started.lds.empty()) return;
  // Once the new one is done, so is the same load of an earlier iteration.
  std::erase_if(all, [&](const PendingLoad& old) {
    return old.load == started.load && old.counter == started.counter && old.lds.empty() &&
           (old.lanes & ~started.lanes) == 0;
  });
  all.push_back(std::move(started));
}

void PendingLoads::wait(const WaitLimits& limits) {
  std::erase_if(all, [&](const PendingLoad& pending) {
    const std::optional<u8> limit = limits[size_t(pending.counter)];
    return limit && pending.younger >= *limit;
  });
}

bool PendingLoads::merge(const PendingLoads& other) {
  bool changed = false;
  for (const PendingLoad& theirs : other.all) {
    const auto ours = std::ranges::find_if(
        all, [&](const PendingLoad& one) { return one.load == theirs.load && one.counter == theirs.counter; });
    if (ours != all.end() && ours->younger <= theirs.younger) continue;
    (ours == all.end() ? all.emplace_back(theirs) : *ours).younger = theirs.younger;
    changed = true;
  }
  return changed;
}

std::vector<bool> find_possible_clashes(const FlowGraph& graph, const std::vector<CounterUse>& uses, bool is_open) {
  constexpr CounterSet kOfRegisters = only(kVector) | only(kLds) | only(kScalar);
  struct State {
    PendingLoads loads;
    CounterSet of_other_code = 0;
    bool is_due = true;
  };
  std::vector<State> at_start(graph.blocks.size());
  std::vector<bool> clashes(graph.sites.size());
  if (is_open) {
    // Other code comes in where this was first reached, which is mostly its lowest address, and after calls.
    at_start[0].of_other_code = kOfRegisters;
  }

  const auto step = [&](State& state, size_t site) {
    const CounterUse& use = uses[site];
    if (state.of_other_code != 0 ? (use.reads | use.writes).any()
                                 : std::ranges::any_of(state.loads.all, [&](const PendingLoad& pending) {
                                     return pending.clash_with(use).has_value();
                                   }))
      clashes[site] = true;
    if (use.waits()) state.loads.wait(use.limits);
    for (const Counter counter : kCounters) {
      if (use.limits[size_t(counter)] == 0) state.of_other_code &= ~only(counter);
      if ((use.counts_in & only(counter)) == 0) continue;
      if (!use.is_flat || graph.traits.gfx() >= Gfx::k10) state.loads.count(counter);
      state.loads.add({&use, counter});
    }
    if (graph.sites[site].leaves) state.of_other_code = kOfRegisters;
  };

  for (bool changed = true; changed;) {
    changed = false;
    for (size_t index = 0; index < graph.blocks.size(); ++index) {
      if (!std::exchange(at_start[index].is_due, false)) continue;
      const Block& block = graph.blocks[index];
      State state = at_start[index];
      for (size_t site = block.begin; site < block.end; ++site) step(state, site);
      for (const std::optional<size_t> successor : {block.next, block.target}) {
        if (!successor) continue;
        State& next = at_start[*successor];
        if (!next.loads.merge(state.loads) && (state.of_other_code & ~next.of_other_code) == 0) continue;
        next.of_other_code |= state.of_other_code;
        changed = next.is_due = true;
      }
    }
  }
  return clashes;
}

}  // namespace wavetank
