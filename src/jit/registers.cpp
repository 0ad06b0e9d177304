#include "jit/registers.h"

#include <algorithm>

namespace wavetank::jit {
namespace {

constexpr u32 kFirstRegisterIndex = kFirstRegisterRow / kRowBytes;

}  // namespace

Id read_lanes(Graph& graph, Ty type, Id pointer, i64 offset) {
  const Id value = graph.pinned(Op::kReadLanes, type, Level::kVarying, {{pointer}}, offset);
  graph.edit(value).stride = i32(bytes_of(type));
  graph.edit(value).run_step = kContiguous;
  return value;
}

void write_lanes(Graph& graph, Id pointer, i64 offset, Id value) {
  graph.pinned(Op::kWriteLanes, Ty::kNone, Level::kVarying, {{pointer, value}}, offset);
}

Registers::Registers(Graph& graph, Slopes& slopes, Merger& merger, u32 vector_registers)
    : graph_(graph), slopes_(slopes), merger_(merger), vector_registers_(vector_registers) {
  state.assign(index_of(kFirstScratchRow) + kScratchRows, kUndefined);
  for (const u32 zero : {kZeroSlot + 0, kZeroSlot + 1, kSccSlot + 1, kExec + 1, i32(index_of(kZeroRow))})
    state[zero] = graph_.constant(Ty::kI32, 0);
}

// Slots come first. The rows between the kernel's last and the hidden ones are left out.
size_t Registers::index_of(u32 row_offset) const {
  const u32 row = row_offset / kRowBytes;
  return kSlotCount + (row >= kFirstRegisterIndex + kHiddenRegister ? row - kHiddenRegister + vector_registers_ : row);
}

void Registers::forget_temporaries() {
  std::fill(&state[kSavedExecSlot], &state[kSlotCount], kUndefined);
  std::fill(&state[index_of(kSpareRow)], &state[index_of(kFirstRegisterRow)], kUndefined);
}

Id Registers::scalar(u32 slot, Ty type) {
  return type == Ty::kI64 ? merger_.join(state[slot], state[slot + 1]) : state[slot];
}

void Registers::set_scalar(u32 slot, Id value) {
  if (graph_[value].type == Ty::kI64) {
    const auto [low, high] = merger_.split(value);
    set_scalar(slot, low);
    return set_scalar(slot + 1, high);
  }
  state[slot] = value;
  // Handlers read these without naming them.
  if (slot == kM0 || slot == kFlatScratch || slot == kFlatScratch + 1) write_back_scalar(slot);
}

Id Registers::active_part(Id value, Id exec) const {
  for (auto masked = masked_.find(value); masked != masked_.end() && graph_.implies(exec, masked->second.mask);
       masked = masked_.find(value))
    value = masked->second.value;
  return value;
}

Id Registers::row(u32 offset, Ty type) {
  const Id active = exec(), low = active_part(whole_row(offset), active);
  const Id value = type == Ty::kI64 ? merger_.join(low, active_part(whole_row(offset + kRowBytes), active)) : low;
  // What only one lane can run, as under `if (threadIdx.x == 0)`, is scalar code.
  const u64 possible = graph_[active].possible_bits;
  return std::has_single_bit(possible) ? slopes_.in_lane(value, std::countr_zero(possible)) : value;
}

void Registers::set_row(u32 offset, Id value, bool keeps_inactive_lanes) {
  if (graph_[value].type == Ty::kI64) {
    const auto [low, high] = merger_.split(value);
    set_row(offset, low, keeps_inactive_lanes);
    return set_row(offset + kRowBytes, high, keeps_inactive_lanes);
  }
  const Id active = exec();
  const Id merged = keeps_inactive_lanes ? graph_.select(flag_of(active), value, whole_row(offset)) : value;
  if (graph_.is(merged, Op::kSelect) && merged != value && std::ranges::count(graph_.operands(merged), value) != 0)
    masked_[merged] = {active, value};
  state[index_of(offset)] = merged;
}

Id Registers::source(const Source& source, Ty type) {
  if (source.row) return row(*source.row, type);
  return source.slot == kZeroSlot ? graph_.constant(type, source.constant) : scalar(source.slot, type);
}

// A mask that this block has only just gathered need not be spread over the lanes again. Otherwise returns kNoNode.
Id Registers::flag_from_ballots(Id mask, u32 depth) {
  const Node node = graph_[mask];
  const Id a = graph_.operand(mask, 0), b = graph_.operand(mask, 1);
  if (node.op == Op::kBallot) return node.block == graph_.current ? a : kNoNode;
  if (node.op == Op::kSext && graph_[a].type == Ty::kFlag) return a;
  if (depth == 0 || !is_bitwise(node.op)) return kNoNode;
  Id first = flag_from_ballots(a, depth - 1), second = flag_from_ballots(b, depth - 1);
  if (first == kNoNode && second == kNoNode) return kNoNode;
  if (first == kNoNode) first = flag_of(a);
  if (second == kNoNode) second = flag_of(b);
  return graph_.binary(node.op, first, second);
}

Id Registers::flag_of(Id mask) {
  constexpr u32 kDeepest = 6, kMostOpenSearches = 256;
  const std::optional<u64> known = graph_.value_of(mask);
  if (known == 0 || known == low_bits(graph_.lanes)) return graph_.constant(Ty::kFlag, *known);
  // One search leads to another, along a chain of masks that may be long and may share its parts.
  const u64 key = u64{graph_.current} << 32 | mask;
  if (const auto found = flags_.find(key); found != flags_.end()) return found->second;
  ++open_searches_;
  const Id flag = open_searches_ <= kMostOpenSearches ? flag_from_ballots(mask, kDeepest) : kNoNode;
  --open_searches_;
  return flags_[key] = flag != kNoNode ? flag : graph_.plain(Op::kLaneBit, Ty::kFlag, {mask});
}

Id Registers::active_flag_of(Id mask) {
  const Id active = exec();
  if (graph_.implies(active, mask)) return graph_.constant(Ty::kFlag, 1);
  if (const u64 possible = graph_[active].possible_bits; std::has_single_bit(possible))
    return graph_.resized(graph_.with(Op::kLshr, mask, std::countr_zero(possible)), Ty::kFlag);
  for (const size_t i : {0, 1})
    if (graph_.is(mask, Op::kAnd) && graph_.implies(active, graph_.operand(mask, i)))
      return active_flag_of(graph_.operand(mask, 1 - i));
  return flag_of(mask);
}

Id Registers::active_ballot(Id flag) {
  const Id mask = slopes_.ballot(flag);
  return graph_.binary(Op::kAnd, mask, exec());
}

void Registers::write_back_scalar(u32 slot) {
  has_written_scalars |= slot != kExec && slot != kExec + 1 && slot != kM0 && slot < kSccSlot;
  if (state[slot] != kUndefined)
    graph_.pinned(Op::kWrite, Ty::kNone, Level::kUniform, {{kNoNode, state[slot]}}, slot_in_wave(slot));
}

void Registers::write_back_row(u32 offset, bool whole) {
  if (offset != kZeroRow && whole_row(offset) != kUndefined)
    write_lanes(graph_, kNoNode, i64(kRowsInWave + offset), whole ? whole_row(offset) : row(offset));
}

void Registers::read_scalar(u32 slot) {
  state[slot] = graph_.pinned(Op::kRead, Ty::kI32, Level::kUniform, {{kNoNode}}, slot_in_wave(slot));
  if (slot % 2 == 1 && graph_.is(state[slot - 1], Op::kRead) && state[slot - 1] + 1 == state[slot])
    merger_.note_pair(state[slot - 1], state[slot],
                      graph_.pinned(Op::kRead, Ty::kI64, Level::kUniform, {{kNoNode}}, slot_in_wave(slot - 1)));
}

void Registers::read_row(u32 offset) {
  state[index_of(offset)] = read_lanes(graph_, Ty::kI32, kNoNode, i64(kRowsInWave + offset));
}

}  // namespace wavetank::jit
