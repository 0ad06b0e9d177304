// The steps that work on ramps.
#include "exec/host_mode.h"
#include "exec/vector/families.h"
#include "exec/vector/ramp_arithmetic.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace ramp;

template <auto kOperation, typename Function = decltype(kOperation)>
class RampDriver;

template <auto kOperation, typename Result, typename... Parameters>
class RampDriver<kOperation, Result (*)(Conditions&, Parameters...)> {
 public:
  WAVETANK_HANDLER static void run(Wave& wave, const Step* step) {
    if constexpr ((std::is_same_v<Parameters, SinglePrecision> || ...))
      switch_host_mode(wave.host_mode, wave.wanted_host_mode[size_t(Precision::kSingle)]);
    if (wave.all_active() && attempt(wave, step, std::index_sequence_for<Parameters...>{})) [[likely]]
      WAVETANK_GO_TO(wave, step + step->bytes);
    WAVETANK_CONTINUE_IN(prepare_rows, wave, step);
  }

 private:
  using MaskWords = Vector<i16, kGroups>;
  static constexpr u32 kSources = (std::is_same_v<Parameters, Lines> + ...);
  static constexpr bool kHasLow = requires(Result result) { result.low; };
  static constexpr bool kHasHigh = requires(Result result) { result.high; };
  static constexpr u32 kResults = std::is_same_v<Result, Lines> + kHasLow + kHasHigh;

  static u32 source_word(const Step* step, u32 i) { return i < step->src.size() ? step->src[i] : step->control; }

  WAVETANK_HANDLER [[gnu::noinline]] static void prepare_rows(Wave& wave, const Step* step) {
    for (u32 i = 0; i < kSources; ++i) settle_row(wave, u16(source_word(step, i)));
    for (u32 i = 0; i < kResults; ++i) wave.held[step->dst + i] = Held::kAsRow;
    WAVETANK_NEXT(wave, step);
  }

  template <typename Parameter>
  [[gnu::always_inline]] static Parameter argument(const Wave& wave, const Step* step, u32 i, Conditions& conditions,
                                                   u8& held) {
    if constexpr (std::is_same_v<Parameter, GroupFlags>) {
      const Vector<u32, 2> halves = {wave.scalars[step->mask_src],
                                     wave.scalars[step->mask_src + wave.lanes / kMaxLanes]};
      const GroupFlags words = __builtin_convertvector(__builtin_bit_cast(MaskWords, halves), GroupFlags);
      conditions.zero(Quad(words ^ words >> 31));
      return words;
    } else if constexpr (std::is_same_v<Parameter, FixedShift>) {
      return {step->mask_src};
    } else if constexpr (std::is_same_v<Parameter, SinglePrecision>) {
      return {};
    } else {
      const u32 word = source_word(step, i);
      const u32 scalar = wave.scalars[word >> 16] | load<u32>(reinterpret_cast<const u8*>(&step->constant) + 4 * i);
      const Lines lines = lines_of(wave.ramps[u16(word)]);
      held &= u8(wave.held[u16(word)]);
      return {lines.first | scalar, lines.stride};
    }
  }

  [[gnu::always_inline]] static void write(Wave& wave, u32 row, Lines lines) {
    store(&wave.ramps[row].first, lines.first);
    store(&wave.ramps[row].stride, lines.stride);
    wave.held[row] = Held::kAsRamp;
    wave.may_have_stale_rows = true;
  }

  // A comparison's modifiers invert it.
  [[gnu::always_inline]] static void write_mask(Wave& wave, const Step* step, GroupFlags flags) {
    wave.set_mask(step->mask_dst,
                  __builtin_bit_cast(u64, __builtin_convertvector(flags, MaskWords)) ^ -u64{step->modifiers});
  }

  template <size_t... kPosition>
  [[gnu::always_inline]] static bool attempt(Wave& wave, const Step* step,
                                             std::index_sequence<kPosition...> /*positions*/) {
    Conditions conditions;
    u8 held = u8(Held::kAsRamp);
    const Result result = kOperation(conditions, argument<Parameters>(wave, step, kPosition, conditions, held)...);
    if (held == 0 || !conditions.hold()) [[unlikely]]
      return false;

    const u32 dst = step->dst;
    if constexpr (std::is_same_v<Result, GroupFlags>) write_mask(wave, step, result);
    if constexpr (std::is_same_v<Result, Lines>) write(wave, dst, result);
    if constexpr (std::is_same_v<Result, FirstLane>) wave.scalars[step->mask_dst] = result.value;
    if constexpr (requires { result.flags; }) write_mask(wave, step, result.flags);
    if constexpr (kHasLow) write(wave, dst, result.low);
    if constexpr (kHasHigh) write(wave, dst + 1, result.high);
    return true;
  }
};

template <auto kOperation>
constexpr std::pair<std::string_view, Handler> op(std::string_view name) {
  return {name, RampDriver<kOperation>::run};
}

// clang-format off
constexpr std::pair<std::string_view, Handler> kOperations[] = {
    op<move>("v_mov_b32"),                  op<ramp::select>("v_cndmask_b32"),
    op<add>("v_add_u32"),                   op<add3>("v_add3_u32"),
    op<sub>("v_sub_u32"),                   op<sub>("v_subrev_u32"),
    op<add_co>("v_add_co_u32"),             op<add_with_carry>("v_addc_co_u32"),    op<add_carry>("add_carry_u32"),
    op<add64>("add_u64"),                   op<extend_and_shift>("extend_and_shift"),
    op<sub_co>("v_sub_co_u32"),             op<sub_with_borrow>("v_subb_co_u32"),
    op<sub_co>("v_subrev_co_u32"),          op<sub_with_borrow>("v_subbrev_co_u32"),
    op<mul_lo>("v_mul_lo_u32"),             op<mad_lo>("mad_lo_u32"),
    op<mul24>("v_mul_u32_u24"),             op<mul24>("v_mul_i32_i24"),
    op<mad24>("v_mad_u32_u24"),             op<mad24>("v_mad_i32_i24"),
    op<mad64<u32, u64>>("v_mad_u64_u32"),   op<mad64<i32, i64>>("v_mad_i64_i32"),
    op<mad64<u32, u64>>("v_mad_nc_u64_u32"), op<mad64<i32, i64>>("v_mad_nc_i64_i32"), op<mad_lo>("v_mad_u32"),
    op<move64>("v_mov_b64"),                op<lshl_add64>("v_lshl_add_u64"),
    op<add64>("v_add_nc_u64"),              op<sub64>("v_sub_nc_u64"),
    op<shift_left>("v_lshlrev_b32"),        op<shift_left64>("v_lshlrev_b64"),
    op<shift_right<u32>>("v_lshrrev_b32"),  op<shift_right<i32>>("v_ashrrev_i32"),
    op<lshl_add>("v_lshl_add_u32"),         op<add_lshl>("v_add_lshl_u32"),
    op<bit_and>("v_and_b32"),               op<bfe>("v_bfe_u32"),
    op<bit_or>("v_or_b32"),                 op<lshl_or>("v_lshl_or_b32"),
    op<min<u32>>("v_min_u32"),              op<min<i32>>("v_min_i32"),
    op<max<u32>>("v_max_u32"),              op<max<i32>>("v_max_i32"),
    op<less<u32>>("less_u32"),              op<less<i32>>("less_i32"),
    op<less64<u32>>("less_u64"),            op<less64<i32>>("less_i64"),
    op<first_lane>("v_readfirstlane_b32"),

    op<reciprocal<lane::rough_reciprocal>>("rough_reciprocal"),
    op<reciprocal<lane::reciprocal>>("reciprocal"),
    op<of_uniform<lane::refined_reciprocal, Lines, Lines>>("refined_reciprocal"),
    op<of_uniform<lane::quotient<1>, Lines, Lines, Lines>>("rough_quotient"),
    op<of_uniform<lane::remainder<1>, Lines, Lines, Lines>>("rough_remainder"),
    op<quotient>("quotient"),               op<ramp::remainder>("remainder"),
    op<magnitude>("magnitude"),
    op<with_sign_of_both>("with_sign_of_both"),
    op<with_sign_of_and>("with_sign_of_and"),
    op<sub_product>("sub_product"),         op<element_address>("element_address"),
};
// clang-format on

// Its control is the number of registers.
WAVETANK_HANDLER void set_workitem_ids(Wave& wave, const Step* step) {
  constexpr u32 kV0 = kFirstRegisterRow / kRowBytes;
  wave.may_have_stale_rows = wave.ids_are_ramps;
  for (u32 i = 0; i < u32(step->control); ++i) {
    wave.held[kV0 + i] = wave.ids_are_ramps ? Held::kAsRamp : Held::kAsRow;
    if (wave.ids_are_ramps) {
      wave.ramps[kV0 + i] = wave.workitem_ids[i].ramp;
    } else {
      store(wave.row(kFirstRegisterRow + i * kRowBytes), wave.workitem_ids[i].values);
    }
  }
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER [[gnu::noinline]] void settle(Wave& wave, const Step* step) {
  for (const u16 row : *step->pointer<RowList>()) settle_row(wave, row);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void settle_if_partial(Wave& wave, const Step* step) {
  if (wave.all_active() || !wave.may_have_stale_rows) [[likely]]
    WAVETANK_NEXT(wave, step);
  wave.may_have_stale_rows = false;
  WAVETANK_CONTINUE_IN(settle, wave, step);
}

WAVETANK_HANDLER void hold_as_rows(Wave& wave, const Step* step) {
  for (const u16 row : *step->pointer<RowList>()) wave.held[row] = Held::kAsRow;
  WAVETANK_NEXT(wave, step);
}

bool find_ramp(Wave& wave, u32 row_index) {
  for (u32 group = 0; group < kGroups; ++group) {
    const u32* const values = wave.row(row_index * kRowBytes) + (group * kGroupLanes & (wave.lanes - 1));
    const u32 first = wave.ramps[row_index].first[group] = values[0];
    const u32 stride = wave.ramps[row_index].stride[group] = values[1] - first;
    if (!none(load<Vector<u32, kGroupLanes>>(values) ^ (lane_numbers<kGroupLanes>() * stride + first))) return false;
  }
  return true;
}

// For rows that are up to date, and may well be ramps.
WAVETANK_HANDLER void find_ramps(Wave& wave, const Step* step) {
  for (const u16 row : *step->pointer<RowList>()) wave.held[row] = find_ramp(wave, row) ? Held::kAsBoth : Held::kAsRow;
  WAVETANK_NEXT(wave, step);
}

}  // namespace

void add_ramps(HostHandlers& handlers) {
  handlers.ramp_operations.insert(std::begin(kOperations), std::end(kOperations));
  handlers.set_workitem_ids = set_workitem_ids;
  handlers.find_ramps = find_ramps;
  handlers.settle = settle;
  handlers.settle_if_partial = settle_if_partial;
  handlers.hold_as_rows = hold_as_rows;
}

WAVETANK_END_HOST
