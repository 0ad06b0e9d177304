#pragma once

#include "semantics/floating.h"
#include "semantics/overflow.h"

namespace wavetank::lane {

// To a floating-point type, in the wave's rounding mode.
template <Floating To, typename From>
To convert(From a) {
  // A 16-bit integer is exact in f32, and hosts convert vectors from there.
  if constexpr (sizeof(To) == 2) return To(f32(a));
  // The compiler's own way from u32 ends in a subtraction, which turns 0 into -0 when rounding down.
  if constexpr (std::is_same_v<From, u32> && sizeof(To) == 4) {
    const bool large = i32(a) < 0;
    return f32(i32(large ? a >> 1 | (a & 1) : a)) * (large ? 2.0f : 1.0f);
  }
  if constexpr (std::is_same_v<From, u32> && sizeof(To) == 8) return f64(i32(a)) + (i32(a) < 0 ? 0x1p32 : 0);
  return To(a);
}

// Truncates and saturates. NaN gives zero.
template <typename To, Floating From>
To to_integer(From a) {
  using Limits = std::numeric_limits<To>;
  using Host = typename FloatFormat<From>::Host;
  const Host x = a;
  return x >= Host(Limits::max()) ? Limits::max() : x <= Host(Limits::min()) ? Limits::min() : is_nan(x) ? 0 : To(x);
}

// In these two a NaN saturates by its sign.
constexpr i32 limit_by_sign(f32 a) { return std::numeric_limits<i32>::max() ^ (i32(bits_of(a)) >> 31); }
inline i32 floor_to_i32(f32 a) { return is_nan(a) ? limit_by_sign(a) : to_integer<i32>(floor(a)); }
inline i32 round_half_up_to_i32(f32 a) { return is_nan(a) ? limit_by_sign(a) : to_integer<i32>(floor(f64(a) + 0.5)); }

template <unsigned kByte>
f32 byte_to_f32(u32 a) {
  return f32(i32(element<u32, 8>(a, kByte)));
}
template <typename From>
u32 extend_half(From a) {
  return a;
}
inline f32 sixteenths_to_f32(u32 a) { return f32(i32(element<i32, 4>(a, 0))) / 16; }

// Maps 0 to 1, or -1 to 1 if `To` is signed, onto the integers.
template <typename To, Floating From>
To to_normalised(From a) {
  constexpr f64 kLargest = std::numeric_limits<To>::max();
  return to_integer<To>(rndne((f32(a) < -1 ? -1 : f64(f32(a))) * kLargest));
}
template <typename To, Floating From>
u32 pack_normalised(From low, From high) {
  return pack(to_normalised<To>(low), to_normalised<To>(high));
}

template <typename To, typename From>
u32 pack_saturated(From low, From high) {
  return pack(narrow<To, kSaturate>(low), narrow<To, kSaturate>(high));
}
template <typename To>
u32 pack_integers(f32 low, f32 high) {
  return pack(to_integer<To>(low), to_integer<To>(high));
}
template <typename Byte>
u16 shift_and_pack_bytes(i32 low, i32 high, u32 by) {
  return u8(narrow<Byte, kSaturate>(shift_right(low, by))) | u8(narrow<Byte, kSaturate>(shift_right(high, by))) << 8;
}
template <typename T>
u16 saturate_bytes_to_nibbles(u32 bytes) {
  constexpr i32 kLeast = std::is_signed_v<T> ? -8 : 0;
  u32 nibbles = 0;
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) nibbles |= (med3<i32>(element<T, 8>(bytes, i), kLeast, kLeast + 15) & 15) << 4 * i;
  return nibbles;
}
inline u16 saturate_pair_to_bytes(u32 pair) {
  return narrow<u8, kSaturate>(element<i32, 16>(pair, 0)) | narrow<u8, kSaturate>(element<i32, 16>(pair, 1)) << 8;
}
inline u32 insert_f32_as_byte(f32 a, u32 byte, u32 into) {
  return bfi(shift_left(0xffu, byte * 8), shift_left<u32>(to_integer<u8>(__builtin_rintf(a)), byte * 8), into);
}

inline f16 truncate_to_f16(f32 a) {
  const f16 rounded = f16(a);
  return from_bits<f16>(bits_of(rounded) - (absolute(f32(rounded)) > absolute(a) ? 1 : 0));
}
inline F16Pair pack_truncated(Mode mode, f32 low, f32 high) {
  return {pack(register_bits(truncate_to_f16(low), mode), register_bits(truncate_to_f16(high), mode))};
}
// Its sources are numbers and not just bits. gfx12 has no IEEE mode, and always quiets a NaN.
template <bool kAlwaysQuiets>
F16Pair pack_f16(Mode mode, f16 low, f16 high) {
  const auto half = [&](f16 a) { return bits_of((kAlwaysQuiets || mode.ieee()) && is_nan(a) ? quieted(a) : a); };
  return {pack(half(low), half(high))};
}
// The host must round to nearest, whatever the wave's mode.
inline F16Pair pack_rounded(Mode mode, f32 low, f32 high) {
  const auto half = [&](f32 a) { return register_bits(kWithOverflowMode<convert<f16, f32>>(a, mode), mode); };
  return {pack(half(low), half(high))};
}
inline f32 high_half_to_f32(Mode mode, u32 pair) { return read_register<f16>(pair >> 16, mode); }

}  // namespace wavetank::lane
