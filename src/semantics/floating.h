// Floating-point operations whose results are exactly defined.
#pragma once

#include "semantics/bitwise.h"
#include "semantics/float_format.h"
#include "semantics/integer.h"

namespace wavetank::lane {

// clang-format off
template <Floating F> F fadd(F a, F b) { return F(to_host(a) + to_host(b)); }
template <Floating F> F fsub(F a, F b) { return F(to_host(a) - to_host(b)); }
template <Floating F> F fmul(F a, F b) { return F(to_host(a) * to_host(b)); }
template <Floating F> F floor(F a) { return F(__builtin_elementwise_floor(to_host(a))); }
template <Floating F> F ceil(F a) { return F(__builtin_elementwise_ceil(to_host(a))); }
template <Floating F> F trunc(F a) { return F(__builtin_elementwise_trunc(to_host(a))); }
template <Floating F> F rndne(F a) { return F(__builtin_elementwise_roundeven(to_host(a))); }
// clang-format on

template <Floating F>
F fma(F a, F b, F c) {
  if constexpr (sizeof(F) == 2) {
    return round_to_f16(f64(f32(a) * f32(b)) + f32(c));
  } else {
    return __builtin_elementwise_fma(a, b, c);
  }
}

// Rounds the product, and has no denormals whatever the mode.
template <Floating F>
F unfused_mad(F a, F b, F c) {
  return flushed(fadd(flushed(fmul(flushed(a), flushed(b))), flushed(c)));
}

// Zero times anything, even infinity or NaN, is zero.
inline f32 mul_legacy(f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; }
inline f32 mad_legacy(f32 a, f32 b, f32 c) { return flushed(flushed(mul_legacy(flushed(a), flushed(b))) + flushed(c)); }
// Unlike the plain fused form, this has no denormals whatever the mode.
inline f32 fma_legacy(f32 a, f32 b, f32 c) {
  const bool zero = exponent_field(a) == 0 || exponent_field(b) == 0;
  return flushed(fma(zero ? 0 : a, zero ? 0 : b, flushed(c)));
}
// The product of Direct3D's `lit`: the lowest number unless `b` is above that and `c` is positive.
inline f32 mul_for_lighting(f32 a, f32 b, f32 c) {
  constexpr f32 kLowest = std::numeric_limits<f32>::lowest();
  return b > kLowest && c > 0 ? mul_legacy(a, b) : kLowest;
}

// A NaN loses to a number, unless it is signalling and the wave is in IEEE mode.
template <Floating F>
F unless_nan(Mode mode, F a, F b, F of_numbers) {
  const F number = is_nan(b) ? a : is_nan(a) ? b : of_numbers;
  return canonical(!mode.ieee() ? number : is_signalling(a) ? a : is_signalling(b) ? b : number);
}
// Combining the bits of equal values puts -0 below +0.
template <Floating F>
F lesser(F a, F b) {
  return from_bits<F>(bits_of(a < b ? a : b) | bits_of(b < a ? b : a));
}
template <Floating F>
F greater(F a, F b) {
  return from_bits<F>(bits_of(a > b ? a : b) & bits_of(b > a ? b : a));
}
template <Floating F>
F fmin(Mode mode, F a, F b) {
  return unless_nan(mode, a, b, lesser(a, b));
}
template <Floating F>
F fmax(Mode mode, F a, F b) {
  return unless_nan(mode, a, b, greater(a, b));
}
// In these a NaN always wins.
template <Floating F>
F minimum(Mode /*mode*/, F a, F b) {
  return canonical(is_nan(a) ? a : is_nan(b) ? b : lesser(a, b));
}
template <Floating F>
F maximum(Mode /*mode*/, F a, F b) {
  return canonical(is_nan(a) ? a : is_nan(b) ? b : greater(a, b));
}
template <Floating F, F (*kFirst)(Mode, F, F), F (*kSecond)(Mode, F, F) = kFirst>
F chained(Mode mode, F a, F b, F c) {
  return kSecond(mode, kFirst(mode, a, b), c);
}
template <Floating F>
F fmed3(Mode mode, F a, F b, F c) {
  // Leaves out the first source that equals the largest, which decides between -0 and +0.
  const bool without_a = a >= b && a >= c, without_c = !without_a && b < c;
  const F median = fmax(mode, without_a ? b : a, without_c ? b : c);
  return is_nan(a) || is_nan(b) || is_nan(c) ? chained<F, fmin>(mode, a, b, c) : median;
}

// Stays below 1 even when the difference would round up to it.
template <Floating F>
F fract(F a) {
  const F below_one = from_bits<F>(bits_of(F(1)) - 1), fraction = fsub(a, floor(a));
  return fraction > below_one ? below_one : fraction;
}

inline f16 ldexp_f16(f16 a, i16 exponent) { return f16(f32(a) * power_of_two<f32>(med3<i32>(exponent, -60, 60))); }
inline f32 ldexp_f32(f32 a, i32 exponent) { return f32(a * power_of_two<f64>(med3(exponent, -400, 400))); }
// No one factor spans the range. The first two leave room below them, so that only the last product rounds.
inline f64 ldexp_f64(f64 a, i32 exponent) {
  i32 rest = exponent;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const i32 part = rest > 1023 ? 1023 : rest < -1022 ? -1022 + 53 : 0;
    // Multiplying by one could flush a denormal.
    a = part == 0 ? a : a * power_of_two<f64>(part);
    rest -= part;
  }
  return a * power_of_two<f64>(med3(rest, -1022, 1023));
}

template <Floating F>
constexpr int kNormalisingShift = FloatFormat<F>::kFractionBits + 1;

// Makes a denormal normal, or zero if the mode flushes it.
template <Floating F>
F normalised(F a) {
  return fmul(a, exponent_field(a) == 0 ? power_of_two<F>(kNormalisingShift<F>) : F(1));
}
template <Floating F>
F frexp_mant(F a) {
  const F normal = normalised(a);
  const F mantissa = from_bits<F>((bits_of(normal) & ~FloatFormat<F>::kInfinity) | bits_of(F(0.5)));
  return is_finite(a) && normal != 0 ? mantissa : normal;
}
template <Floating F, typename Exponent>
Exponent frexp_exp(F a) {
  const F normal = normalised(a);
  const int bias = FloatFormat<F>::kBias - 1 + (exponent_field(a) == 0 ? kNormalisingShift<F> : 0);
  return is_finite(a) && normal != 0 ? Exponent(exponent_field(normal) - bias) : 0;
}

// clang-format off
template <Floating F> bool less_or_equal(F a, F b) { return a <= b; }
template <Floating F> bool less_or_greater(F a, F b) { return a < b || a > b; }
template <Floating F> bool ordered(F a, F b) { return !is_nan(a) && !is_nan(b); }
// clang-format on

// The bits of `classes`: signalling NaN, quiet NaN, then from minus infinity up through normal, denormal and zero to
// plus infinity.
template <Floating F>
bool has_class(F a, u32 classes) {
  const u32 rank = is_infinite(a) ? 3 : exponent_field(a) != 0 ? 2 : magnitude_bits(a) != 0 ? 1 : 0;
  const bool negative = bits_of(a) & FloatFormat<F>::kSign;
  return classes >> (is_nan(a) ? !is_signalling(a) : negative ? 5 - rank : 6 + rank) & 1;
}

// A denormal is classed as one whatever the mode, so this must not be read as an f16, which would flush it.
inline bool has_class_f16(F16Pair a, u32 classes) { return has_class(from_bits<f16>(a.bits), classes); }

// These find where a direction meets the cube around the origin: on which face, and where on it.
inline f32 by_major_axis(f32 x, f32 y, f32 z, f32 if_x, f32 if_y, f32 if_z) {
  return absolute(z) >= absolute(x) && absolute(z) >= absolute(y) ? if_z : absolute(y) >= absolute(x) ? if_y : if_x;
}
inline f32 cube_face(f32 x, f32 y, f32 z) {
  return by_major_axis(x, y, z, x < 0 ? 1 : 0, y < 0 ? 3 : 2, z < 0 ? 5 : 4);
}
inline f32 cube_s(f32 x, f32 y, f32 z) { return by_major_axis(x, y, z, x < 0 ? z : -z, x, z < 0 ? -x : x); }
inline f32 cube_t(f32 x, f32 y, f32 z) { return by_major_axis(x, y, z, -y, y < 0 ? -z : z, -y); }
inline f32 cube_twice_major(f32 x, f32 y, f32 z) { return 2 * by_major_axis(x, y, z, x, y, z); }

}  // namespace wavetank::lane
