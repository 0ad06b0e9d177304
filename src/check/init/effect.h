// What one instruction does to the shadow of the registers, worked out when it is lowered.
#pragma once

#include <vector>

#include "check/init/bit_rules.h"
#include "check/init/shadow.h"
#include "exec/lower/flow_graph.h"
#include "exec/lower/register_indexing.h"

namespace wavetank {

// Some bits of one or more registers, or else a constant.
struct RegisterField {
  bool is_vector() const { return first && *first < kMaxVectorRegisters; }
  bool is_scalar() const { return first && *first >= kMaxVectorRegisters; }
  bool is_exec() const { return first && (*first - kMaxVectorRegisters) / 2 == kExec / 2; }
  u32 dwords() const { return divide_up(bits, 32); }

  std::optional<u32> first;  // In a RegisterSet.
  u32 shift = 0, bits = 32;  // Less than a dword, or whole ones.
  bool is_signed = false;    // As a source it is extended to a dword.
  bool keeps_rest = false;   // As a result it leaves the other bits of its register alone.
  u64 constant = 0;
  std::optional<RegisterIndex> index;
};

struct Effect {
  // Which lane of the routed source each lane reads.
  enum class Route : u8 {
    kOwn,
    kDpp,
    kSwizzle,
    kByAddress,  // The second source is the address.
    kWithinRows,
    kAcrossRows,
    kOtherHalf,
    kReadLane,  // The second source is the lane, in this and the next.
    kWriteLane,
    kReadFirstLane,
  };

  // A packed operation or a swap has two. All read their sources before any writes.
  struct Part {
    RegisterField result;
    std::array<RegisterField, 3> sources;
  };

  bool is_shuffle() const { return route == Route::kSwizzle || route == Route::kByAddress; }

  u64 pc = 0;
  bool is_scalar = false;  // It runs once, whatever EXEC is.

  // These must be known.
  std::vector<RegisterField> addresses;
  RegisterField condition;  // It branches on whether that is zero.

  std::vector<Part> parts;
  BitRule rule;
  u8 truth_table = 0;
  RegisterField flag_source, flag_result;

  Route route = Route::kOwn;
  u8 routed_source = 0;  // The first, or under DPP sometimes the second.
  std::shared_ptr<const LaneRoute> lane_route;
  i32 address_offset = 0;
  bool fetches_inactive = false, keeps_if_inactive = false;

  // These become known. A load's result then takes on what is unknown in memory.
  std::vector<RegisterField> cleared;
  bool moves_data = false;  // Its accesses are plain copies between memory and the next two.
  RegisterField loaded, stored;
  bool is_arithmetic_atomic = false;  // What it leaves in memory is no better known than what was there.

  RegisterSet reads, writes;
};

// An instruction that is not understood makes its results known, so that it cannot lead to a false report.
Effect effect_of(const CodeTraits& traits, const Site& site);

}  // namespace wavetank
