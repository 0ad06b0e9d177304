// An operation is a plain function of one lane, and its signature says which operands it has:
//
//   a number (u16 to f64)   the next source, or the result
//   bool                    this lane's bit of a lane mask; in scalar instructions, SCC
//   Flagged<T>              a result and such a bit
//   Mode, LaneIndex, Control   not operands: the caller supplies them
//
// Floating-point functions use the host's arithmetic. The caller sets the host's rounding and flushing to match the
// wave's, so they appear here only where an instruction departs from the wave's mode.
#pragma once

#include <bit>
#include <limits>
#include <type_traits>

#include "base/types.h"

namespace wavetank {

using f16 = _Float16;

// The top half of an f32.
struct Bf16 {
  u16 bits;
};

template <typename T>
struct Flagged {
  T value;
  bool flag;
};

struct LaneIndex {
  u32 value;
};

// A number that is fixed when the instruction is lowered.
struct Control {
  u32 value;
};

// Two 16-bit values in one register.
struct F16Pair {
  u32 bits;
};
struct Bf16Pair {
  u32 bits;
};
struct U16Pair {
  u32 bits;
};

// f32 has its own rounding and denormal modes. f16 shares those of f64.
enum class Precision : u8 { kSingle, kDouble };

// The MODE register.
struct Mode {
  static constexpr unsigned kRoundShift = 0, kDenormShift = 4, kDx10ClampBit = 8, kIeeeBit = 9, kFp16OverflowBit = 23;

  u32 bits;

  // 0: nearest even, 1: up, 2: down, 3: towards zero.
  constexpr u32 rounding(Precision p) const { return bits >> (kRoundShift + 2 * unsigned(p)) & 3; }
  constexpr bool keeps_denormal_inputs(Precision p) const { return bits >> (kDenormShift + 2 * unsigned(p)) & 1; }
  constexpr bool keeps_denormal_results(Precision p) const { return bits >> (kDenormShift + 2 * unsigned(p)) & 2; }
  constexpr bool clamps_nan_to_zero() const { return bits >> kDx10ClampBit & 1; }
  constexpr bool ieee() const { return bits >> kIeeeBit & 1; }
  // FP16_OVFL: a result of 16 bits or fewer that overflows becomes the largest number.
  constexpr bool saturates() const { return bits >> kFp16OverflowBit & 1; }
};

template <typename T>
concept Floating = std::is_floating_point_v<T> || std::is_same_v<T, f16>;

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<sizeof(T) == 4, u32, u16>>;

template <typename T>
constexpr BitsOf<T> bits_of(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

// Takes the low bits, as an instruction does when it reads a register.
template <typename T>
constexpr T from_bits(u64 bits) {
  return std::bit_cast<T>(BitsOf<T>(bits));
}

}  // namespace wavetank
