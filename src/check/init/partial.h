// Numbers of which only some bits are known. Each operation gives every bit that the known ones settle, or nearly so.
#pragma once

#include <bit>

#include "base/bits.h"

namespace wavetank {

struct Partial {
  constexpr Partial(u64 bits = 0, u64 unknown_bits = 0) : value(bits & ~unknown_bits), unknown(unknown_bits) {}

  constexpr u64 most() const { return value | unknown; }

  u64 value;  // Zero where it is unknown, so this is the least that it may be.
  u64 unknown;
};

constexpr Partial kUnknown{0, ~u64{0}};

constexpr Partial operator~(Partial a) { return {~a.value, a.unknown}; }
constexpr Partial operator^(Partial a, Partial b) { return {a.value ^ b.value, a.unknown | b.unknown}; }
constexpr Partial operator&(Partial a, Partial b) {
  return {a.value & b.value, (a.unknown | b.unknown) & a.most() & b.most()};
}
constexpr Partial operator|(Partial a, Partial b) { return ~(~a & ~b); }

// A carry is unknown where the least and the greatest sums differ.
constexpr Partial operator+(Partial a, Partial b) {
  const u64 least = a.value + b.value;
  return {least, (least ^ (a.most() + b.most())) | a.unknown | b.unknown};
}
constexpr Partial operator-(Partial a, Partial b) { return ~(~a + b); }

constexpr Partial operator*(Partial a, Partial b) {
  const auto spread = [](u64 unknown, u64 factor) {
    return factor == 0 ? 0 : (unknown | -unknown) << std::countr_zero(factor);
  };
  return {a.value * b.value, spread(a.unknown, b.most()) | spread(b.unknown, a.most())};
}

// Counts are below 64.
constexpr Partial operator<<(Partial a, Partial count) {
  return count.unknown != 0 ? kUnknown : Partial{a.value << count.value, a.unknown << count.value};
}
constexpr Partial operator>>(Partial a, Partial count) {
  return count.unknown != 0 ? kUnknown : Partial{a.value >> count.value, a.unknown >> count.value};
}

// The low `width` bits, from 0 to 64, extended with zeros or with their sign.
constexpr Partial extended(Partial a, unsigned width, bool is_signed) {
  if (!is_signed || width == 0) return a & low_bits(width);
  return {u64(sign_extend(a.value, width)), u64(sign_extend(a.unknown, width))};
}

// By the lowest bit of `condition`.
constexpr Partial chosen(Partial condition, Partial if_set, Partial if_clear) {
  if ((condition.unknown & 1) == 0) return (condition.value & 1) != 0 ? if_set : if_clear;
  return {if_set.value, if_set.unknown | if_clear.unknown | (if_set.value ^ if_clear.value)};
}

constexpr bool may_or_may_not_be_zero(Partial a) { return a.value == 0 && a.unknown != 0; }

}  // namespace wavetank
