#include "exec/lower/ramp_plan.h"

#include <algorithm>

#include "base/bits.h"
#include "exec/observer.h"

namespace wavetank {
namespace {

constexpr u32 kFirstRegisterIndex = kFirstRegisterRow / kRowBytes;
constexpr std::string_view kShiftedSum = "v_lshl_add_u64";
// On ramps it is like a comparison, with a scalar register for its mask.
constexpr VectorOperation kReadFirstLane{"v_readfirstlane_b32", {.sources = {Type::kU32}, .source_count = 1}};

void emit_for_rows(Emitter& out, Handler run, const RegisterSet& registers) {
  if (registers.none()) return;
  RowList rows;
  for (size_t i = registers._Find_first(); i < kMaxVectorRegisters; i = registers._Find_next(i))
    rows.push_back(kFirstRegisterIndex + i);
  out.emit(run).set_pointer(out.keep(std::move(rows)));
}

RegisterSet id_registers(const CodeTraits& traits) { return low_bits(traits.id_registers); }

// Whether its address may be a ramp. Then nothing but `emit_transfer` may read it, and under the wave's own EXEC.
bool is_transfer(const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  return instruction.memory.address && !instruction.memory.lds && !contains_any(name, {"_lds", "_src2", "_tr"}) &&
         !name.ends_with("_block") &&
         starts_with_any(name, {"global_load", "global_store", "flat_load", "flat_store", "ds_read", "ds_write"});
}

}  // namespace

Step& emit_ramp_operation(Emitter& out, std::string_view name, u32 dst,
                          const std::array<Source, kRampSources>& dwords) {
  std::array<u32, kRampSources> words{}, constants{};
  for (u32 i = 0; i < kRampSources; ++i) {
    words[i] = ramp_source(dwords[i].row.value_or(kZeroRow) / kRowBytes, dwords[i].slot);
    constants[i] = dwords[i].constant;
  }
  Step& step = out.emit(out.handlers().ramp_operations.at(name));
  step.dst = dst / kRowBytes;
  step.src = {words[0], words[1], words[2]};
  step.control = i32(words[3]);
  step.constant = std::bit_cast<decltype(step.constant)>(constants);
  step.mask_dst = kDiscardSlot;
  return step;
}

RampPlan::RampPlan(const FlowGraph& graph, const Rules& rules, std::optional<size_t> start,
                   const std::vector<Live>& after_blocks)
    : traits_(graph.traits),
      graph_(graph),
      candidates_(graph.sites.size()),
      live_after_(graph.sites.size()),
      ramps_in_(graph.blocks.size()) {
  const Observer::Needs needs = traits_.observed != nullptr ? needs_of(*traits_.observed) : Observer::Needs{};
  if (needs.rows || needs.original_instructions) return;
  for (size_t site = 0; site < graph.sites.size(); ++site) candidates_[site] = candidate_for(site, rules);
  for (size_t index = 0; index < graph.blocks.size(); ++index) {
    Live live = after_blocks[index];
    for (size_t site = graph.blocks[index].end; site-- > graph.blocks[index].begin;) {
      live_after_[site] = live.in_any_lane();
      live.step_back(graph, site, site + 1);
    }
  }
  find_worthwhile(find_uniform_loads(start));
  if (start) ramps_in_[*start] = id_registers(traits_);
  flow_forwards(graph_, ramps_in_, [&](size_t site, const RegisterSet& ramps) { return ramps_after(site, ramps); });
}

RampPlan::Candidate RampPlan::candidate_for(size_t site, const Rules& rules) const {
  const std::optional<Instruction>& instruction = graph_.sites[site].instruction;
  const RegisterUse& use = graph_.uses[site];
  if (!instruction || use.opaque) return {};
  // A ramp operation writes one mask, so it can do only the v_cmpx that writes nothing but EXEC.
  if (use.exec_change != RegisterUse::ExecChange::kNone && !is_mask_at(traits_, instruction->mask_dst, kExec))
    return {};
  if (is_transfer(*instruction))
    return {.inputs = registers_of(traits_, instruction->memory.address), .is_transfer = true};

  const VectorOperation* operation =
      instruction->opcode->operation == kReadFirstLane.name ? &kReadFirstLane : plain_operation(rules, *instruction);
  if (operation == nullptr || !traits_.handlers->ramp_operations.contains(operation->name) ||
      !is_unmodified(*instruction))
    return {};
  // A step has room for its shift only as a constant.
  if (operation->name == kShiftedSum &&
      (instruction->src[1].kind != Operand::Kind::kInteger || u64(instruction->src[1].value) > 4))
    return {};
  return {.operation = operation, .inputs = use.reads & all_vector_registers()};
}

// Compilers read a workgroup's size with a vector load. Like the next, this only guides the choice.
std::vector<bool> RampPlan::find_uniform_loads(std::optional<size_t> start) const {
  std::vector<bool> found(graph_.sites.size());
  std::vector<RegisterSet> varying_in(graph_.blocks.size(), start ? RegisterSet() : all_vector_registers());
  if (start) varying_in[*start] = id_registers(traits_);
  flow_forwards(graph_, varying_in, [&](size_t site, const RegisterSet& varying) {
    const Candidate& candidate = candidates_[site];
    const bool is_uniform =
        (candidate.operation != nullptr || candidate.is_transfer) && (candidate.inputs & varying).none();
    found[site] = is_uniform && candidate.is_transfer;
    return is_uniform ? varying & ~graph_.uses[site].writes : varying | graph_.uses[site].writes;
  });
  return found;
}

// Works backwards from the addresses. This only guides the choice, so it can ignore EXEC.
void RampPlan::find_worthwhile(const std::vector<bool>& is_uniform_load) {
  flow_backwards<RegisterSet>(graph_, [&](size_t site, RegisterSet wanted) {
    Candidate& candidate = candidates_[site];
    const RegisterUse& use = graph_.uses[site];
    candidate.worthwhile = candidate.is_transfer || candidate.operation == &kReadFirstLane ||
                           (candidate.operation != nullptr && (wanted & use.writes).any());
    candidate.loads_uniform = is_uniform_load[site] && (wanted & use.writes).any();
    wanted = use.opaque ? RegisterSet() : wanted & ~use.writes;
    if (candidate.worthwhile) wanted |= candidate.inputs;
    return wanted;
  });
}

bool RampPlan::uses_ramps(size_t site, const RegisterSet& ramps) const {
  const Candidate& candidate = candidates_[site];
  // A comparison makes no ramp, but is quicker on those that there are.
  const bool compares = candidate.operation != nullptr && candidate.operation->signature.result == Type::kNone;
  return (candidate.worthwhile || compares) && (candidate.inputs & ~ramps).none();
}

RegisterSet RampPlan::ramps_after(size_t site, const RegisterSet& ramps) const {
  const RegisterUse& use = graph_.uses[site];
  if (use.opaque) return {};
  const bool makes_ramp =
      candidates_[site].loads_uniform || (candidates_[site].operation != nullptr && uses_ramps(site, ramps));
  return (makes_ramp ? ramps | (use.writes & all_vector_registers()) : ramps & ~use.writes) & live_after_[site];
}

void RampPlan::emit_entry(Emitter& out, size_t block, bool starts_wave) const {
  emit_for_rows(out, starts_wave ? out.handlers().hold_as_rows : out.handlers().find_ramps,
                starts_wave ? ramps_in_[block] & ~id_registers(traits_) : ramps_in_[block]);
  if (!starts_wave) return;
  out.emit(out.handlers().set_workitem_ids).control = i32(traits_.id_registers);
  // They may start as ramps even if an observer has asked for rows.
  emit_for_rows(out, out.handlers().settle, id_registers(traits_) & ~ramps_in_[block]);
}

void RampPlan::begin_block(size_t block) { stale_ = ramps_ = ramps_in_[block]; }

void RampPlan::settle(Emitter& out, const RegisterSet& registers) {
  emit_for_rows(out, out.handlers().settle, registers & stale_);
  stale_ &= ~registers;
}

void RampPlan::emit_attempt(Emitter& out, const VectorOperation& operation) const {
  const Instruction& instruction = out.instruction();
  std::array<Source, kRampSources> dwords;
  for (u32 i = 0, dword = 0; i < operation.signature.source_count; ++i) {
    if (operation.name == kShiftedSum && i == 1) continue;
    const Type type = operation.signature.sources[i];
    const Source value = out.source(instruction.src[matching_source(operation, i)], type);
    for (u32 part = 0; part < (is_wide(type) ? 2 : 1); ++part) dwords.at(dword++) = value.dword(part);
  }

  const bool has_rows = operation.signature.result != Type::kNone;
  Step& step = emit_ramp_operation(out, operation.name, has_rows ? out.row_of(instruction.dst) : 0, dwords);
  step.mask_src = operation.name == kShiftedSum ? instruction.src[1].value : out.slot_of(instruction.mask_src);
  step.mask_dst = out.slot_of(&operation == &kReadFirstLane ? instruction.dst : instruction.mask_dst);
  step.modifiers = operation.has(VectorOperation::kInverted);
}

void RampPlan::emit_site(Emitter& out, size_t site, const std::function<void()>& emit_rows) {
  const Candidate& candidate = candidates_[site];
  const RegisterUse& use = graph_.uses[site];
  const bool on_ramps = uses_ramps(site, ramps_);
  ramps_ = ramps_after(site, ramps_);

  if (on_ramps && candidate.operation != nullptr) {
    stale_ = (stale_ | use.writes) & ramps_;
    const size_t attempt = out.step_count();
    emit_attempt(out, *candidate.operation);
    emit_rows();
    out.step(attempt).bytes = out.step_count() - attempt;
  } else {
    RegisterSet as_rows = use.opaque ? all_vector_registers() : use.reads;
    if (on_ramps) {
      // The address may be stale, unless it is the data too.
      const Instruction& instruction = out.instruction();
      const RegisterSet kept = contains(instruction.opcode->operation, "d16") ? use.writes : RegisterSet();
      as_rows = registers_of(traits_, instruction.src[0]) | registers_of(traits_, instruction.src[1]) | kept;
      out.address_may_be_ramp = true;
    }
    settle(out, as_rows);
    stale_ &= ramps_ & ~use.writes;
    emit_rows();
    if (candidate.loads_uniform) emit_for_rows(out, out.handlers().find_ramps, use.writes);
  }
  if (use.exec_change == RegisterUse::ExecChange::kNarrows || use.exec_change == RegisterUse::ExecChange::kAny)
    emit_for_rows(out, out.handlers().settle_if_partial, stale_);
}

void RampPlan::emit_side_exit(Emitter& out) const { emit_for_rows(out, out.handlers().settle, stale_); }

void RampPlan::emit_edge(Emitter& out, std::optional<size_t> to) {
  if (!to) return settle(out, all_vector_registers());
  emit_for_rows(out, out.handlers().hold_as_rows, ramps_in_[*to] & ~ramps_);
}

}  // namespace wavetank
