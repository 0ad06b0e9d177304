#include "jit/translator.h"

#include <algorithm>

#include "exec/host_mode.h"
#include "exec/lower/hardware_register.h"
#include "exec/prepared_kernel.h"

namespace wavetank::jit {
namespace {

using Way = KernelSteps::Lowered::Way;
using End = GraphBlock::End;

// Compiled instructions are about this much quicker than steps, by which a wave's turn is measured.
constexpr u32 kInstructionsPerStep = 4;

template <typename OnRow, typename OnSlot>
void for_each_register(const RegisterSet& registers, const CodeTraits& traits, OnRow on_row, OnSlot on_slot) {
  for (size_t i = registers._Find_first(); i < registers.size(); i = registers._Find_next(i)) {
    if (i >= kMaxVectorRegisters) on_slot(u32(i - kMaxVectorRegisters));
    if (i < traits.vector_registers || (i >= kHiddenRegister && i < kMaxVectorRegisters))
      on_row(u32(kFirstRegisterRow + i * kRowBytes));
  }
}

bool reads_flat_scratch(const CodeTraits& traits, const Instruction& instruction, const RegisterUse& use) {
  return use.reads[kMaxVectorRegisters + kFlatScratch] || use.reads[kMaxVectorRegisters + kFlatScratch + 1] ||
         (instruction.opcode->operation == "s_getreg_b32" && traits.gfx() >= Gfx::k10 &&
          HardwareField(instruction.immediate).is_flat_scratch());
}

}  // namespace

Translator::Translator(const Kernel& kernel, const KernelSteps& steps, IdLayout layout, Lessons& lessons)
    : compiled(std::make_unique<CompiledKernel>(kernel, layout.run != 0 ? layout.run : steps.flow.traits.lanes,
                                                steps.host_mode)),
      graph(steps.flow.traits.lanes),
      kernel_(kernel),
      steps_(steps),
      flow_(steps.flow),
      loops_(*steps.loops),
      layout_(layout),
      lessons_(lessons),
      slopes_(graph, compiled->run, (layout.axes & 1) == 0),
      merger_(graph, slopes_, lessons.assumptions),
      registers_(graph, slopes_, merger_, flow_.traits.vector_registers),
      arithmetic_(graph, slopes_, merger_, registers_, flow_.traits.initial_mode),
      memory_(kernel, *compiled, graph, slopes_, merger_, registers_, lessons.scratch_in_rows),
      arrivals_(flow_.blocks.size()) {}

bool Translator::run() {
  graph.flushes_denormals = steps_.host_mode != kDefaultHostMode;
  start_wave();
  graph.blocks[0].end = End::kJump;
  arrivals_[loops_.order[0]].push_back({{}, registers_.state});
  for (const size_t block : loops_.order)
    if (enter_block(block)) translate_block(block);
  if (registers_.has_written_scalars) compiled->note_that_scalars_change();
  const bool loops_hold = merger_.close_loops();
  if (loops_hold) memory_.follow_scratch_address();
  lessons_.scratch_in_rows &= !memory_.scratch_in_rows_was_wrong();
  return loops_hold && !memory_.scratch_in_rows_was_wrong();
}

std::array<Id, 3> Translator::workitem_ids() {
  const bool are_packed = flow_.traits.processor->has_packed_workitem_ids();
  const Id table = graph.field(Ty::kI64, offsetof(Wave, workitem_ids)), lane = graph.lane();
  std::array<Id, 3> ids{};
  for (u32 axis = 0, rank = 0; axis < ids.size(); ++axis) {
    const bool is_used = (layout_.axes >> axis & 1) != 0;
    ids[axis] = graph.constant(Ty::kI32, 0);
    rank += is_used;
    if (!is_used || axis >= kernel_.workitem_dimensions) continue;

    const i64 offset = i64(offsetof(WorkitemIds, values) + (are_packed ? 0 : axis * sizeof(WorkitemIds)));
    Id held = layout_.run == 0 ? read_lanes(graph, Ty::kI32, table, offset)
                               : graph.pinned(Op::kRead, Ty::kI32, Level::kUniform, {{table}}, offset);
    held = graph.with(Op::kAnd, graph.with(Op::kLshr, held, are_packed ? axis * kIdBits : 0), low_bits(kIdBits));
    if (layout_.run == 0) {
      slopes_.hint(ids[axis] = held, kNoNode, rank == 1);
      continue;
    }
    // The wave's first ID is a multiple of how many it has along that axis.
    const u32 count = rank == 1 ? layout_.run : rank == 2 ? graph.lanes / layout_.run : 1;
    const Id own =
        graph.with(Op::kAnd, graph.with(Op::kLshr, lane, rank == 1 ? 0 : std::countr_zero(layout_.run)), count - 1);
    ids[axis] =
        rank == 1 && count < graph.lanes ? own : graph.binary(Op::kAdd, own, graph.with(Op::kAnd, held, -count));
  }
  return ids;
}

void Translator::start_wave() {
  for (u32 slot = 0; slot < kScalarRegisterCount; ++slot) registers_.read_scalar(slot);
  const Id exec = layout_.fills_waves ? graph.constant(Ty::kI64, low_bits(graph.lanes)) : registers_.exec();
  registers_.set_scalar(kExec, graph.resized(exec, Ty::kI64));
  registers_.set_scalar(kernel_.first_scalars.scratch_offset, graph.constant(Ty::kI32, 0));
  memory_.note_start();

  const std::array<Id, 3> ids = workitem_ids();
  const bool are_packed = flow_.traits.processor->has_packed_workitem_ids();
  for (u32 i = 0; i < flow_.traits.id_registers; ++i)
    registers_.set_row(kFirstRegisterRow + i * kRowBytes, are_packed ? graph.packed_ids(ids) : ids[i], false);
}

// Returns false if nothing leads there.
bool Translator::enter_block(size_t block) {
  std::vector<Arrival> arrivals = std::move(arrivals_[block]);
  if (arrivals.empty()) return false;
  const bool starts_loop = loops_.loop_sites[block] != 0;
  const u32 depth = loops_.depth[block] - starts_loop;
  const GraphBlock& last = graph.blocks[graph.current];
  const bool just_goes_on = arrivals.size() == 1 && arrivals[0].edge.from == graph.current && last.end == End::kJump &&
                            last.loop_depth == depth;
  registers_.state = just_goes_on ? std::move(arrivals[0].state) : merger_.merge(std::move(arrivals), depth);
  if (starts_loop) {
    graph.blocks[graph.current].end = End::kJump;
    registers_.state = merger_.open_loop(block, {{graph.current}, std::move(registers_.state)}, depth + 1);
  }
  if (starts_loop || !just_goes_on) memory_.close_windows();
  return true;
}

void Translator::go_to(size_t from, size_t to, u32 exit) {
  registers_.forget_temporaries();
  Arrival arrival{{graph.current, exit}, registers_.state};
  if (!loops_.goes_back(from, to)) return arrivals_[to].push_back(std::move(arrival));
  Exit& way = graph.blocks[graph.current].exits[exit];
  way.cost = divide_up(loops_.loop_sites[to], kInstructionsPerStep);
  way.step = compiled->keep_end_of_turn(pc_of(flow_.sites[flow_.blocks[to].begin].location));
  way.exec = registers_.exec();
  merger_.go_round(to, std::move(arrival));
}

// Running a few instructions with no lane active costs less than splitting a loop over the lanes in three.
bool Translator::is_cheap_without_lanes(size_t block) const {
  constexpr u32 kMostCost = 32, kDivisionCost = 8;
  const Block& skipped = flow_.blocks[block];
  u32 cost = 0;
  for (size_t site = skipped.begin; site < skipped.end; ++site) {
    const KernelSteps::Lowered& lowered = steps_.lowered[site];
    if (lowered.way != Way::kTranslated || flow_.uses[site].exec_change != RegisterUse::ExecChange::kNone) return false;
    for (size_t index = lowered.begin; index < lowered.end; ++index) {
      const Meaning& meaning = steps_.meanings[index];
      const bool is_scalar = meaning.kind == Meaning::kScalar || meaning.kind == Meaning::kCopy;
      if (is_scalar ? steps_.code.steps[index].dst >= kM0 && steps_.code.steps[index].dst < kScalarRegisterCount
                    : meaning.kind != Meaning::kVector && meaning.kind != Meaning::kNothing)
        return false;
      if (meaning.kind == Meaning::kVector)
        cost += contains(meaning.name, "divide") || contains(meaning.name, "rsq") ? kDivisionCost : 1;
    }
  }
  return cost <= kMostCost && !skipped.target && loops_.predecessors[block].size() == 1;
}

void Translator::translate_without_branch(size_t block) {
  const Id is_skipped = is_taken_;
  const State before(registers_.state.begin(), registers_.state.begin() + kSavedExecSlot);
  for (size_t site = flow_.blocks[block].begin; site < flow_.blocks[block].end; ++site) translate_site(site);
  for (u32 slot = 0; slot < before.size(); ++slot)
    registers_.state[slot] = graph.select(is_skipped, before[slot], registers_.state[slot]);
}

void Translator::translate_block(size_t block) {
  const Block& own = flow_.blocks[block];
  is_taken_ = graph.constant(Ty::kFlag, 0);
  for (size_t site = own.begin; site < own.end; ++site)
    if (!translate_site(site)) return;

  std::optional<u64> known = graph.value_of(is_taken_);
  if (!known && flow_.sites[own.end - 1].instruction->opcode->operation == "s_cbranch_execz" &&
      flow_.blocks[*own.next].next == own.target && is_cheap_without_lanes(*own.next)) {
    translate_without_branch(*own.next);
    known = 1;
  }
  graph.blocks[graph.current].end = known ? End::kJump : End::kBranch;
  graph.blocks[graph.current].condition = known ? kNoNode : is_taken_;
  if (known != 0) go_to(block, *own.target, 0);
  if (known != 1) go_to(block, *own.next, !known);
}

void Translator::go_on_in_new_block(u32 exit) {
  graph.add_block({{graph.current, exit}}, graph.blocks[graph.current].loop_depth);
  memory_.close_windows();
}

bool Translator::translate_site(size_t site) {
  const KernelSteps::Lowered& lowered = steps_.lowered[site];
  const Site& own = flow_.sites[site];
  if (lowered.way == Way::kInterpreted || lowered.way == Way::kSetsMode) {
    interpret_site(site);
    if (lowered.way == Way::kSetsMode) leave_if_mode_changed(site);
  } else if (lowered.way == Way::kLeaves) {
    leave(steps_.steps_of(site));
  } else if (lowered.way == Way::kEnds) {
    if (!own.instruction || own.instruction->opcode->operation != "s_endpgm") write_back_exec();
    graph.blocks[graph.current].end = End::kLeave;
    graph.blocks[graph.current].exits[0].step = compiled->keep_exit(steps_.steps_of(site));
  } else if (lowered.way == Way::kPauses) {
    write_back(flow_.uses[site].reads, true);
    write_back_exec();
    graph.blocks[graph.current].end = End::kPause;
    graph.blocks[graph.current].exits[0].step = compiled->keep_pause(steps_.steps_of(site), pc_of(*own.next));
    go_on_in_new_block(0);
  } else if (own.instruction->opcode->operation == "s_getpc_b64") {
    // The plan must hold no address.
    const Step& copy = steps_.steps_of(site).front();
    registers_.set_scalar(copy.dst, graph.with(Op::kAdd, memory_.entry_pc(), copy.constant[0] - kernel_.entry));
  } else {
    for (size_t index = lowered.begin; index < lowered.end; ++index) translate_step(site, index);
  }
  return lowered.way != Way::kLeaves && lowered.way != Way::kEnds;
}

void Translator::translate_step(size_t site, size_t index) {
  const Step& step = steps_.code.steps[index];
  const Meaning& meaning = steps_.meanings[index];
  const bool keeps_inactive_lanes = step.dst >= kFirstRegisterRow && !flow_.sites[site].may_overwrite_inactive;
  switch (meaning.kind) {
    case Meaning::kAlone:
      return call({&step, 1});
    case Meaning::kBranch:
      is_taken_ = graph.constant(Ty::kFlag, 1);
      return;
    case Meaning::kBranchIfZero:
    case Meaning::kBranchIfNonzero: {
      const Id is_zero = graph.with(
          Op::kEq, registers_.source(meaning.sources[0], is_wide(meaning.signature.result) ? Ty::kI64 : Ty::kI32), 0);
      is_taken_ = meaning.kind == Meaning::kBranchIfZero ? is_zero : graph.inverted(is_zero);
      return;
    }
    case Meaning::kScalarLoad:
      return memory_.scalar_load(step, meaning, flow_.sites[site].instruction->memory.coherent);
    case Meaning::kLoad:
    case Meaning::kStore:
      if (!memory_.transfer(step, meaning, flow_.sites[site].instruction->memory.coherent, keeps_inactive_lanes))
        interpret_step(step, meaning);
      return;
    default:
      if (!arithmetic_.translate(step, meaning, keeps_inactive_lanes)) interpret_step(step, meaning);
      // A fault in a scalar access that borrows a lane is reported with this EXEC.
      if (meaning.kind == Meaning::kCopy && step.dst == kSavedExecSlot)
        for (const u32 half : {0, 1}) registers_.write_back_scalar(kSavedExecSlot + half);
  }
}

void Translator::call(std::span<const Step> steps) {
  graph.pinned(Op::kInterpret, Ty::kNone, Level::kUniform, {}, compiled->keep_call(steps));
  memory_.close_windows();
}

void Translator::write_back_exec() {
  registers_.write_back_scalar(kExec);
  registers_.write_back_scalar(kExec + 1);
}

void Translator::write_back(const RegisterSet& registers, bool whole) {
  for_each_register(
      registers, flow_.traits, [&](u32 row) { registers_.write_back_row(row, whole); },
      [&](u32 slot) { registers_.write_back_scalar(slot); });
}

// For a load, a store or a permute. Their fields name all that they use.
void Translator::interpret_step(const Step& step, const Meaning& meaning) {
  const bool is_transfer = meaning.kind == Meaning::kLoad || meaning.kind == Meaning::kStore;
  const u32 data_end = step.dst + (is_transfer ? divide_up(step.bytes, 4) : 1) * kRowBytes;
  write_back_exec();
  registers_.write_back_row(step.src[0], true);
  registers_.write_back_row(step.src[1], true);
  for (u32 row = step.dst; row < data_end; row += kRowBytes) registers_.write_back_row(row, true);
  if (step.space == Space::kBuffer) {
    const Id first = graph.size();
    for (const u32 i : {0, 1}) registers_.write_back_scalar(step.scalar[0] + i);
    memory_.scratch_address.excuse_from(first);
    for (const u32 i : {2, 3}) registers_.write_back_scalar(step.scalar[0] + i);
  }
  registers_.write_back_scalar(step.scalar[1]);
  call({&step, 1});
  for (u32 row = step.dst; row < data_end && meaning.kind != Meaning::kStore; row += kRowBytes)
    registers_.read_row(row);
}

void Translator::interpret_site(size_t site) {
  const RegisterUse& use = flow_.uses[site];
  const Format format = flow_.sites[site].instruction->format;
  if (format == Format::kSmem || (format >= Format::kFlat && format != Format::kGlobal)) memory_.expose_scratch();
  if (reads_flat_scratch(flow_.traits, *flow_.sites[site].instruction, use)) memory_.scratch_address.note_escape();
  const RegisterSet whole = use.reads_all_lanes | use.writes;
  write_back(whole, true);
  write_back(use.reads & ~whole, false);
  write_back_exec();
  registers_.write_back_scalar(kSccSlot);
  call(steps_.steps_of(site));
  registers_.has_written_scalars |=
      (use.writes >> kMaxVectorRegisters).any() || steps_.lowered[site].way == Way::kSetsMode;

  for_each_register(
      use.writes, flow_.traits, [&](u32 row) { registers_.read_row(row); },
      [&](u32 slot) { registers_.read_scalar(slot); });
  if (format <= Format::kSopp) registers_.read_scalar(kSccSlot);
  // These write M0 without naming it.
  if (flow_.sites[site].instruction->opcode->operation.starts_with("s_set_gpr_idx_")) registers_.read_scalar(kM0);
  for (u32 i = 0; use.exec_change != RegisterUse::ExecChange::kNone && i < flow_.traits.mask_dwords(); ++i)
    registers_.read_scalar(kExec + i);
}

void Translator::leave(std::span<const Step> steps) {
  const Id first = graph.size();
  write_back(RegisterSet().set(), true);
  registers_.write_back_scalar(kSccSlot);
  registers_.has_written_scalars = true;
  memory_.write_back_scratch();
  // From here on the wave's scratch is in memory.
  memory_.scratch_address.excuse_from(first);
  graph.blocks[graph.current].end = End::kLeave;
  graph.blocks[graph.current].exits[0].step = compiled->keep_exit(steps);
}

void Translator::leave_if_mode_changed(size_t site) {
  const Id mode = graph.pinned(Op::kRead, Ty::kI32, Level::kUniform, {{kNoNode}}, offsetof(Wave, mode));
  const u32 from = graph.current;
  graph.blocks[from].end = End::kBranch;
  graph.blocks[from].condition = graph.with(Op::kEq, mode, flow_.traits.initial_mode.bits);
  graph.add_block({{from, 1}}, 0);
  leave({&steps_.code.steps[steps_.lowered[site].end], 1});
  graph.current = from;
  go_on_in_new_block(0);
}

}  // namespace wavetank::jit
