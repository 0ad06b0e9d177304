// Logic, shifts, bit fields and bit counts. Shift counts and field positions wrap at the operand's width.
#pragma once

#include "semantics/lane_types.h"

namespace wavetank::lane {

template <typename T>
constexpr unsigned kWidthOf = sizeof(T) * 8;

template <typename T>
constexpr T move(T a) {
  return a;
}
template <typename T>
constexpr T select(T if_clear, T if_set, bool bit) {
  return bit ? if_set : if_clear;
}

// clang-format off
template <typename T> constexpr T bit_not(T a) { return ~a; }
template <typename T> constexpr T bit_and(T a, T b) { return a & b; }
template <typename T> constexpr T bit_or(T a, T b) { return a | b; }
template <typename T> constexpr T bit_xor(T a, T b) { return a ^ b; }
template <typename T> constexpr T bit_nand(T a, T b) { return ~(a & b); }
template <typename T> constexpr T bit_nor(T a, T b) { return ~(a | b); }
template <typename T> constexpr T bit_xnor(T a, T b) { return ~(a ^ b); }
template <typename T> constexpr T andn1(T a, T b) { return ~a & b; }
template <typename T> constexpr T andn2(T a, T b) { return a & ~b; }
template <typename T> constexpr T orn1(T a, T b) { return ~a | b; }
template <typename T> constexpr T orn2(T a, T b) { return a | ~b; }
// clang-format on
constexpr u32 or3(u32 a, u32 b, u32 c) { return a | b | c; }
constexpr u32 xor3(u32 a, u32 b, u32 c) { return a ^ b ^ c; }
constexpr u32 and_or(u32 a, u32 b, u32 c) { return (a & b) | c; }
constexpr u32 xor_add(u32 a, u32 b, u32 c) { return (a ^ b) + c; }
constexpr u32 bfi(u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); }

// The control is a truth table. In its index `a` is the high bit and `c` the low one.
template <typename T>
constexpr T bitop3(Control table, T a, T b, T c) {
  const auto by_c = [&](unsigned at) { return bfi(c, -(table.value >> (at + 1) & 1), -(table.value >> at & 1)); };
  return bfi(a, bfi(b, by_c(6), by_c(4)), bfi(b, by_c(2), by_c(0)));
}
constexpr u32 bitop2(Control table, u32 a, u32 b) { return bitop3<u32>(table, a, b, 0); }

// One step of a linear-feedback shift register.
constexpr u32 next_random(u32 a) { return a << 1 ^ (i32(a) < 0 ? 197 : 0); }

template <typename T>
using ShiftCount = std::conditional_t<sizeof(T) == 2, u16, u32>;

template <typename T>
constexpr T shift_left(T a, ShiftCount<T> by) {
  return a << (by & (kWidthOf<T> - 1));
}
// Arithmetic if T is signed.
template <typename T>
constexpr T shift_right(T a, ShiftCount<T> by) {
  return a >> (by & (kWidthOf<T> - 1));
}
constexpr u64 extend_and_shift(i32 a, u32 by) { return shift_left<u64>(a, by); }
constexpr u32 lshl_add(u32 a, u32 by, u32 c) { return shift_left(a, by) + c; }
// Hardware can shift by up to 4 here, and otherwise does not shift.
constexpr u64 lshl_add_u64(u64 a, u32 by, u64 c) { return (a << ((by & 7) > 4 ? 0 : by & 7)) + c; }
constexpr u32 lshl_or(u32 a, u32 by, u32 c) { return shift_left(a, by) | c; }
constexpr u32 add_lshl(u32 a, u32 b, u32 by) { return shift_left(a + b, by); }
constexpr u32 alignbit(u32 high, u32 low, u32 by) { return shift_right(low, by) | shift_left(high << 1, ~by); }
constexpr u32 alignbyte(u32 high, u32 low, u32 by) { return alignbit(high, low, by * 8); }

// The width wraps too, so asking for all bits yields none.
template <typename T>
constexpr T bfm(u32 width, u32 at) {
  return shift_left<T>(shift_left<T>(1, width) - 1, at);
}
template <typename T>
constexpr T bfe(T a, u32 at, u32 width) {
  using Unsigned = std::make_unsigned_t<T>;
  const T at_top = T(shift_left<Unsigned>(shift_right(a, at), -width));
  return (width & (kWidthOf<T> - 1)) == 0 ? 0 : shift_right(at_top, -width);
}

// One byte of the eight in `high` and `low`, the sign of one of their four words, zero, or all ones.
constexpr u32 permuted_byte(u32 high, u32 low, u32 selector) {
  const u32 byte = shift_right(selector & 4 ? high : low, selector * 8) & 0xff;
  const bool sign = shift_right(selector & 2 ? high : low, selector * 16 + 15) & 1;
  return selector < 8 ? byte : selector > 12 || (selector < 12 && sign) ? 0xff : 0;
}
constexpr u32 perm(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
#pragma unroll
  for (unsigned at = 0; at < 32; at += 8) result |= permuted_byte(high, low, selectors >> at & 0xff) << at;
  return result;
}

template <typename T>
constexpr T reverse_bits(T a) {
  return __builtin_elementwise_bitreverse(a);
}
template <typename T>
constexpr u32 count_ones(T a) {
  return std::popcount(a);
}
template <typename T>
constexpr u32 count_zeros(T a) {
  return count_ones<T>(~a);
}
constexpr u32 count_ones_add(u32 a, u32 b) { return count_ones(a) + b; }

// Searches give all ones when they find nothing.
template <typename T>
constexpr u32 first_one_from_low(T a) {
  return a == 0 ? ~0u : std::countr_zero(a);
}
template <typename T>
constexpr u32 first_zero_from_low(T a) {
  return first_one_from_low<T>(~a);
}
template <typename T>
constexpr u32 first_one_from_high(T a) {
  return a == 0 ? ~0u : std::countl_zero(a);
}
template <typename T>
constexpr u32 first_unlike_sign(T a) {
  return first_one_from_high<std::make_unsigned_t<T>>(a < 0 ? ~a : a);
}

// Counts the bits of one half of a lane mask that belong to lower lanes.
template <u32 kFirstLane>
constexpr u32 mbcnt(LaneIndex lane, u32 mask, u32 sum) {
  const u32 below = lane.value < kFirstLane ? 0 : lane.value >= kFirstLane + 32 ? ~0u : bfm<u32>(lane.value, 0);
  return count_ones(mask & below) + sum;
}
// For two waves of 32 lanes side by side.
constexpr u32 twins_mbcnt(LaneIndex lane, u32 mask, u32 sum) { return mbcnt<0>({lane.value % 32}, mask, sum); }

constexpr u32 pack(u16 low, u16 high) { return low | u32{high} << 16; }

}  // namespace wavetank::lane
