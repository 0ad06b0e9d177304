// The element formats of buffer_*_format and tbuffer instructions, as gfx9 numbers them.
#pragma once

#include <array>

#include "base/bits.h"
#include "semantics/conversion.h"

namespace wavetank::lane {

// The widths of each data format's components, from the lowest bit up.
constexpr std::array<std::array<u8, 4>, 16> kComponentBits = {{{},
                                                               {8},
                                                               {16},
                                                               {8, 8},
                                                               {32},
                                                               {16, 16},
                                                               {11, 11, 10},
                                                               {10, 11, 11},
                                                               {2, 10, 10, 10},
                                                               {10, 10, 10, 2},
                                                               {8, 8, 8, 8},
                                                               {32, 32},
                                                               {16, 16, 16, 16},
                                                               {32, 32, 32},
                                                               {32, 32, 32, 32},
                                                               {}}};

enum class NumberFormat : u8 { kUnorm, kSnorm, kUscaled, kSscaled, kUint, kSint, kReserved, kFloat };

constexpr bool is_integer(NumberFormat format) {
  return format == NumberFormat::kUint || format == NumberFormat::kSint;
}
constexpr bool is_signed(NumberFormat format) { return u8(format) % 2 == 1; }
constexpr bool is_normalised(NumberFormat format) { return format <= NumberFormat::kSnorm; }

// From memory to an integer's bits or an f32's. The floats of 10 and 11 bits are f16 without a sign and its low bits.
inline u32 decode_component(NumberFormat format, u32 width, u32 bits) {
  if (format == NumberFormat::kFloat)
    return width == 32 ? bits : bits_of(f32(from_bits<f16>(width == 16 ? bits : bits << (15 - width))));
  const i64 value = is_signed(format) ? sign_extend(bits, width) : bits;
  if (is_integer(format)) return u32(value);
  return bits_of(
      f32(is_normalised(format) ? max(f64(value) / f64(low_bits(width - is_signed(format))), -1.0) : f64(value)));
}

inline u32 encode_component(NumberFormat format, u32 width, u32 bits) {
  const f32 number = from_bits<f32>(bits);
  if (format == NumberFormat::kFloat) {
    if (width >= 16) return width == 32 ? bits : bits_of(f16(number));
    return number < 0 ? 0 : magnitude_bits(truncate_to_f16(number)) >> (15 - width);
  }
  const i64 largest = i64(low_bits(width - is_signed(format)));
  const i64 smallest = !is_signed(format) ? 0 : is_normalised(format) ? -largest : -largest - 1;
  const i64 whole = is_signed(format) ? i64{i32(bits)} : i64{bits};
  const i64 value =
      is_integer(format) ? whole : to_integer<i64>(rndne(f64(number) * f64(is_normalised(format) ? largest : 1)));
  return u32(med3(value, smallest, largest) & low_bits(width));
}

}  // namespace wavetank::lane
