// What happens to a source before an operation, and to its result afterwards.
#pragma once

#include "semantics/floating.h"

namespace wavetank::lane {

// A run of bits in a register.
struct Part {
  u8 at, width;

  constexpr Control control() const { return {u32{at} | u32{width} << 8}; }
  static constexpr Part of(Control control) { return {u8(control.value), u8(control.value >> 8)}; }
};

// Extends as T does.
template <typename T>
constexpr T extract(Control control, u32 a) {
  const Part part = Part::of(control);
  return shift_right(T(shift_left(a, -part.at - part.width)), -part.width);
}
// Zeros go below the part, and above it whatever T extends with.
template <typename T>
constexpr u32 place(Control control, u32 a) {
  const Part part = Part::of(control);
  return shift_left<u32>(extract<T>(Part{0, part.width}.control(), a), part.at);
}
constexpr u32 deposit(Control control, u32 a, u32 into) {
  const Part part = Part::of(control);
  return bfi(bfm<u32>(part.width, part.at), shift_left(a, part.at), into);
}

// The control is the sign bit.
constexpr u32 clear_sign(Control sign, u32 a) { return a & ~sign.value; }
constexpr u32 flip_sign(Control sign, u32 a) { return a ^ sign.value; }

// op_sel and neg of a packed source.
constexpr Control arrangement(bool low_from_high, bool high_from_high, bool negate_low, bool negate_high) {
  return {u32{low_from_high} | u32{high_from_high} << 1 | u32{negate_low} << 15 | u32{negate_high} << 31};
}
constexpr u32 arrange_halves(Control how, u32 a) {
  return pack(a >> (how.value & 1) * 16, a >> (how.value & 2) * 8) ^ (how.value & 0x8000'8000);
}

template <Floating F>
F clamp(Mode mode, F a) {
  return is_nan(a) && !mode.clamps_nan_to_zero() ? a : a > 1 ? F(1) : a > 0 ? a : F(0);
}

// Before gfx12, hardware ignores omod in IEEE mode and where denormal results are kept.
constexpr u32 kOmodInEveryMode = 4, kOmodOfFlushedResult = 8;

// It scales the rounded result. A denormal and -0 become +0, but a number that halving would make denormal keeps its
// sign.
template <Floating F>
F omod(Mode mode, Control code, F a) {
  const bool keeps_denormals =
      mode.keeps_denormal_results(FloatFormat<F>::kPrecision) && (code.value & kOmodOfFlushedResult) == 0;
  if ((mode.ieee() || keeps_denormals) && (code.value & kOmodInEveryMode) == 0) return a;
  const i32 exponent = (code.value & 3) == 3 ? -1 : i32(code.value & 3);
  const F scaled = fmul(a, power_of_two<F>(exponent)), zero = from_bits<F>(bits_of(a) & FloatFormat<F>::kSign);
  return exponent_field(a) == 0 ? F(0) : exponent_field(a) + exponent == 0 ? zero : scaled;
}

// The address of the instructions that have no address register. The part is how many low bits of `base` count, and
// each lane's share of bytes.
constexpr u32 lane_address(LaneIndex lane, Control control, u32 base) {
  const Part part = Part::of(control);
  return (base & bfm<u32>(part.at, 0)) + lane.value * part.width;
}

}  // namespace wavetank::lane
