// The steps that only twins have. See exec/twins.h.
#include "exec/lower/rules.h"
#include "exec/lower/twin_code.h"
#include "exec/twins.h"

namespace wavetank {
namespace {

// Where the twins agree, a comparison goes on by its `control`, past the steps that would part them.
WAVETANK_HANDLER void agree_on_value(Wave& wave, const Step* step) {
  const u32 value = wave.scalars[step->scalar[0]];
  if (value != wave.scalars[step->scalar[0] + 1]) WAVETANK_NEXT(wave, step);
  wave.scalars[step->dst] = value;
  WAVETANK_GO_TO(wave, step + step->control);
}

WAVETANK_HANDLER void agree_on_branch(Wave& wave, const Step* step) {
  if ((wave.scalars[step->scalar[0]] == 0) != (wave.scalars[step->scalar[0] + 1] == 0)) WAVETANK_NEXT(wave, step);
  WAVETANK_GO_TO(wave, step + step->control);
}

WAVETANK_HANDLER void never_agree(Wave& wave, const Step* step) { WAVETANK_NEXT(wave, step); }

WAVETANK_HANDLER void part(Wave& wave, const Step* step) { wave.stop(Wave::State::kParting, step); }

WAVETANK_HANDLER void copy_to_pair(Wave& wave, const Step* step) {
  wave.set_scalar(step->dst, u64{wave.scalars[step->scalar[0]]} * 0x1'0000'0001);
  WAVETANK_NEXT(wave, step);
}

template <bool kFirstActive>
WAVETANK_HANDLER void read_lanes(Wave& wave, const Step* step) {
  const u32 named = wave.scalar_source<u32>(step, 0);
  const auto of_twin = [&](u32 twin) -> u64 {
    const u32 lane = kFirstActive ? std::countr_zero(wave.scalars[kExec + twin]) : named;
    return wave.row(step->src[0])[twin * kTwinLanes + lane % kTwinLanes];
  };
  wave.set_scalar(step->dst, of_twin(0) | of_twin(1) << 32);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void write_lanes(Wave& wave, const Step* step) {
  const u64 values = wave.scalar_source<u64>(step, 0);
  u32* const first = wave.row(step->dst) + wave.scalar_source<u32>(step, 1) % kTwinLanes;
  first[0] = values;
  first[kTwinLanes] = values >> 32;
  WAVETANK_NEXT(wave, step);
}

Rule scalar_rule(Handler run) {
  return [run](Emitter& out) {
    const u8 dst = out.slot_of(out.instruction().dst);
    out.emit(run, {out.source(out.instruction().src[0], Type::kU64)}).dst = dst;
  };
}

}  // namespace

void emit_parting(Emitter& out, const std::function<void()>& settle) {
  const size_t comparison = out.step_count() - 1;
  settle();
  out.emit(part).set_pointer(out.keep(*out.site().parting));
  out.step(comparison).control = i32(out.step_count() - comparison);
}

void add_twin_rules(Rules& rules) {
  rules["twins_part"] = scalar_rule(never_agree);
  rules["twins_agree_on_value"] = scalar_rule(agree_on_value);
  rules["twins_agree_on_branch"] = scalar_rule(agree_on_branch);
  rules["twins_copy_to_pair"] = scalar_rule(copy_to_pair);
  rules["twins_readlane_b32"] = [](Emitter& out) {
    const Instruction& instruction = out.instruction();
    const u32 row = out.row_of(instruction.src[0]);
    Step& step = out.emit(instruction.src[1] ? read_lanes<false> : read_lanes<true>,
                          {out.source(instruction.src[1], Type::kU32)});
    step.dst = out.slot_of(instruction.dst);
    step.src[0] = row;
  };
  rules["twins_writelane_b32"] = [](Emitter& out) {
    const Instruction& instruction = out.instruction();
    const u32 row = out.row_of(instruction.dst);
    out.emit(write_lanes, {out.source(instruction.src[0], Type::kU64), out.source(instruction.src[1], Type::kU32)})
        .dst = row;
  };
}

}  // namespace wavetank
