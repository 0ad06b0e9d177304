// The GPU has no division instruction. Compilers emit eleven in its place:
//
//   div_scale (twice)  brings both operands into a range where nothing below overflows or loses bits
//   rcp, fma, mul      refine a reciprocal and then the quotient
//   div_fmas           takes the last step, and undoes the scaling within the same rounding
//   div_fixup          puts in the sign, and the results for zeros, infinities and NaNs
//
// Together they give the correctly rounded quotient.
#pragma once

#include "semantics/floating.h"

namespace wavetank::lane {

template <Floating F>
constexpr int kDivisionScale = sizeof(F) == 4 ? 64 : 128;

template <Floating F>
F divide(F numerator, F denominator) {
  return numerator / denominator;
}

// `value` is one of the other two. The flag is set if they are scaled differently, which scales the quotient.
template <Floating F>
Flagged<F> div_scale(F value, F denominator, F numerator) {
  using Format = FloatFormat<F>;
  constexpr int kFarApart = sizeof(F) == 4 ? 96 : 768;
  const auto below = exponent_field(denominator), above = exponent_field(numerator);
  const bool huge_quotient = above - below >= kFarApart, tiny_quotient = below - above >= kFarApart;
  const bool huge_denominator = below >= 2 * Format::kBias - 1;
  const bool tiny_operand = below == 0 || above <= Format::kFractionBits + 1;
  const bool is_denominator = bits_of(value) == bits_of(denominator);

  constexpr F kUp = power_of_two<F>(kDivisionScale<F>), kDown = 1 / kUp;
  F factor = huge_denominator ? kDown : tiny_operand ? kUp : 1;
  if (huge_quotient) factor = is_denominator ? kUp : 1;
  if (tiny_quotient && huge_denominator) factor = is_denominator ? kDown : 1;
  if (tiny_quotient && !huge_denominator) factor = is_denominator ? 1 : kUp;
  const F scaled = denominator == 0 || numerator == 0 ? from_bits<F>(Format::kInvalid) : value * factor;
  return {scaled, huge_quotient || tiny_quotient};
}

template <Floating F>
constexpr bool is_denormal(F x) {
  // In integers, because a comparison with zero would flush it.
  return BitsOf<F>(magnitude_bits(x) - 1) < (BitsOf<F>{1} << FloatFormat<F>::kFractionBits) - 1;
}

// Holds the whole product of two F, far from its own denormals.
template <Floating F>
using Wider = std::conditional_t<sizeof(F) == 4, f64, __float128>;

// Keeps a denormal even while the host flushes them.
template <Floating F>
Wider<F> widened(F x) {
  using Format = FloatFormat<F>;
  if (!is_denormal(x)) return x;
  const Wider<F> size =
      Wider<F>(magnitude_bits(x)) * power_of_two<F>(1 - Format::kBias) * power_of_two<F>(-Format::kFractionBits);
  return bits_of(x) & Format::kSign ? -size : size;
}

// Whether a scaled quotient was too large or too small shows in the estimate, `c`. Denormal sources are kept whatever
// the mode.
template <Floating F>
F div_fmas(Mode mode, F a, F b, F c, bool scaled) {
  constexpr F kUp = power_of_two<F>(kDivisionScale<F>);
  const F factor = !scaled ? 1 : exponent_field(c) > FloatFormat<F>::kBias ? kUp : 1 / kUp;
  // Scaling is exact unless it reaches the denormals, or the sum has overflowed before it.
  const F sum = fma(a, b, c), result = scaled ? sum * factor : sum;
  const bool rounded_once = !scaled || (exponent_field(result) > 1 && !is_infinite(result));
  if (rounded_once && !is_denormal(a) && !is_denormal(b) && !is_denormal(c)) return result;
  // The host's flushing does not reach __float128.
  const F narrowed = F(sum_rounded_to_odd(widened(a) * widened(b), widened(c)) * factor);
  return mode.keeps_denormal_results(FloatFormat<F>::kPrecision) ? narrowed : flushed(narrowed);
}

template <Floating F>
F div_fixup(F quotient, F denominator, F numerator) {
  using Format = FloatFormat<F>;
  const bool is_zero = numerator == 0 || is_infinite(denominator);
  const bool is_infinity = denominator == 0 || is_infinite(numerator);
  const bool underflows =
      sizeof(F) > 2 && exponent_field(denominator) - exponent_field(numerator) > Format::kBias + Format::kFractionBits;

  BitsOf<F> bits = is_finite(quotient) ? magnitude_bits(quotient) : Format::kInfinity;
  if (is_zero || underflows) bits = 0;
  if (is_infinity) bits = Format::kInfinity;
  bits |= (bits_of(denominator) ^ bits_of(numerator)) & Format::kSign;
  if (is_zero && is_infinity) bits = Format::kInvalid;
  return is_nan(numerator) ? quieted(numerator) : is_nan(denominator) ? quieted(denominator) : from_bits<F>(bits);
}

}  // namespace wavetank::lane
