// The v_permlane family: each lane reads the lane that a pattern in registers names.
#include "exec/lower/rules.h"
#include "semantics/lane_routing.h"

namespace wavetank {
namespace {

// The first two bits of op_sel, in the forms that have them.
constexpr u8 kFetchesInactive = 1, kZeroIfInactive = 2;

using Row = std::array<u32, kMaxLanes>;

Row copy_of(Wave& wave, u32 row) {
  Row copy;
  std::memcpy(copy.data(), wave.row(row), sizeof copy);
  return copy;
}

// `kSource` is given the lane, the two scalar sources, and that lane's second vector source.
template <auto kSource>
WAVETANK_HANDLER void permute_lanes(Wave& wave, const Step* step) {
  const Row values = copy_of(wave, step->src[0]);
  const u32 first = wave.scalar_source<u32>(step, 0), second = wave.scalar_source<u32>(step, 1);
  const u64 readable = (step->modifiers & kFetchesInactive) != 0 ? wave.all_lanes : wave.exec();
  for (const u32 lane : LanesOf(wave.exec())) {
    const u32 source = kSource(lane, first, second, wave.row(step->src[1])[lane]);
    if ((readable >> source & 1) != 0) {
      wave.row(step->dst)[lane] = values[source];
    } else if ((step->modifiers & kZeroIfInactive) != 0) {
      wave.row(step->dst)[lane] = 0;
    }
  }
  WAVETANK_NEXT(wave, step);
}

template <auto kSource>
void emit_permute(Emitter& out, u8 modifiers) {
  const Instruction& instruction = out.instruction();
  const bool selects_by_lane = instruction.src[1].is_vector();
  const u32 dst = out.row_of(instruction.dst), values = out.row_of(instruction.src[0]);
  const u32 selects = selects_by_lane ? out.row_of(instruction.src[1]) : kZeroRow;
  Step& step =
      out.emit(permute_lanes<kSource>, {selects_by_lane ? Source{} : out.source(instruction.src[1], Type::kU32),
                                        out.source(instruction.src[2], Type::kU32)});
  step.dst = dst;
  step.src = {values, selects};
  step.modifiers = modifiers;
}

template <bool kAcrossRows, bool kByLane>
void lower_within_rows(Emitter& out) {
  emit_permute<[](u32 lane, u32 low, u32 high, u32 own) {
    return lane::row_source(lane, kByLane ? own : u32((u64{high} << 32 | low) >> lane % 16 * 4), kAcrossRows);
  }>(out, out.instruction().rare.op_sel);
}

template <auto kSource>
void lower_within_groups(Emitter& out) {
  emit_permute<[](u32 lane, u32 operand, u32 width, u32) { return kSource(lane, operand, lane::group_width(width)); }>(
      out, kFetchesInactive);
}

void lower_swap_halves(Emitter& out) {
  if (out.traits().lanes == kMaxLanes)
    emit_permute<[](u32 lane, u32, u32, u32) { return lane ^ 32; }>(out, kFetchesInactive);
}

// The odd blocks of lanes in `dst` change places with the even ones in src[0]. The control is a block's size.
WAVETANK_HANDLER void swap_blocks(Wave& wave, const Step* step) {
  const Row first = copy_of(wave, step->dst), second = copy_of(wave, step->src[0]);
  for (const u32 lane : LanesOf(wave.exec())) {
    const bool is_odd = (lane & step->control) != 0;
    wave.row(is_odd ? step->dst : step->src[0])[lane] = (is_odd ? second : first)[lane ^ step->control];
  }
  WAVETANK_NEXT(wave, step);
}

Rule swapping_blocks_of(i32 lanes) {
  return [lanes](Emitter& out) {
    const u32 first = out.row_of(out.instruction().dst), second = out.row_of(out.instruction().src[0]);
    Step& step = out.emit(swap_blocks);
    step.dst = first;
    step.src[0] = second;
    step.control = lanes;
  };
}

WAVETANK_HANDLER void make_indices(Wave& wave, const Step* step) {
  const u32 width = lane::group_width(wave.scalar_source<u32>(step, 0));
  for (const u32 lane : LanesOf(wave.exec()))
    wave.row(step->dst)[lane] = lane::group_broadcast_source(lane, wave.row(step->src[0])[lane], width) * 4;
  WAVETANK_NEXT(wave, step);
}

void lower_make_indices(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const u32 dst = out.row_of(instruction.dst), selects = out.row_of(instruction.src[0]);
  Step& step = out.emit(make_indices, {out.source(instruction.src[1], Type::kU32)});
  step.dst = dst;
  step.src[0] = selects;
}

}  // namespace

void add_permlane_rules(Rules& rules) {
  rules["v_permlane16_b32"] = lower_within_rows<false, false>;
  rules["v_permlanex16_b32"] = lower_within_rows<true, false>;
  rules["v_permlane16_var_b32"] = lower_within_rows<false, true>;
  rules["v_permlanex16_var_b32"] = lower_within_rows<true, true>;
  rules["v_permlane64_b32"] = lower_swap_halves;
  rules["v_permlane16_swap_b32"] = swapping_blocks_of(16);
  rules["v_permlane32_swap_b32"] = swapping_blocks_of(32);
  rules["v_permlane_bcast_b32"] = lower_within_groups<lane::group_broadcast_source>;
  rules["v_permlane_up_b32"] = lower_within_groups<lane::group_up_source>;
  rules["v_permlane_down_b32"] = lower_within_groups<lane::group_down_source>;
  rules["v_permlane_xor_b32"] = lower_within_groups<lane::group_xor_source>;
  rules["v_permlane_idx_gen_b32"] = lower_make_indices;
}

}  // namespace wavetank
