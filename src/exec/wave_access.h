// A whole wave's access to memory, as observers hear of it.
#pragma once

#include <span>
#include <vector>

#include "exec/wave.h"

namespace wavetank {

enum class MemorySpace : u8 {
  kGlobal,   // An address is the host's, without kAliasBit.
  kLds,      // An offset into the workgroup's LDS.
  kScratch,  // An offset into the lane's own private memory, as if that were not interleaved with the others'.
};

enum class AccessKind : u8 { kRead, kWrite, kAtomic };

class AccessListener;

// What is known of an access when it is lowered.
struct AccessSite {
  AccessKind kind = AccessKind::kRead;
  Space space = Space::kGlobal;  // Where kFlat and kBuffer lead is only known at run time.
  u32 bytes = 0;                 // For each lane. Zero if the buffer's format decides.
  // These are set for the few steps that do not keep their address and size as `emit_access` does.
  u64 (*scalar_address)(const Wave&, const Step*) = nullptr;
  u32 (*formatted_bytes)(Wave&, const Step*) = nullptr;

  // Filled in by `announce_access`.
  u64 pc = 0;
  Instruction instruction;  // Its `memory` has the cache policy.
  bool address_may_be_ramp = false;
  std::vector<AccessListener*> listeners;

  bool is_scalar() const { return instruction.format == Format::kSmem; }
};

// Neighbouring lanes whose addresses are evenly spaced.
struct LaneRun {
  u64 address;  // Of the first.
  i32 stride;   // Equal to the access's size if they are contiguous, as a single lane is, and 0 if they are uniform.
  u8 first_lane, lanes;

  u64 address_of(u32 nth) const { return address + i64{stride} * nth; }
};

// Lanes that hardware ignores, beyond the end of LDS or of a buffer, are left out: they read zero. Every address is in
// memory that may be touched. An access comes in several parts if its lanes are in different spaces, or if swizzling or
// a range check cuts each lane's bytes into pieces.
struct WaveAccess {
  const AccessSite& site;
  // Has not run yet. `dst` is the first row of a store's data or of a load's result, which may be a temporary one; for
  // a plain scalar load it is the first slot. An atomic has its operands in the rows from `src[2]`.
  const Step& step;
  MemorySpace space;
  u32 bytes;                      // For each lane.
  u32 data_offset;                // Where those bytes start in the lane's data. Zero unless it was cut.
  u64 lanes;                      // A scalar access has one, and is made even if no lane is active.
  std::span<const LaneRun> runs;  // By lane. Most accesses are one run. They last only for the call.
  u64 lowest, end;                // All of its bytes lie between these.

  bool is_contiguous(const LaneRun& run) const { return run.stride == i32(bytes); }

  // Calls `visit(lane, address)`.
  template <typename Visit>
  void for_each_lane(Visit visit) const {
    for (const LaneRun& run : runs)
      for (u32 nth = 0; nth < run.lanes; ++nth) visit(run.first_lane + nth, run.address_of(nth));
  }
};

class AccessListener {
 public:
  virtual ~AccessListener() = default;
  // Called before the access is made, and not at all if no lane makes it. To act afterwards as well, as an acquire
  // must, keep what is needed with the wave and emit a step in `Weaver::after`.
  virtual void accessed(Wave& wave, const WaveAccess& access) = 0;
};

// The step that tells an AccessSite's listeners of the access that the next step makes.
WAVETANK_HANDLER void tell_listeners(Wave& wave, const Step* step);

}  // namespace wavetank
