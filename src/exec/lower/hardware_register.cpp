// s_getreg, s_setreg and the clocks.
#include "exec/lower/hardware_register.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "exec/clocks.h"
#include "exec/host_mode.h"
#include "exec/lower/rules.h"
#include "exec/program.h"

namespace wavetank {
namespace {

template <u64 kHertz>
u64 clock_ticks() {
  using Ticks = std::chrono::duration<u64, std::ratio<1, kHertz>>;
  return std::chrono::duration_cast<Ticks>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const Processor& processor_of(const Wave& wave) { return *wave.services->program->traits().processor; }

// As if workgroups were dealt out to compute units in turn, and waves to SIMDs.
u32 compute_unit(const Wave& wave) { return wave.workgroup_index % wave.services->compute_units; }

u32 mode(const Wave& wave) { return wave.mode.bits & ~mode_bits_always_set(processor_of(wave)); }

u32 status(const Wave& wave) {
  constexpr unsigned kExeczBit = 9, kVcczBit = 10, kValidBit = 16;
  return u32{wave.exec() == 0} << kExeczBit | u32{(wave.scalar<u64>(kVcc) & wave.all_lanes) == 0} << kVcczBit |
         1u << kValidBit;
}

template <u32 kEngines>
u32 place_on_die(const Wave& wave) {
  return wave.index / 4 | wave.index % 4 << 4 | compute_unit(wave) % 16 << 8 | compute_unit(wave) / 16 % kEngines << 13;
}

u32 place_in_wgp(const Wave& wave) {
  const u32 wgp = compute_unit(wave);
  return wave.index / 4 | wave.index % 4 << 8 | wgp % 4 << 10 | wgp / 4 % 2 << 16 | wgp / 8 % 8 << 18;
}

struct Readable {
  u32 id;
  Gfx first, last;
  u32 (*read)(const Wave&);
};

using enum Gfx;
constexpr u32 kSchedulingMode = 26;

// clang-format off
constexpr Readable kReadable[] = {
    {HardwareField::kMode, k8, k1250, mode},
    {2, k8, k115, [](const Wave& wave) { return status(wave) | wave.scalars[kSccSlot]; }},    // STATUS
    {2, k12, k1250, status},
    {4, k942, k950, place_on_die<4>},                                                         // HW_ID
    {4, k8, k115, place_on_die<8>},
    {4, k12, k1250, [](const Wave& wave) { return wave.scalars[kSccSlot] << 9; }},            // STATE_PRIV
    {15, k9, k115, [](const Wave&) { return kSharedAperture | kPrivateAperture >> 16; }},     // SH_MEM_BASES
    {20, k942, k950, [](const Wave& wave) { return compute_unit(wave) / 64; }},               // XCC_ID
    {HardwareField::kFlatScratchLow, k10, k1250, [](const Wave& wave) { return wave.scalars[kFlatScratch]; }},
    {HardwareField::kFlatScratchHigh, k10, k1250, [](const Wave& wave) { return wave.scalars[kFlatScratch + 1]; }},
    {23, k10, k1250, place_in_wgp},                                                           // HW_ID1
    {24, k10, k1250, [](const Wave&) { return 1u << 8; }},                                    // HW_ID2: a compute queue.
    {HardwareField::kClusterStatus, k1250, k1250, [](const Wave&) { return 0u; }},            // IB_STS2: no cluster.
    {29, k103, k115, [](const Wave&) { return u32(clock_ticks<kShaderClockHertz>() & low_bits(20)); }},
    {29, k12, k12, [](const Wave&) { return u32(clock_ticks<kShaderClockHertz>()); }},        // SHADER_CYCLES
    {30, k12, k12, [](const Wave&) { return u32(clock_ticks<kShaderClockHertz>() >> 32); }},
};
// clang-format on

// Its first constant has the bits that are kept in the location.
WAVETANK_HANDLER void get_register(Wave& wave, const Step* step) {
  const HardwareField field(step->control);
  wave.scalars[step->dst] = ((step->pointer<Readable>()->read(wave) | step->constant[0]) & field.mask) >> field.shift;
  WAVETANK_NEXT(wave, step);
}

constexpr std::string_view kFixedBitsChange = "s_setreg that turns on exceptions, register indexing or VSKIP";

// `modes` are those that the next instruction was lowered for.
bool changes_fixed_bits(const HardwareField& field, u32 value, u32 modes) {
  return ((value << field.shift ^ modes) & field.mask & kModeBitsFixed) != 0;
}

WAVETANK_HANDLER void set_mode_field(Wave& wave, const Step* step) {
  const HardwareField field(step->control);
  const u32 value = wave.scalar_source<u32>(step, 0) << field.shift & field.mask;
  if (changes_fixed_bits(field, wave.scalar_source<u32>(step, 0), step->constant[1]))
    throw_unsupported(step, fmt::format("wavetank does not run {}", kFixedBitsChange));
  set_mode(wave, mode_on(processor_of(wave), (wave.mode.bits & ~field.mask) | (value & ~kModeBitsFixed)));
  WAVETANK_NEXT(wave, step);
}

// The bits of MODE that are kept in the location instead.
Source modes_of(u64 location) {
  return Source::of((location & (kIndexing | kSkipping)) << 27 | std::rotl(u8(location >> kRegisterBanksShift), 2)
                                                                     << kModeBanksShift);
}

void lower_get(Emitter& out) {
  const u32 id = HardwareField(out.instruction().immediate).id;
  const Gfx gfx = out.traits().gfx();
  const Readable* found = std::ranges::find_if(
      kReadable, [&](const Readable& row) { return row.id == id && row.first <= gfx && gfx <= row.last; });
  if (found == std::end(kReadable)) refuse(fmt::format("reads of hardware register {}", id));
  const u8 dst = out.slot_of(out.instruction().dst);
  Step& step = out.emit(get_register, {id == HardwareField::kMode ? modes_of(out.site().location) : Source{}});
  step.dst = dst;
  step.control = out.instruction().immediate;
  step.set_pointer(found);
}

void lower_set(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const HardwareField field(instruction.immediate);
  const Gfx gfx = out.traits().gfx();
  const Source value = out.source(instruction.src[0], Type::kU32);
  if (field.id == HardwareField::kMode) {
    const Source modes = modes_of(*out.site().next);
    if (instruction.src[0].is_constant() && changes_fixed_bits(field, value.constant, modes.constant))
      refuse(kFixedBitsChange);
    out.emit(set_mode_field, {value, modes}).control = instruction.immediate;
    out.explain({.kind = Meaning::kSetMode, .sources = {value}});
  } else if (field.is_flat_scratch() && field.mask == ~0u && (gfx == k10 || gfx == k103)) {
    out.copy_to_slot(kFlatScratch + field.id - HardwareField::kFlatScratchLow, value, Type::kU32);
  } else if (field.id != kSchedulingMode || gfx < k10) {
    refuse(fmt::format("writes of hardware register {}", field.id));
  }
}

void lower_set_nibble(Emitter& out, unsigned shift) {
  out.emit(set_mode_field, {Source::of(out.instruction().immediate)}).control =
      i32(HardwareField::kMode | shift << 6 | 3 << 11);
  out.explain({.kind = Meaning::kSetMode, .sources = {Source::of(out.instruction().immediate)}});
}

template <u64 kHertz, typename T>
WAVETANK_HANDLER void read_clock(Wave& wave, const Step* step) {
  wave.set_scalar(step->dst, T(clock_ticks<kHertz>()));
  WAVETANK_NEXT(wave, step);
}

template <u64 kHertz>
void lower_clock(Emitter& out) {
  const Operand& result = out.instruction().dst;
  const u8 dst = out.slot_of(result);
  out.emit(result.dwords == 1 ? read_clock<kHertz, u32> : read_clock<kHertz, u64>).dst = dst;
}

// Compilers ask for the queue's doorbell only to report a trap, and a trap never gets that far.
void lower_question(Emitter& out) {
  constexpr i64 kGetDoorbell = 0x80, kGetRealTime = 0x83;
  const Instruction& instruction = out.instruction();
  if (instruction.src[0].value == kGetRealTime) return lower_clock<kRealTimeClockHertz>(out);
  if (instruction.src[0].value != kGetDoorbell) refuse("messages that ask for anything but the time or the doorbell");
  out.copy_to_slot(out.slot_of(instruction.dst), {}, instruction.dst.dwords == 1 ? Type::kU32 : Type::kU64);
}

WAVETANK_HANDLER void get_wave_index(Wave& wave, const Step* step) {
  wave.scalars[step->dst] = wave.index;
  WAVETANK_NEXT(wave, step);
}

}  // namespace

void add_hardware_register_rules(Rules& rules) {
  rules["s_getreg_b32"] = lower_get;
  rules["s_setreg_b32"] = rules["s_setreg_imm32_b32"] = lower_set;
  rules["s_round_mode"] = [](Emitter& out) { lower_set_nibble(out, Mode::kRoundShift); };
  rules["s_denorm_mode"] = [](Emitter& out) { lower_set_nibble(out, Mode::kDenormShift); };
  rules["s_memtime"] = rules["s_get_shader_cycles_u64"] = lower_clock<kShaderClockHertz>;
  rules["s_sendmsg_rtn_b32"] = rules["s_sendmsg_rtn_b64"] = lower_question;
  rules["s_get_waveid_in_workgroup"] = [](Emitter& out) {
    const u8 dst = out.slot_of(out.instruction().dst);
    out.emit(get_wave_index).dst = dst;
  };
  rules["s_memrealtime"] = lower_clock<kRealTimeClockHertz>;
}

}  // namespace wavetank
