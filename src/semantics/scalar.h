// What only the scalar unit does. The flag is SCC.
#pragma once

#include "semantics/bitwise.h"
#include "semantics/integer.h"

namespace wavetank::lane {

constexpr Flagged<i32> add_overflows(i32 a, i32 b) { return {add(a, b), i64{a} + b != add(a, b)}; }
constexpr Flagged<i32> sub_overflows(i32 a, i32 b) { return {sub(a, b), i64{a} - b != sub(a, b)}; }

template <unsigned kShift>
constexpr Flagged<u32> shift_add_co(u32 a, u32 b) {
  const u64 sum = (u64{a} << kShift) + b;
  return {u32(sum), sum >> 32 != 0};
}

// The flag says whether the first source was chosen.
template <typename T>
constexpr Flagged<T> choose_min(T a, T b) {
  return {min(a, b), a < b};
}
template <typename T>
constexpr Flagged<T> choose_max(T a, T b) {
  return {max(a, b), a > b};
}

constexpr u32 magnitude(i32 a) { return a < 0 ? -u32(a) : a; }
constexpr u32 absdiff(i32 a, i32 b) { return magnitude(sub(a, b)); }

template <typename From>
constexpr i32 extend(u32 a) {
  return From(a);
}

// Unlike the vector form, this has room for a width that takes all bits.
template <typename T>
constexpr T packed_bfe(T a, u32 field) {
  const u32 width = field >> 16 & 0x7f;
  return width >= kWidthOf<T> ? shift_right(a, field) : bfe(a, field, width);
}

template <typename T>
constexpr bool test_bit(T a, u32 at) {
  return shift_right(a, at) & 1;
}
template <typename T>
constexpr T set_bit(u32 at, T a) {
  return a | shift_left<T>(1, at);
}
template <typename T>
constexpr T clear_bit(u32 at, T a) {
  return a & ~shift_left<T>(1, at);
}

// One bit for each four lanes, set if any of them is.
template <typename T>
constexpr T quadmask(T a) {
  T quads = 0;
  for (unsigned quad = 0; quad < kWidthOf<T> / 4; ++quad) quads |= T((a >> 4 * quad & 0xf) != 0) << quad;
  return quads;
}
template <typename T>
constexpr T whole_quads(T a) {
  return ((a | a >> 1 | a >> 2 | a >> 3) & T(0x1111'1111'1111'1111)) * 0xf;
}
constexpr u64 replicate_bits(u32 a) {
  u64 doubled = 0;
  for (unsigned at = 0; at < 32; ++at) doubled |= u64(a >> at & 1) * 3 << 2 * at;
  return doubled;
}

template <unsigned kLowAt, unsigned kHighAt>
constexpr u32 pack_words(u32 low, u32 high) {
  return pack(low >> kLowAt, high >> kHighAt);
}

}  // namespace wavetank::lane
