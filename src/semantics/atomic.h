// What an atomic leaves in memory. Those that are ordinary operations (add, min, xor) are not repeated here.
#pragma once

#include "semantics/floating.h"

namespace wavetank::lane {

template <typename T>
constexpr T exchange(T /*old*/, T value) {
  return value;
}
template <typename T>
constexpr T compare_exchange(T old, T value, T expected) {
  return old == expected ? value : old;
}

// clang-format off
template <typename T> constexpr T wrapping_sub(T old, T value) { return old - value; }
template <typename T> constexpr T reverse_sub(T old, T value) { return value - old; }
template <typename T> constexpr T increment(T old, T limit) { return old >= limit ? 0 : old + 1; }
template <typename T> constexpr T decrement(T old, T limit) { return old == 0 || old > limit ? limit : old - 1; }
template <typename T> constexpr T masked_or(T old, T mask, T value) { return (old & ~mask) | value; }
// clang-format on
constexpr u32 wrap(u32 old, u32 taken, u32 added) { return old >= taken ? old - taken : old + added; }

// Each dword is stored, without its top bit, only if that bit is set.
constexpr u64 conditional_exchange(u64 old, u64 value) {
  constexpr u64 kTopBits = 0x8000'0000'8000'0000;
  const u64 stored = ((value & kTopBits) >> 31) * 0xffff'ffff;
  return (old & ~stored) | (value & stored & ~kTopBits);
}

// The memory system knows nothing of IEEE mode.
template <Floating F>
F memory_min(F old, F value) {
  return fmin(Mode{}, old, value);
}
template <Floating F>
F memory_max(F old, F value) {
  return fmax(Mode{}, old, value);
}

// Outside LDS, an atomic f32 sum has no denormals.
inline f32 flushing_add(f32 old, f32 value) { return flushed(flushed(old) + flushed(value)); }

inline u32 add_f16_pairs(u32 old, u32 value) {
  const auto sum = [&](unsigned at) { return bits_of(fadd(from_bits<f16>(old >> at), from_bits<f16>(value >> at))); };
  return pack(sum(0), sum(16));
}

}  // namespace wavetank::lane
