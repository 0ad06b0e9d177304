#pragma once

#include <string_view>

#include "base/types.h"

namespace wavetank::test {

// A type of element, from the formats' definitions. It knows finite numbers only.
struct NumberType {
  std::string_view name;
  u32 width;
  u32 fraction_bits = 0;  // Zero for integers.
  int bias = 0;
  bool is_signed = true;

  // As in mnemonics, or "fp8fnuz", "bf8fnuz", "u8", "u4" and "e5m3".
  static NumberType named(std::string_view name);

  bool is_integer() const { return fraction_bits == 0; }
  // Rounds towards zero.
  u64 encode(f64 value) const;
  f64 decode(u64 bits) const;
  // The distance between its numbers around `value`.
  f64 ulp(f64 value) const;
};

}  // namespace wavetank::test
