// Memory accesses one lane at a time. This is the definition of every address space; the vector paths are short cuts
// that hand over whatever they are not sure of.
#pragma once

#include "exec/wave.h"

namespace wavetank {

struct Piece {
  u8* data;       // Null if the access is out of range in a way that hardware ignores.
  u32 size;       // Swizzling and range checks cut an access into pieces.
  bool is_local;  // In LDS or scratch, which no other host thread sees.
};

// The start of what remains of a lane's access of `size` bytes after `done` of them. Throws a WaveFault.
Piece locate(Wave& wave, const Step* step, u32 lane, u32 done, u32 size, Access access);

// For an address that does not come from lanes. Throws a WaveFault.
u8* locate_global(Wave& wave, const Step* step, u64 address, u32 size, Access access, std::optional<u32> lane = {});

// Copies between `data` and a lane's place in memory. What is out of range reads as zero.
void transfer_bytes(Wave& wave, const Step* step, u32 lane, u8* data, u32 size, Access access);

// Does a load's or store's work for some of its lanes.
void transfer_lanes(Wave& wave, const Step* step, u64 lanes, Access access);

}  // namespace wavetank
