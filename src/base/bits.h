#pragma once

#include "base/types.h"

namespace wavetank {

// `count` ones, for a count from 0 to 64.
constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr u64 bit_field(u64 word, unsigned shift, unsigned width) { return (word >> shift) & low_bits(width); }

// Takes the low `width` bits (1 to 64) as a two's complement number.
constexpr i64 sign_extend(u64 value, unsigned width) { return i64(value << (64 - width)) >> (64 - width); }

constexpr u64 divide_up(u64 value, u64 unit) { return (value + unit - 1) / unit; }
constexpr u64 round_up(u64 value, u64 unit) { return divide_up(value, unit) * unit; }
constexpr u64 round_down(u64 value, u64 unit) { return value / unit * unit; }

}  // namespace wavetank
