// bf16 arithmetic. It rounds to nearest and keeps denormals whatever the wave's mode, and so must the host.
#pragma once

#include "semantics/modifiers.h"
#include "semantics/small_float.h"

namespace wavetank::lane {

// For a value that has no more bits than a bf16.
constexpr Bf16 top_half(f32 a) { return {u16(bits_of(a) >> 16)}; }

// `rounding` is as in Mode.
inline Bf16 round_to_bf16(f64 a, u32 rounding, bool saturate) {
  const i64 last_place = max<i64>(exponent_field(a) - FloatFormat<f64>::kBias, -126) - kBf16Format.fraction_bits;
  const f64 units = a * power_of_two<f64>(-last_place);
  const bool inwards = rounding == 3 || rounding == (a < 0 ? 1 : 2);
  const f64 whole = rounding == 0 ? rndne(units) : inwards == (a < 0) ? ceil(units) : floor(units);
  const f32 rounded = f32(whole * power_of_two<f64>(last_place));
  return {u16(top_half(rounded).bits - ((saturate || inwards) && is_infinite(rounded) && is_finite(a)))};
}

inline Bf16 add_bf16(Mode mode, Bf16 a, Bf16 b) { return round_to_bf16(f64(widen(a)) + widen(b), 0, mode.saturates()); }
inline Bf16 mul_bf16(Mode mode, Bf16 a, Bf16 b) { return round_to_bf16(f64(widen(a)) * widen(b), 0, mode.saturates()); }
inline Bf16 fma_bf16(Mode mode, Bf16 a, Bf16 b, Bf16 c) {
  return round_to_bf16(sum_rounded_to_odd(f64(widen(a)) * widen(b), f64(widen(c))), 0, mode.saturates());
}

// The one operation that follows the wave's rounding, which is that of f16.
inline Bf16 fma_to_bf16(Mode mode, f32 a, f32 b, f32 c) {
  const u32 rounding = mode.rounding(Precision::kDouble);
  const f64 product = f64(a) * b, sum = sum_rounded_to_odd(product, f64(c));
  // Rounding down, terms that cancel give -0.
  const f64 zero = from_bits<f64>((bits_of(product) | bits_of(f64(c))) & FloatFormat<f64>::kSign);
  return round_to_bf16(sum == 0 && rounding == 2 ? zero : sum, rounding, mode.saturates());
}

inline Bf16 min_bf16(Mode mode, Bf16 a, Bf16 b) { return top_half(fmin(mode, widen(a), widen(b))); }
inline Bf16 max_bf16(Mode mode, Bf16 a, Bf16 b) { return top_half(fmax(mode, widen(a), widen(b))); }
inline Bf16 clamp_bf16(Mode mode, Bf16 a) { return top_half(clamp(mode, widen(a))); }

template <f32 (*kOfSingle)(f32)>
Bf16 through_f32(Bf16 a) {
  return round_to_bf16(kOfSingle(widen(a)));
}

inline Bf16Pair pack_bf16(Mode mode, f32 low, f32 high) {
  return {pack(round_to_bf16(low, mode.saturates()).bits, round_to_bf16(high, mode.saturates()).bits)};
}

}  // namespace wavetank::lane
