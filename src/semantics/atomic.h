// What an atomic leaves in memory. Those that are ordinary operations (add, min, xor) are not repeated here.
#pragma once

#include "semantics/floating.h"
#include "semantics/small_float.h"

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
template <typename T> constexpr T reverse_sub(T old, T value) { return value - old; }
template <typename T> constexpr T increment(T old, T limit) { return old >= limit ? 0 : old + 1; }
template <typename T> constexpr T decrement(T old, T limit) { return old == 0 || old > limit ? limit : old - 1; }
template <typename T> constexpr T masked_or(T old, T mask, T value) { return (old & ~mask) | value; }
// clang-format on
constexpr u32 wrap(u32 old, u32 taken, u32 added) { return old >= taken ? old - taken : old + added; }
constexpr u32 clamped_sub(u32 old, u32 taken) { return old >= taken ? old - taken : 0; }
constexpr u32 conditional_sub(u32 old, u32 taken) { return wrap(old, taken, 0); }

// The low dword is a ticket of 12 bits. Only its holder adds to the high dword, and then calls the next.
constexpr u64 ordered_add(u64 old, u64 value) {
  if (u32(old) != u32(value)) return old;
  return ((old >> 32) + (value >> 32)) << 32 | ((old + 1) & 0xfff);
}

// A barrier in LDS counts down in its low 29 bits. Passing zero borrows from the phase above them, and the count starts
// again from the 16 bits at the bottom of the high dword.
constexpr u64 arrive_at_lds_barrier(u64 old, u64 arrivals) {
  constexpr u32 kCount = (1u << 29) - 1, kPassedZero = 1u << 28;
  const u32 state = u32(old - arrivals);
  return old >> 32 << 32 | ((state & kPassedZero) != 0 ? (state & ~kCount) | u16(old >> 32) : state);
}

// Each dword is stored, without its top bit, only if that bit is set.
constexpr u64 conditional_exchange(u64 old, u64 value) {
  constexpr u64 kTopBits = 0x8000'0000'8000'0000;
  const u64 stored = ((value & kTopBits) >> 31) * 0xffff'ffff;
  return (old & ~stored) | (value & stored & ~kTopBits);
}

// Floating-point atomics always round to nearest, and know nothing of IEEE mode. The rest depends on the generation and
// the kind of memory. The host must keep denormals.
struct AtomicMode {
  bool sum_flushes_inputs = false, sum_flushes_result = false;
  bool sum_prefers_new_nan = false;
  bool comparison_flushes = false;
  bool chooses_numbers = false;  // min and max choose among flushed values, and a signalling NaN loses like any other.

  template <Floating F>
  F compared(F x) const {
    return comparison_flushes ? flushed(x) : x;
  }
};

template <Floating F>
F memory_add(AtomicMode mode, F old, F value) {
  if (is_nan(value) && (mode.sum_prefers_new_nan || !is_nan(old))) return quieted(value);
  if (is_nan(old)) return quieted(old);
  const F sum = mode.sum_flushes_inputs ? flushed(old) + flushed(value) : old + value;
  return mode.sum_flushes_result ? flushed(sum) : sum;
}

inline u32 add_f16_pairs(AtomicMode mode, u32 old, u32 value) {
  const auto sum = [&](unsigned at) {
    return bits_of(f16(memory_add(mode, f32(from_bits<f16>(old >> at)), f32(from_bits<f16>(value >> at)))));
  };
  return pack(sum(0), sum(16));
}

inline u32 add_bf16_pairs(AtomicMode mode, u32 old, u32 value) {
  const auto sum = [&](unsigned at) {
    return round_to_bf16(memory_add(mode, widen({u16(old >> at)}), widen({u16(value >> at)}))).bits;
  };
  return pack(sum(0), sum(16));
}

template <Floating F>
F memory_compare_exchange(AtomicMode mode, F old, F value, F expected) {
  return compare_exchange(mode.compared(old), mode.compared(value), mode.compared(expected));
}

template <Floating F, bool kGreatest>
F memory_extreme(AtomicMode mode, F old, F value) {
  const F a = mode.compared(old), b = mode.compared(value);
  if (mode.chooses_numbers) {
    if (is_nan(a) && is_nan(b)) return quieted(b);
  } else if (is_signalling(a) || is_signalling(b) || (is_nan(a) && is_nan(b))) {
    return quieted(is_signalling(b) && !is_signalling(a) ? b : a);
  }
  const F best = kGreatest ? fmax(Mode{}, a, b) : fmin(Mode{}, a, b);
  return mode.chooses_numbers ? best : bits_of(best) == bits_of(a) ? old : value;
}

}  // namespace wavetank::lane
