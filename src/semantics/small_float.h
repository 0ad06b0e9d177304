// Floating-point formats of 16 bits and fewer, as data. Every value of each is exact in f32.
//
// Decoding and encoding do not depend on the host's rounding or flushing, and they vectorise.
#pragma once

#include "semantics/float_format.h"
#include "semantics/integer.h"

namespace wavetank::lane {

struct SmallFormat {
  enum class Specials : u8 {
    kIeee,          // The top exponent holds infinity and the NaNs.
    kNanAtTop,      // No infinity. The largest magnitude is NaN.
    kNanMinusZero,  // No infinity and no -0, whose code is NaN.
    kNone,          // Every code is a number.
  };

  u32 exponent_bits, fraction_bits;
  i32 bias;
  Specials specials;
  bool is_signed = true;

  constexpr u32 width() const { return is_signed + exponent_bits + fraction_bits; }
  constexpr u32 magnitude_mask() const { return (1u << (exponent_bits + fraction_bits)) - 1; }
  constexpr u32 sign_bit() const { return is_signed ? magnitude_mask() + 1 : 0; }
  // The code of the largest number. The next code is infinity or NaN, if the format has either.
  constexpr u32 largest() const {
    return magnitude_mask() - (specials == Specials::kIeee ? 1u << fraction_bits : specials == Specials::kNanAtTop);
  }
  // The bits of an f32's fraction that there is no room for.
  constexpr u32 dropped_bits() const { return 23 - fraction_bits; }

  constexpr bool operator==(const SmallFormat&) const = default;
};

// Only for `decode`, so that a conversion's two sides can be described alike.
constexpr SmallFormat kF32Format = {8, 23, 127, SmallFormat::Specials::kIeee};
constexpr SmallFormat kF16Format = {5, 10, 15, SmallFormat::Specials::kIeee};
constexpr SmallFormat kBf16Format = {8, 7, 127, SmallFormat::Specials::kIeee};
// The Open Compute Project's formats, from gfx950 and gfx12.
constexpr SmallFormat kFp8Format = {4, 3, 7, SmallFormat::Specials::kNanAtTop};
constexpr SmallFormat kBf8Format = {5, 2, 15, SmallFormat::Specials::kIeee};
constexpr SmallFormat kFp6Format = {2, 3, 1, SmallFormat::Specials::kNone};
constexpr SmallFormat kBf6Format = {3, 2, 3, SmallFormat::Specials::kNone};
constexpr SmallFormat kFp4Format = {2, 1, 1, SmallFormat::Specials::kNone};
// What gfx942 means by fp8 and bf8.
constexpr SmallFormat kFp8FnuzFormat = {4, 3, 8, SmallFormat::Specials::kNanMinusZero};
constexpr SmallFormat kBf8FnuzFormat = {5, 2, 16, SmallFormat::Specials::kNanMinusZero};
// One of gfx1250's formats for scales.
constexpr SmallFormat kE5m3Format = {5, 3, 15, SmallFormat::Specials::kNanAtTop, false};

constexpr f32 widen(Bf16 a) { return from_bits<f32>(u32{a.bits} << 16); }

// Bits above the format's width are ignored. A NaN loses its sign and payload, unless it is a bf16 or an f32.
constexpr f32 decode(SmallFormat format, u32 code) {
  if (format.exponent_bits == 8) return from_bits<f32>(code << format.dropped_bits());
  const u32 magnitude = code & format.magnitude_mask(), sign = code & format.sign_bit() ? FloatFormat<f32>::kSign : 0;
  const u32 normal = (magnitude << format.dropped_bits()) + (u32(127 - format.bias) << 23);
  const f32 denormal = f32(i32(magnitude)) * power_of_two<f32>(1 - format.bias - i32(format.fraction_bits));

  const bool infinite = format.specials == SmallFormat::Specials::kIeee && magnitude == format.largest() + 1;
  const bool nan = format.specials == SmallFormat::Specials::kNanMinusZero ? sign != 0 && magnitude == 0
                                                                           : magnitude > format.largest() && !infinite;
  const u32 number = infinite                            ? FloatFormat<f32>::kInfinity
                     : magnitude >> format.fraction_bits ? normal
                                                         : bits_of(denormal);
  return from_bits<f32>(nan ? FloatFormat<f32>::kInvalid : sign | number);
}

// An E8M0 scale is an exponent alone: from 2^-127, which is denormal in f32, to 2^127. All ones is NaN.
constexpr f32 decode_e8m0(u8 code) {
  return from_bits<f32>(code == 0xff ? FloatFormat<f32>::kInvalid : code == 0 ? 1u << 22 : u32{code} << 23);
}
constexpr u8 reciprocal_e8m0(u8 code) { return 254 - code; }

// By a power of two. Unless the result is to stay an f32, an overflow is kept finite, since it may yet saturate.
inline f32 scaled(f32 a, f32 factor, bool stays_f32) {
  const f32 product = a * factor;
  return is_nan(factor) ? factor
                        : from_bits<f32>(bits_of(product) - (is_infinite(product) && is_finite(a) && !stays_f32));
}

// A magnitude on the format's scale: its code, rounded down, and below that `dropped_bits` more.
struct Unrounded {
  u32 bits;
  bool inexact;
};

constexpr Unrounded unrounded(SmallFormat format, f32 a) {
  const i32 field = max(exponent_field(a), 1), above_denormal = field - (128 - format.bias);
  const u32 significand = magnitude_bits(a) - ((field - 1) << 23), shift = med3(-above_denormal, 0, 31);
  return {(u32(max(above_denormal, 0)) << 23) + (significand >> shift), significand >> shift << shift != significand};
}

// The code of `a`, given its rounded magnitude. A number that is too large becomes infinity if the format has it, and
// otherwise NaN. With `saturate`, or if the format has neither, it becomes the largest number.
constexpr u32 finish_code(SmallFormat format, f32 a, u32 magnitude, bool saturate) {
  using enum SmallFormat::Specials;
  const bool nan = magnitude_bits(a) > i32(FloatFormat<f32>::kInfinity), too_large = magnitude > format.largest();
  const u32 sign = i32(bits_of(a)) < 0 ? format.sign_bit() : 0, clamped = sign | min(magnitude, format.largest());
  if (format.specials == kNone) return clamped;
  if (format.specials == kNanMinusZero)
    return nan || (too_large && !saturate) ? format.sign_bit() : magnitude == 0 ? 0 : clamped;

  const u32 beyond = format.largest() + 1, quiet = format.specials == kIeee ? 1u << (format.fraction_bits - 1) : 0;
  const u32 payload = bits_of(a) >> format.dropped_bits() & ((1u << format.fraction_bits) - 1);
  if (nan) return beyond | quiet | (format.width() == 16 ? sign | payload : format.sign_bit());
  return is_infinite(a) || (too_large && !saturate) ? sign | beyond : clamped;
}

// Rounds to nearest, and a tie to the even code.
constexpr u32 encode(SmallFormat format, f32 a, bool saturate = false) {
  const Unrounded exact = unrounded(format, a);
  const u32 dropped = format.dropped_bits(), below_half = (1u << (dropped - 1)) - 1;
  return finish_code(format, a, ((exact.bits | exact.inexact) + below_half + (exact.bits >> dropped & 1)) >> dropped,
                     saturate);
}

// Adds the top bits of `random` to those that are dropped, and rounds towards zero.
constexpr u32 encode_stochastic(SmallFormat format, f32 a, u32 random, bool saturate = false) {
  const u32 dropped = format.dropped_bits();
  return finish_code(format, a, (unrounded(format, a).bits + (random >> (32 - dropped))) >> dropped, saturate);
}

constexpr Bf16 round_to_bf16(f32 a, bool saturate = false) { return {u16(encode(kBf16Format, a, saturate))}; }

}  // namespace wavetank::lane
