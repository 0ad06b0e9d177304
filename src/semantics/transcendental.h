// Operations that hardware approximates, to about one unit in the last place (for f64, much more loosely). Its tables
// are not public, so these give the nearest value instead, which lies inside every such bound.
//
// The series are written out, rather than taken from the C library, so that they vectorise and give the same bits on
// every host. They run in f64, and are cut off near 2^-34.
#pragma once

#include <array>
#include <numbers>

#include "semantics/floating.h"

namespace wavetank::lane {

// The f32 forms have no denormals, whatever the mode.
template <Floating F>
F flushed_if_f32(F x) {
  return sizeof(F) == 4 ? flushed(x) : x;
}

template <Floating F>
F rcp(F a) {
  return flushed_if_f32(F(1 / to_host(flushed_if_f32(a))));
}
template <Floating F>
F sqrt(F a) {
  return F(__builtin_elementwise_sqrt(to_host(flushed_if_f32(a))));
}
template <Floating F>
F rsq(F a) {
  if constexpr (sizeof(F) == 2) {
    return F(1 / __builtin_sqrtf(a));
  } else {
    return F(1 / __builtin_sqrt(flushed_if_f32(a)));
  }
}

// The sum of coefficient(k) * x^k for k below kTerms.
template <int kTerms, auto kCoefficient>
f64 power_series(f64 x) {
  constexpr auto kTable = [] {
    std::array<f64, kTerms> table{};
    for (int k = 0; k < kTerms; ++k) table[k] = kCoefficient(k);
    return table;
  }();
  f64 sum = kTable[kTerms - 1];
#pragma unroll
  for (int k = kTerms - 2; k >= 0; --k) sum = sum * x + kTable[k];
  return sum;
}

constexpr f64 power_over_factorial(f64 base, int n) {
  return n == 0 ? 1 : power_over_factorial(base, n - 1) * base / n;
}
constexpr f64 exp2_coefficient(int k) { return power_over_factorial(std::numbers::ln2, k); }
constexpr f64 log2_coefficient(int k) { return 2 / std::numbers::ln2 / (2 * k + 1); }
constexpr f64 sine_coefficient(int k) {
  return (k % 2 ? -1 : 1) * power_over_factorial(2 * std::numbers::pi, 2 * k + 1);
}

template <Floating F>
F exp2(F a) {
  const f32 x = is_nan(a) ? 0 : med3<f32>(a, -200, 200), whole = rndne(x);
  const f32 power = f32(power_series<10, exp2_coefficient>(x - whole) * power_of_two<f64>(i32(whole)));
  return is_nan(a) ? quieted(a) : F(flushed(power));
}

template <Floating F>
F log2(F a) {
  const f32 x = flushed(f32(a));
  // Splits x so that the mantissa lies within a factor of the square root of 2 from 1.
  const i32 exponent = i32(bits_of(x) - bits_of(std::numbers::sqrt2_v<f32> / 2)) >> 23;
  const f64 mantissa = from_bits<f32>(bits_of(x) - (u32(exponent) << 23));
  const f64 s = (mantissa - 1) / (mantissa + 1);
  const f32 logarithm = f32(exponent + s * power_series<7, log2_coefficient>(s * s));
  constexpr f32 kInvalid = from_bits<f32>(FloatFormat<f32>::kInvalid);
  return F(x == 0 ? -__builtin_inff() : x < 0 ? kInvalid : is_finite(x) ? logarithm : x + x);
}

// For up to a quarter of a turn either way.
inline f32 sine_of_turns(f64 turns) { return f32(turns * power_series<8, sine_coefficient>(turns * turns)); }

// Angles are in turns, so reducing them is exact.
template <Floating F>
F sin(F a) {
  const f32 x = a, turns = x == 0 ? x : x - rndne(x);
  return F(sine_of_turns(turns > 0.25f ? 0.5f - turns : turns < -0.25f ? -0.5f - turns : turns));
}
template <Floating F>
F cos(F a) {
  const f32 x = a;
  return F(sine_of_turns(0.25 - absolute(x - rndne(x))));
}

// gfx8 takes an angle of more than 256 turns as zero.
template <f32 (*kOfAngle)(f32)>
f32 within_256_turns(f32 a) {
  return kOfAngle(absolute(a) > 256 && is_finite(a) ? 0 : a);
}

constexpr f64 exp2_minus_one_coefficient(int k) { return exp2_coefficient(k + 1); }

// Works from e^2x - 1, which loses nothing near zero.
template <Floating F>
F tanh(F a) {
  const f64 x = is_nan(a) ? 0 : min<f32>(absolute(f32(a)), 20) * (2 * std::numbers::log2e), whole = rndne(x);
  const f64 power = power_of_two<f64>(i32(whole));
  const f64 growth = power * (x - whole) * power_series<10, exp2_minus_one_coefficient>(x - whole) + (power - 1);
  return is_nan(a) ? quieted(a) : F(__builtin_copysignf(f32(growth / (growth + 2)), a));
}

// Exact. The 53 bits of 2/pi that start `segment` places into the part that matters for reducing `a` as an angle.
inline f64 trig_preop(f64 a, u32 segment) {
  static constexpr std::array<u64, 19> kTwoOverPi = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x5603304600000000};
  constexpr i32 kLastStart = 35 * 32 - 1;
  if (is_nan(a)) return quieted(a);
  const i32 exponent = exponent_field(a), start = i32(segment & 31) * 53 + max(exponent - 1077, 0);
  if (start > kLastStart) return 0;
  const u64 window = shift_left(kTwoOverPi[start / 64], start) | shift_right(kTwoOverPi[start / 64 + 1] >> 1, ~start);
  // For the largest angles the result is scaled up, or it would be denormal.
  return ldexp_f64(f64(i64(window >> 11)), -53 - start + (exponent >= 1968 ? 128 : 0));
}

}  // namespace wavetank::lane
