// Integer arithmetic. Sums and products are worked out exactly, and then wrap or, under the clamp modifier, saturate.
#pragma once

#include "semantics/lane_types.h"

namespace wavetank::lane {

enum class Overflow : u8 { kWrap, kSaturate };
using enum Overflow;

template <typename T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <typename T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}
template <typename T>
constexpr T min3(T a, T b, T c) {
  return min(min(a, b), c);
}
template <typename T>
constexpr T max3(T a, T b, T c) {
  return max(max(a, b), c);
}
template <typename T>
constexpr T med3(T a, T b, T c) {
  return max(min(a, b), min(max(a, b), c));
}
template <typename T>
constexpr T min_then_max(T a, T b, T c) {
  return max(min(a, b), c);
}
template <typename T>
constexpr T max_then_min(T a, T b, T c) {
  return min(max(a, b), c);
}

template <typename T, Overflow kOverflow, typename Exact>
constexpr T narrow(Exact exact) {
  if (kOverflow == kWrap) return T(exact);
  return T(min<Exact>(max<Exact>(exact, std::numeric_limits<T>::min()), std::numeric_limits<T>::max()));
}

template <typename T, Overflow kOverflow = kWrap>
constexpr T add(T a, T b) {
  return narrow<T, kOverflow>(i64{a} + b);
}
template <typename T, Overflow kOverflow = kWrap>
constexpr T sub(T a, T b) {
  return narrow<T, kOverflow>(i64{a} - b);
}
template <typename T>
constexpr T wrapping_add(T a, T b) {
  return a + b;
}
template <typename T>
constexpr T wrapping_sub(T a, T b) {
  return a - b;
}
constexpr u64 saturating_add_u64(u64 a, u64 b) { return a + min(b, ~a); }
constexpr u64 saturating_sub_u64(u64 a, u64 b) { return a - min(a, b); }
// The sum saturates with or without the clamp modifier.
template <typename T>
constexpr T add_min(T a, T b, T c) {
  return min(add<T, kSaturate>(a, b), c);
}
template <typename T>
constexpr T add_max(T a, T b, T c) {
  return max(add<T, kSaturate>(a, b), c);
}
constexpr u32 add3(u32 a, u32 b, u32 c) { return a + b + c; }
constexpr u32 add_carry(u32 a, u32 b, bool carry) { return a + b + carry; }

template <Overflow kOverflow = kWrap>
constexpr Flagged<u32> add_with_carry(u32 a, u32 b, bool carry) {
  const u32 partial = a + b, sum = partial + carry;
  const bool out = partial < a || sum < partial;
  return {kOverflow == kSaturate && out ? ~0u : sum, out};
}
template <Overflow kOverflow = kWrap>
constexpr Flagged<u32> sub_with_borrow(u32 a, u32 b, bool borrow) {
  const u32 partial = a - b, difference = partial - borrow;
  const bool out = a < b || difference > partial;
  return {kOverflow == kSaturate && out ? 0 : difference, out};
}
template <Overflow kOverflow = kWrap>
constexpr Flagged<u32> add_co(u32 a, u32 b) {
  return add_with_carry<kOverflow>(a, b, false);
}
template <Overflow kOverflow = kWrap>
constexpr Flagged<u32> sub_co(u32 a, u32 b) {
  return sub_with_borrow<kOverflow>(a, b, false);
}

template <typename T>
constexpr T mul_lo(T a, T b) {
  using Unsigned = std::conditional_t<sizeof(T) == 8, u64, u32>;
  return T(Unsigned(a) * Unsigned(b));
}
template <typename T>
constexpr T mul_hi(T a, T b) {
  return T(u64(a) * u64(b) >> 32);
}
template <typename Factor, typename T, Overflow kOverflow = kWrap>
constexpr T mad(Factor a, Factor b, T c) {
  return narrow<T, kOverflow>(i64(u64(a) * u64(b) + u64(c)));
}

template <typename T>
constexpr i64 low_24_bits(T a) {
  return T(u32(a) << 8) >> 8;
}
template <typename T, Overflow kOverflow = kWrap>
constexpr T mad24(T a, T b, T c) {
  return narrow<T, kOverflow>(low_24_bits(a) * low_24_bits(b) + c);
}
template <typename T, Overflow kOverflow = kWrap>
constexpr T mul24(T a, T b) {
  return mad24<T, kOverflow>(a, b, 0);
}
template <typename T>
constexpr T mul24_hi(T a, T b) {
  return T(low_24_bits(a) * low_24_bits(b) >> 32);
}

// The flag is bit 64 of the exact sum.
template <Overflow kOverflow = kWrap>
constexpr Flagged<u64> mad_u64(u32 a, u32 b, u64 c) {
  const u64 sum = u64{a} * b + c;
  return {kOverflow == kSaturate && sum < c ? ~u64{0} : sum, sum < c};
}
template <Overflow kOverflow = kWrap>
constexpr Flagged<i64> mad_i64(i32 a, i32 b, i64 c) {
  const i64 product = i64{a} * b, sum = i64(u64(product) + u64(c));
  const bool overflowed = ((sum ^ product) & (sum ^ c)) < 0;
  return {kOverflow == kSaturate && overflowed ? std::numeric_limits<i64>::max() ^ (c >> 63) : sum,
          (sum < 0) != overflowed};
}

template <Overflow kOverflow = kWrap>
constexpr u64 mad_nc_u64(u32 a, u32 b, u64 c) {
  return mad_u64<kOverflow>(a, b, c).value;
}
template <Overflow kOverflow = kWrap>
constexpr i64 mad_nc_i64(i32 a, i32 b, i64 c) {
  return mad_i64<kOverflow>(a, b, c).value;
}

// Element `index` of a register that is cut into fields of `kWidth` bits, extended as T is.
template <typename T, unsigned kWidth>
constexpr i64 element(u32 packed, unsigned index) {
  return T(packed << (32 - kWidth * (index + 1))) >> (32 - kWidth);
}

template <typename T, unsigned kWidth, Overflow kOverflow = kWrap>
constexpr T dot(u32 a, u32 b, T c) {
  i64 sum = c;
#pragma unroll
  for (unsigned i = 0; i < 32 / kWidth; ++i) sum += element<T, kWidth>(a, i) * element<T, kWidth>(b, i);
  return narrow<T, kOverflow>(sum);
}
template <typename T, Overflow kOverflow = kWrap>
constexpr T dot2(U16Pair a, U16Pair b, T c) {
  return dot<T, 16, kOverflow>(a.bits, b.bits, c);
}
// Bits 0 and 1 of the control say whether the elements of `a` and of `b` are signed.
template <unsigned kWidth, Overflow kOverflow = kWrap>
constexpr i32 mixed_sign_dot(Control signs, u32 a, u32 b, i32 c) {
  const auto value = [&](u32 packed, unsigned index, unsigned source) {
    const i32 sign = i32((signs.value >> source & 1) << (kWidth - 1));
    return (i32(element<u32, kWidth>(packed, index)) ^ sign) - sign;
  };
  i32 sum = 0;
#pragma unroll
  for (unsigned i = 0; i < 32 / kWidth; ++i) sum += value(a, i, 0) * value(b, i, 1);
  return add<i32, kOverflow>(sum, c);
}

// The masked forms leave out the places where the reference, `b`, is zero.
template <unsigned kWidth, bool kMasked>
constexpr u32 absolute_differences(u32 a, u32 b) {
  u32 sum = 0;
#pragma unroll
  for (unsigned i = 0; i < 32 / kWidth; ++i) {
    const u32 x = element<u32, kWidth>(a, i), y = element<u32, kWidth>(b, i);
    sum += kMasked && y == 0 ? 0 : max(x, y) - min(x, y);
  }
  return sum;
}
template <unsigned kWidth, bool kMasked, Overflow kOverflow = kWrap>
constexpr u32 sad(u32 a, u32 b, u32 c) {
  return add<u32, kOverflow>(absolute_differences<kWidth, kMasked>(a, b), c);
}
template <Overflow kOverflow = kWrap>
constexpr u32 sad_hi(u32 a, u32 b, u32 c) {
  return add<u32, kOverflow>(absolute_differences<8, false>(a, b) << 16, c);
}
// Slides a window of four bytes along `a`, and adds each place's sum to its own 16 bits of `c`.
template <bool kMasked, Overflow kOverflow = kWrap>
constexpr u64 quad_sad(u64 a, u32 b, u64 c) {
  u64 sums = 0;
#pragma unroll
  for (unsigned i = 0; i < 4; ++i)
    sums |= u64{add<u16, kOverflow>(absolute_differences<8, kMasked>(a >> 8 * i, b), c >> 16 * i)} << 16 * i;
  return sums;
}

// The mean of each pair of bytes. The low bit of `c`'s byte rounds it up.
constexpr u32 lerp_u8(u32 a, u32 b, u32 c) {
  return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101);
}

template <typename T>
constexpr bool equal(T a, T b) {
  return a == b;
}
template <typename T>
constexpr bool less(T a, T b) {
  return a < b;
}
constexpr bool never(u32 /*a*/, u32 /*b*/) { return false; }

}  // namespace wavetank::lane
