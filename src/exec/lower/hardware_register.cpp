// s_getreg, s_setreg and the clocks.
#include "exec/lower/hardware_register.h"

#include <fmt/core.h>

#include <chrono>

#include "exec/clocks.h"
#include "exec/host_mode.h"
#include "exec/lower/rules.h"
#include "exec/program.h"

namespace wavetank {
namespace {

using Id = HardwareField::Id;

u32 read_register(const Wave& wave, const Step* step, Id id) {
  switch (id) {
    case Id::kMode:
      return (wave.mode.bits & ~mode_bits_always_set(*wave.services->program->traits().processor)) | step->constant[0];
    case Id::kStatus: {
      constexpr unsigned kExeczBit = 9, kVcczBit = 10, kValidBit = 16;
      return wave.scalars[kSccSlot] | u32{wave.exec() == 0} << kExeczBit |
             u32{(wave.scalar<u64>(kVcc) & wave.all_lanes) == 0} << kVcczBit | 1u << kValidBit;
    }
    case Id::kHardwareId: {
      // As if workgroups were dealt out to compute units in turn, and waves to SIMDs.
      const u32 unit = wave.workgroup_index % wave.services->compute_units;
      return wave.index / 4 | wave.index % 4 << 4 | unit % 16 << 8 | unit / 16 % 8 << 13;
    }
    default:
      return kSharedAperture | kPrivateAperture >> 16;
  }
}

WAVETANK_HANDLER void get_register(Wave& wave, const Step* step) {
  const HardwareField field(step->control);
  wave.scalars[step->dst] = (read_register(wave, step, field.id) & field.mask) >> field.shift;
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void set_mode_field(Wave& wave, const Step* step) {
  const HardwareField field(step->control);
  const u32 value = wave.scalar_source<u32>(step, 0) << field.shift & field.mask;
  if (((value ^ step->constant[1]) & field.mask & kModeBitsFixed) != 0)
    throw WaveFault{Fault::Kind::kUnsupported,
                    "unsupported instruction: wavetank does not run s_setreg that turns on exceptions, FP16_OVFL, "
                    "register indexing or VSKIP",
                    step->pc};
  set_mode(wave, {(wave.mode.bits & ~field.mask) | (value & ~kModeBitsFixed) |
                  mode_bits_always_set(*wave.services->program->traits().processor)});
  WAVETANK_NEXT(wave, step);
}

// The bits of MODE that are kept in the location instead.
Source modes_of_location(const Emitter& out) {
  return Source::of((out.site().location & (kIndexing | kSkipping)) << 27);
}

void lower_get(Emitter& out) {
  const Id id = HardwareField(out.instruction().immediate).id;
  if (id != Id::kMode && id != Id::kStatus && id != Id::kHardwareId && id != Id::kMemoryBases)
    refuse(fmt::format("reads of hardware register {}", u8(id)));
  const u8 dst = out.slot_of(out.instruction().dst);
  Step& step = out.emit(get_register, {modes_of_location(out)});
  step.dst = dst;
  step.control = out.instruction().immediate;
}

void lower_set(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const Id id = HardwareField(instruction.immediate).id;
  if (id == Id::kFlatScratchLow || id == Id::kFlatScratchHigh)
    return out.copy_to_slot(kFlatScratch + (id == Id::kFlatScratchHigh), out.source(instruction.src[0], Type::kU32),
                            Type::kU32);
  if (id != Id::kMode) refuse(fmt::format("writes of hardware register {}", u8(id)));
  out.emit(set_mode_field, {out.source(instruction.src[0], Type::kU32), modes_of_location(out)}).control =
      instruction.immediate;
}

void lower_set_nibble(Emitter& out, unsigned shift) {
  out.emit(set_mode_field, {Source::of(out.instruction().immediate)}).control =
      i32(u32(Id::kMode) | shift << 6 | 3 << 11);
}

template <u64 kHertz>
WAVETANK_HANDLER void read_clock(Wave& wave, const Step* step) {
  using Ticks = std::chrono::duration<u64, std::ratio<1, kHertz>>;
  wave.set_scalar(step->dst,
                  std::chrono::duration_cast<Ticks>(std::chrono::steady_clock::now().time_since_epoch()).count());
  WAVETANK_NEXT(wave, step);
}

template <u64 kHertz>
void lower_clock(Emitter& out) {
  const u8 dst = out.slot_of(out.instruction().dst);
  out.emit(read_clock<kHertz>).dst = dst;
}

}  // namespace

void add_hardware_register_rules(Rules& rules) {
  rules["s_getreg_b32"] = lower_get;
  rules["s_setreg_b32"] = rules["s_setreg_imm32_b32"] = lower_set;
  rules["s_round_mode"] = [](Emitter& out) { lower_set_nibble(out, Mode::kRoundShift); };
  rules["s_denorm_mode"] = [](Emitter& out) { lower_set_nibble(out, Mode::kDenormShift); };
  rules["s_memtime"] = rules["s_get_shader_cycles_u64"] = lower_clock<kShaderClockHertz>;
  rules["s_memrealtime"] = lower_clock<kRealTimeClockHertz>;
}

}  // namespace wavetank
