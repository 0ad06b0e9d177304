// Which lane each lane reads from, in the instructions that have the pattern in their encoding.
#pragma once

#include "semantics/bitwise.h"

namespace wavetank::lane {

constexpr int kNoLane = -1;

constexpr int quad_source(u32 selects, int lane) { return (lane & ~3) | int(selects >> 2 * (lane & 3) & 3); }

// A row is 16 lanes. Gives kNoLane where the pattern runs off an end. The decoder lets no reserved control through.
constexpr int dpp_source(u32 control, int lane) {
  const int row = lane & ~15, column = lane & 15, count = int(control & 15);
  if (control < 0x100) return quad_source(control, lane);
  switch (control & ~15u) {
    case 0x100:  // row_shl
      return column + count < 16 ? lane + count : kNoLane;
    case 0x110:  // row_shr
      return column >= count ? lane - count : kNoLane;
    case 0x120:  // row_ror
      return row | ((column - count) & 15);
    case 0x150:  // row_newbcast, row_share
      return row | count;
    case 0x160:  // row_xmask
      return lane ^ count;
    default:
      break;
  }
  switch (control) {
    case 0x130:  // wave_shl
      return lane < 63 ? lane + 1 : kNoLane;
    case 0x134:  // wave_rol
      return (lane + 1) & 63;
    case 0x138:  // wave_shr
      return lane > 0 ? lane - 1 : kNoLane;
    case 0x13c:  // wave_ror
      return (lane - 1) & 63;
    case 0x140:  // row_mirror
      return lane ^ 15;
    case 0x141:  // row_half_mirror
      return lane ^ 7;
    case 0x142:  // row_bcast:15
      return row > 0 ? row - 1 : kNoLane;
    case 0x143:  // row_bcast:31
      return lane >= 32 ? 31 : kNoLane;
    default:
      return kNoLane;
  }
}

constexpr int dpp8_source(u32 selects, int lane) { return (lane & ~7) | int(selects >> 3 * (lane & 7) & 7); }

// v_permlane16 reads within the lane's own row, and v_permlanex16 within the other row of the same 32 lanes.
constexpr u32 row_source(u32 lane, u32 select, bool across) {
  return ((lane & ~15u) ^ (across ? 16 : 0)) | (select & 15);
}

// gfx1250's shuffles work within groups. A lane whose source would lie beyond its group reads itself.
constexpr u32 group_width(u32 asked) { return std::has_single_bit(asked) && asked < 32 ? asked : 32; }
constexpr u32 group_broadcast_source(u32 lane, u32 select, u32 width) { return bfi(width - 1, select, lane); }
constexpr u32 group_up_source(u32 lane, u32 by, u32 width) { return by <= lane % width ? lane - by : lane; }
constexpr u32 group_down_source(u32 lane, u32 by, u32 width) { return by < width - lane % width ? lane + by : lane; }
// This one may reach into an earlier group.
constexpr u32 group_xor_source(u32 lane, u32 flips, u32 width) {
  return (lane ^ flips) <= (lane | (width - 1)) ? lane ^ flips : lane;
}

// ds_swizzle_b32 works within each 32 lanes.
constexpr int swizzle_source(u32 pattern, int lane) {
  const u32 own = lane & 31, mask = pattern & 31, second = pattern >> 5 & 31;
  u32 source = 0;
  if (pattern >= 0xe000) {  // The butterflies of an FFT.
    source = reverse_bits(own) >> 27 >> count_ones(mask) | (own & mask);
  } else if (pattern >= 0xc000) {  // Rotation.
    source = bfi(mask, own, pattern & 0x400 ? own - second : own + second);
  } else if (pattern >= 0x8000) {
    source = quad_source(pattern, int(own));
  } else {
    source = ((own & mask) | second) ^ (pattern >> 10);
  }
  return (lane & 32) | int(source & 31);
}

}  // namespace wavetank::lane
