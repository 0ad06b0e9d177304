// The race checker sees memory in lines of 64 granules, so that a set of granules is one word. A granule is a dword for
// an access that is aligned to dwords, and otherwise a byte. A wave's contiguous access is then often one line.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "exec/wave_access.h"

namespace wavetank::race {

// The base-2 logarithm of its bytes.
enum Granule : u8 { kByte = 0, kDword = 2 };

constexpr u64 line_bytes(Granule granule) { return u64{64} << granule; }

inline Granule granule_of(std::span<const LaneRun> runs, u32 bytes) {
  u64 all = bytes;
  for (const LaneRun& run : runs) all |= run.address | run.stride;
  return all % 4 == 0 ? kDword : kByte;
}

// Which lane touched which byte of a line. It is all that a report needs to name the work-item.
struct LaneMap {
  i16 origin = 0;  // Of the lowest address, from the start of the line.
  i16 stride = 0;  // Zero if one lane stands for all, and negative if lanes descend as addresses climb.
  u8 lane = 0;     // At the origin.

  bool operator==(const LaneMap&) const = default;

  u32 lane_at(u32 offset, u32 bytes) const {
    if (stride == 0) return lane;
    return lane + std::max(i32(offset - bytes) - origin + std::abs(stride), 0) / stride;
  }
};

// What a run of lanes touches in one line.
struct Footprint {
  u64 line = 0;  // Its address.
  u64 mask = 0;
  LaneMap lanes;
  Granule granule = kByte;

  u64 end() const { return line + line_bytes(granule); }

  // The granules of another line, of either size, that it reaches into.
  u64 mask_in(u64 other_line, Granule other) const {
    if (other == granule) return other_line == line ? mask : 0;
    u64 result = 0;
    const u64 common = std::max(line, other_line);
    if (common >= std::min(end(), other_line + line_bytes(other))) return 0;
    const u64 ours = mask >> ((common - line) >> granule);
    for (u32 dword = 0; dword < 16; ++dword) {
      result |= granule == kDword ? (ours >> dword & 1) * 15 << 4 * dword : u64{(ours >> 4 * dword & 15) != 0} << dword;
    }
    return result << ((common - other_line) >> other);
  }
};

// Calls `visit(footprint)` for each line that the run touches, from the lowest.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_footprint(const LaneRun& run, u32 bytes, Granule granule, Visit visit) {
  const u64 size = line_bytes(granule), spacing = run.lanes == 1 ? 0 : std::abs(i64{run.stride});
  const bool descends = run.stride < 0;
  const u32 lowest_lane = descends ? run.lanes - 1 : 0;
  const u64 lowest = run.address_of(lowest_lane);
  // Lanes that leave no gaps make one piece.
  const u32 pieces = spacing <= bytes ? 1 : run.lanes;
  const u64 length = spacing <= bytes ? bytes + spacing * (run.lanes - 1) : bytes;

  u64 at = lowest, end = lowest + length;
  for (u32 piece = 0; piece < pieces;) {
    Footprint footprint{.line = at & -size, .granule = granule};
    footprint.lanes = spacing == 0 || spacing >= size + bytes
                          ? LaneMap{.lane = u8(run.first_lane + (descends ? lowest_lane - piece : piece))}
                          : LaneMap{i16(lowest - footprint.line), i16(run.stride), u8(run.first_lane + lowest_lane)};
    do {
      const u64 stop = std::min(end, footprint.end());
      footprint.mask |= ~u64{0} >> (64 - ((stop - at) >> granule)) << ((at - footprint.line) >> granule);
      at = stop;
      if (stop < end) break;
      ++piece;
      end += spacing;
      at = end - length;
    } while (piece < pieces && at < footprint.end());
    visit(footprint);
  }
}

}  // namespace wavetank::race
