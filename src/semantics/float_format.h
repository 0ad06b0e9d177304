#pragma once

#include "semantics/lane_types.h"

namespace wavetank::lane {

template <Floating F>
struct FloatFormat {
  using Bits = BitsOf<F>;
  // The type that the host computes in. Rounding twice does no harm to a sum, product, quotient or root of f16.
  using Host = std::conditional_t<sizeof(F) == 8, f64, f32>;

  static constexpr int kFractionBits = sizeof(F) == 8 ? 52 : sizeof(F) == 4 ? 23 : 10;
  static constexpr int kBias = sizeof(F) == 8 ? 1023 : sizeof(F) == 4 ? 127 : 15;
  static constexpr Bits kSign = Bits{1} << (sizeof(F) * 8 - 1);
  static constexpr Bits kInfinity = Bits{2 * kBias + 1} << kFractionBits;
  static constexpr Bits kQuiet = Bits{1} << (kFractionBits - 1);
  static constexpr Bits kInvalid = kSign | kInfinity | kQuiet;  // The NaN that an invalid operation gives.
  static constexpr Precision kPrecision = sizeof(F) == 4 ? Precision::kSingle : Precision::kDouble;
};

// Signed, because hosts compare vectors of signed integers faster.
template <Floating F>
using MagnitudeOf = std::make_signed_t<BitsOf<F>>;

template <Floating F>
constexpr MagnitudeOf<F> magnitude_bits(F x) {
  return bits_of(x) & ~FloatFormat<F>::kSign;
}

// As encoded: zero for denormals.
template <Floating F>
constexpr MagnitudeOf<F> exponent_field(F x) {
  return magnitude_bits(x) >> FloatFormat<F>::kFractionBits;
}

template <Floating F>
constexpr bool is_nan(F x) {
  return __builtin_isnan(x);
}

template <Floating F>
constexpr bool is_finite(F x) {
  return magnitude_bits(x) < MagnitudeOf<F>(FloatFormat<F>::kInfinity);
}

template <Floating F>
constexpr bool is_infinite(F x) {
  return magnitude_bits(x) == MagnitudeOf<F>(FloatFormat<F>::kInfinity);
}

template <Floating F>
constexpr bool is_signalling(F x) {
  return is_nan(x) && (bits_of(x) & FloatFormat<F>::kQuiet) == 0;
}

template <Floating F>
constexpr F quieted(F nan) {
  return from_bits<F>(bits_of(nan) | FloatFormat<F>::kQuiet);
}

template <Floating F>
constexpr F absolute(F x) {
  return from_bits<F>(magnitude_bits(x));
}

template <Floating F>
constexpr F flushed(F x) {
  return from_bits<F>(exponent_field(x) == 0 ? bits_of(x) & FloatFormat<F>::kSign : bits_of(x));
}

// For an exponent of a normal number.
template <Floating F>
constexpr F power_of_two(MagnitudeOf<F> exponent) {
  return from_bits<F>(BitsOf<F>(exponent + FloatFormat<F>::kBias) << FloatFormat<F>::kFractionBits);
}

template <Floating F>
constexpr auto to_host(F x) {
  return typename FloatFormat<F>::Host(x);
}

// Passes a value through the host's arithmetic, which quiets a NaN and flushes a denormal if the mode says so.
template <Floating F>
F canonical(F x) {
  return F(__builtin_elementwise_canonicalize(to_host(x)));
}

// Hosts have no vector instruction for this. Keeping a sticky bit on the way through f32 avoids rounding twice.
inline f16 round_to_f16(f64 x) {
  constexpr u64 kLost = (u64{1} << 29) - 1;
  const u64 bits = bits_of(x);
  return f16(f32(from_bits<f64>((bits | ((bits & kLost) + kLost)) & ~kLost)));
}

// For f64 and __float128. An inexact sum is made odd, so that narrowing it gives what narrowing the exact sum would.
template <typename Wide>
Wide sum_rounded_to_odd(Wide a, Wide b) {
  using Bits = std::conditional_t<sizeof(Wide) == 8, u64, unsigned __int128>;
  const Wide sum = a + b, from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
  const Bits truncated = std::bit_cast<Bits>(sum) - ((error < 0) != (sum < 0));
  return error < 0 || error > 0 ? std::bit_cast<Wide>(truncated | 1) : sum;
}

// The host's flushing does not reach f16, so reading and writing a register does it instead.
template <typename T>
constexpr T read_register(u64 bits, Mode mode) {
  const T value = from_bits<T>(bits);
  if constexpr (std::is_same_v<T, f16>) return mode.keeps_denormal_inputs(Precision::kDouble) ? value : flushed(value);
  return value;
}

template <typename T>
constexpr BitsOf<T> register_bits(T value, Mode mode) {
  if constexpr (std::is_same_v<T, f16>)
    return bits_of(mode.keeps_denormal_results(Precision::kDouble) ? value : flushed(value));
  return bits_of(value);
}

}  // namespace wavetank::lane
