// The element formats of buffer_*_format and tbuffer instructions.
#pragma once

#include <array>
#include <optional>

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

struct ElementFormat {
  u8 data;  // An index into kComponentBits. Zero is the invalid format, which has no components.
  NumberFormat number;
};

// From gfx10, one number counts through the pairs of formats that exist. These give, for each data format, a bit for
// each number format that it has.
using UnifiedFormats = std::array<u8, 15>;
constexpr UnifiedFormats kGfx10Formats = {1,    0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf,
                                          0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0};
constexpr UnifiedFormats kGfx11Formats = {1,    0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80,
                                          0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0};

constexpr std::optional<ElementFormat> unified_format(const UnifiedFormats& formats, u32 code) {
  for (size_t data = 0; data < formats.size(); ++data)
    for (u8 number = 0; number < 8; ++number)
      if ((formats[data] >> number & 1) != 0 && code-- == 0) return ElementFormat{u8(data), NumberFormat(number)};
  return std::nullopt;
}

// Before gfx10 the two are side by side.
constexpr std::optional<ElementFormat> split_format(u32 code) {
  const ElementFormat format{u8(code & 15), NumberFormat(code >> 4)};
  const u8 width = kComponentBits[format.data][0];
  const bool reserved =
      format.number == NumberFormat::kReserved || (format.number == NumberFormat::kFloat && width < 10);
  return width != 0 && reserved ? std::nullopt : std::optional(format);
}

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

// gfx11 and gfx12 truncate to f16, store scaled numbers as normalised ones, and round a half in two bits away from
// zero.
inline u32 encode_component_from_gfx11(NumberFormat format, u32 width, u32 bits) {
  const f32 number = from_bits<f32>(bits);
  if (format == NumberFormat::kFloat && width == 16) return bits_of(truncate_to_f16(number));
  if (format == NumberFormat::kUscaled) format = NumberFormat::kUnorm;
  if (format == NumberFormat::kSscaled) format = NumberFormat::kSnorm;
  if (format == NumberFormat::kSnorm && width == 2) bits = bits_of(__builtin_roundf(number));
  return encode_component(format, width, bits);
}

}  // namespace wavetank::lane
