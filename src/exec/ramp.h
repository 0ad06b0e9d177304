// Most of a kernel's integer instructions work out addresses from the work-item's ID, and nearly all such values climb
// in equal steps from lane to lane. Two numbers then stand for sixteen lanes: an instruction on such a ramp
// takes a few host instructions, and a load from one needs no look at its addresses.
//
// So a vector register may be held as a ramp, with its row stale until something needs it. Lowering works out which
// registers may be ramps at each instruction (lower/ramp_plan.h), so other steps pay nothing for this. Two rules keep
// it simple:
//   - A register's Held is only meaningful where lowering says that it may be a ramp.
//   - No row is stale while EXEC is partial.
#pragma once

#include <array>

#include "base/types.h"

namespace wavetank {

// Sixteen lanes are the narrowest row of a workgroup in common use.
// In a wave of 32 lanes the last two groups repeat the first two.
constexpr u32 kGroupLanes = 16, kGroups = 4;

struct alignas(32) Ramp {
  // By group. Lanes go on from the first in steps of the stride, modulo 2^32.
  std::array<u32, kGroups> first, stride;
};

enum class Held : u8 { kAsRow = 0, kAsRamp = 1, kAsBoth = 3 };

// The step of a ramp operation has four sources of one dword each: src[0] to src[2], then `control`. Each is the
// ramp of a row, ORed with a slot and a constant. Its `bytes` is how many steps to go on by if it succeeds; if it does
// not, the steps that follow do the same instruction on rows.
constexpr u32 kRampSources = 4;
constexpr u32 ramp_source(u32 row_index, u32 slot) { return row_index | slot << 16; }

}  // namespace wavetank
