#include "number_type.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "base/bits.h"

namespace wavetank::test {

NumberType NumberType::named(std::string_view name) {
  constexpr NumberType kTypes[] = {{"f64", 64, 52, 1023},
                                   {"f32", 32, 23, 127},
                                   {"xf32", 32, 23, 127},
                                   {"f16", 16, 10, 15},
                                   {"bf16", 16, 7, 127},
                                   {"fp8", 8, 3, 7},
                                   {"bf8", 8, 2, 15},
                                   {"fp8fnuz", 8, 3, 8},
                                   {"bf8fnuz", 8, 2, 16},
                                   {"fp6", 6, 3, 1},
                                   {"bf6", 6, 2, 3},
                                   {"f4", 4, 1, 1},
                                   {"i32", 32},
                                   {"i8", 8},
                                   {"u8", 8, 0, 0, false},
                                   {"i4", 4},
                                   {"u4", 4, 0, 0, false},
                                   {"e5m3", 8, 3, 15, false}};
  for (const NumberType& type : kTypes)
    if (type.name == name) return type;
  throw std::logic_error("no type is called " + std::string(name));
}

f64 NumberType::ulp(f64 value) const {
  return std::ldexp(1, std::max(value == 0 ? -bias : std::ilogb(value), 1 - bias) - int(fraction_bits));
}

u64 NumberType::encode(f64 value) const {
  if (is_integer()) return u64(i64(value)) & low_bits(width);
  if (value == 0) return 0;
  // The leading one of a normal number carries into the exponent.
  const u64 below = std::max(std::ilogb(value) + bias - 1, 0);
  return u64{value < 0} << (width - 1) | ((below << fraction_bits) + u64(std::abs(value) / ulp(value)));
}

f64 NumberType::decode(u64 bits) const {
  if (is_integer()) return f64(is_signed ? sign_extend(bits, width) : i64(bits));
  const int exponent = int(bit_field(bits, fraction_bits, width - is_signed - fraction_bits));
  const u64 significand = bit_field(bits, 0, fraction_bits) | u64{exponent != 0} << fraction_bits;
  const f64 size = std::ldexp(f64(significand), std::max(exponent, 1) - bias - int(fraction_bits));
  return is_signed && bits >> (width - 1) != 0 ? -size : size;
}

}  // namespace wavetank::test
