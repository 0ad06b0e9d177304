// Reading ramps, and spelling them out as rows.
#pragma once

#include "exec/vector/host.h"

WAVETANK_BEGIN_HOST

// All ones or all zeros for each group.
using GroupFlags = Vector<i32, kGroups>;

// A ramp in host registers.
struct Lines {
  Quad first, stride;

  Quad last() const { return first + (stride << 4) - stride; }
};

inline Lines lines_of(const Ramp& ramp) { return {load<Quad>(&ramp.first), load<Quad>(&ramp.stride)}; }

[[gnu::noinline]] inline void spell_out(Wave& wave, u32 row_index) {
  const Ramp& ramp = wave.ramps[row_index];
  u32* const row = wave.row(row_index * kRowBytes);
#pragma unroll
  for (u32 group = 0; group < kGroups; ++group) {
    if (group == kGroups / 2 && wave.lanes != kMaxLanes) break;
    const u32 first = ramp.first[group], stride = ramp.stride[group];
    Chunk values = lane_numbers<kChunkLanes>() * stride + first;
#pragma unroll
    for (u32 lane = 0; lane < kGroupLanes; lane += kChunkLanes, values += stride * kChunkLanes)
      store(row + group * kGroupLanes + lane, values);
  }
  wave.held[row_index] = Held::kAsBoth;
}

inline void settle_row(Wave& wave, u32 row_index) {
  if (wave.held[row_index] == Held::kAsRamp) spell_out(wave, row_index);
}

WAVETANK_END_HOST
