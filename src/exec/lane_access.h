// Memory accesses one lane at a time. This is the definition of every address space; the vector paths are short cuts
// that hand over whatever they are not sure of.
#pragma once

#include <algorithm>

#include "base/bits.h"
#include "device/processor.h"
#include "exec/wave.h"

namespace wavetank {

// A memory step's `modifiers` hold kBufferIndexed, these, and above them the generation.
constexpr u8 kBufferFormatted = 2, kBufferScalar = 4, kLdsLimitedByM0 = 8;
constexpr unsigned kGfxShift = 4;
static_assert(u8(Gfx::k1250) < 1 << (8 - kGfxShift));

inline Gfx gfx_of(const Step* step) { return Gfx(step->modifiers >> kGfxShift); }

// The bytes of LDS that a step can reach.
inline u32 lds_limit(const Wave& wave, const Step* step) {
  if ((step->modifiers & kLdsLimitedByM0) == 0) [[likely]]
    return wave.lds_bytes;
  return std::min<u64>(wave.lds_bytes, round_up(wave.scalars[kM0], 4));
}

// Where flat and scratch instructions find the wave's scratch. On gfx8 FLAT_SCRATCH is no address: its high half counts
// 256 bytes from a base that the program cannot see.
inline u64 scratch_base(const Wave& wave, const Step* step) {
  if (gfx_of(step) != Gfx::k8) return wave.scalar<u64>(kFlatScratch);
  return reinterpret_cast<u64>(wave.scratch) + u64{wave.scalars[kFlatScratch + 1]} * 256;
}

// On gfx1250 a flat pointer to private memory says whose it is. It is the wave's src_flat_scratch_base plus the private
// address, with the lane from bit 52 up, and the top six bits tell it from other pointers.
struct SharedScratch {
  static constexpr unsigned kLaneShift = 52, kTagShift = 58;

  // The shift keeps a variable's alignment, and puts the waves far apart.
  static u64 base_of(const Wave& wave) { return u64{1} << kTagShift | reinterpret_cast<u64>(wave.scratch) << 4; }
  static bool holds(const Step* step, u32 high_half) {
    return high_half >> (kTagShift - 32) == 1 && gfx_of(step) == Gfx::k1250;
  }
};

struct Piece {
  u8* data;       // Null if the access is out of range in a way that hardware ignores.
  u32 size;       // Swizzling and range checks cut an access into pieces.
  bool is_local;  // In LDS or scratch, which no other host thread sees.
};

// Such as "read of 4 bytes".
std::string describe(Access access, u64 size);

// The start of what remains of a lane's access of `size` bytes after `done` of them. Throws a WaveFault.
Piece locate(Wave& wave, const Step* step, u32 lane, u32 done, u32 size, Access access);

// For an address that does not come from lanes, and a size of at most a page. Throws a WaveFault, or if a checker has
// reported that, returns null.
u8* locate_global(Wave& wave, const Step* step, u64 address, u32 size, Access access, std::optional<u32> lane = {});

// Copies between `data` and a lane's place in memory. What is out of range reads as zero.
void transfer_bytes(Wave& wave, const Step* step, u32 lane, u8* data, u32 size, Access access);

// Does a load's or store's work for some of its lanes.
void transfer_lanes(Wave& wave, const Step* step, u64 lanes, Access access);

}  // namespace wavetank
