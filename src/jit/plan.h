// A plan is the whole function as a list of simple instructions, which the back end turns into LLVM's one by one. All
// decisions have been taken by then. It holds no address and no padding, so its bytes can serve as a cache's key.
#pragma once

#include <array>
#include <vector>

#include "jit/op.h"

namespace wavetank::jit {

// The place of the instruction that gives it. The first instruction gives none: its immediate is the bytes in a
// host vector.
using Value = u32;
constexpr Value kNoValue = 0;

// A scalar operand of a vector instruction stands for all its lanes. Pointers are 64-bit integers, and a missing one
// stands for the wave. Besides arithmetic there are:
//   kArgument     (value) or the immediate, for the next instruction that takes a list
//   kVariable     a variable that starts as zero; kGet (variable) and kSet (variable, value) use it
//   kTable        a pointer to the dwords in the list
//   kWaveAddress  the wave's address plus the immediate
//   kFetch        (pointer, index) reads at their sum plus the immediate; the third operand is the lanes' stride, and
//                 `skip` says how much of that lies before the address, or is kUntorn
//   kPut          (pointer, index, value) and kPrefetch (pointer) likewise
//   kCall         (function) with the wave and the list
//   kSplat        (scalar) in each lane
//   kLaneNumbers  from zero
//   kFlagsOf      (mask) its low bits; kMaskOf (flags) goes the other way, for `skip` lanes
//   kShuffle      picks lanes from the list's values, by the list's immediates
//   kInterleave   (values) the first lane of each, then the second, and so on
//   kExtract      (vector) the lane at the immediate
//   kLabel        starts the block with the immediate's number; kJump goes to it
//   kBranch       (flag) to the label in the second operand or else the third; the immediate is a Likelihood
//   kSwitch       by the point to go on from, to the list's labels; each argument has a label and its point
//   kReturn       the immediate
struct PlanInstruction {
  Op op = Op::kArgument;
  Ty type = Ty::kNone;
  u8 width = 1;  // Lanes.
  u8 skip = 0;
  std::array<u32, 3> operands{};
  i64 immediate = 0;
};
static_assert(std::has_unique_object_representations_v<PlanInstruction>);

enum Likelihood : u8 { kEitherWay, kMostlyTaken, kNearlyAlwaysTaken };

using Plan = std::vector<PlanInstruction>;

}  // namespace wavetank::jit
