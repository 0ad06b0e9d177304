// A step costs much the same for 32 lanes as for 64, apart from its arithmetic. So two neighbouring waves of 32 lanes
// run as one wave of 64, as twins, for as long as they do the same things.
//
// Their vector registers lie side by side in the same rows. They share each scalar register that holds the same value
// in both. A lane mask does not, so it has a pair of slots, and the twins' code (lower/twin_code.h) works on the pair
// with the 64-bit form of the instruction. Where the twins might differ in anything else, such as the way that they
// branch, a step compares them first. If they do differ they part, and each goes on in the ordinary code. Every run of
// twins is therefore a run that the two waves could have had by themselves.
#pragma once

#include <vector>

#include "exec/wave.h"

namespace wavetank {

constexpr u32 kTwinLanes = kMaxLanes / 2;

// Where twins go on after they have parted, and the scalar registers whose values are then in pairs of slots.
struct Parting {
  struct Pair {
    u8 scalar, slots;
  };

  u64 location = 0;
  std::vector<Pair> pairs;
};

// Makes `first`, which has stopped as kParting, the first twin alone, and gives `second` the other's registers.
void part_twins(Wave& first, Wave& second, u32 vector_registers);

}  // namespace wavetank
