#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "exec/attachments.h"
#include "exec/fault.h"
#include "exec/ramp.h"
#include "exec/step.h"
#include "isa/instruction.h"
#include "semantics/lane_types.h"

namespace wavetank {

class Barriers;
class ExtentCache;
struct GlobalWaveSync;
class Program;
class Workgroup;

constexpr u32 kMaxLanes = 64;
// After gfx1250's registers come two for a value that must outlast one half of a VOPD pair, or a part of an idiom.
constexpr u32 kHiddenRegister = 1024;
constexpr u32 kMaxVectorRegisters = kHiddenRegister + 2;

// A row is one vector register: a dword for each lane. Wider values take consecutive rows.
constexpr u32 kRowBytes = kMaxLanes * 4;
// The first two rows hold scalar sources, each spread over one host vector that serves for all lanes.
constexpr u32 kUniformBytes = 64;
constexpr u32 kZeroRow = 2 * kRowBytes;
// Under a partial EXEC a result goes to these two first, and is then merged.
constexpr u32 kSpareRow = 3 * kRowBytes;
// For values between the steps of one instruction.
constexpr u32 kFirstTemporaryRow = 5 * kRowBytes;
constexpr u32 kFirstRegisterRow = 32 * kRowBytes;
constexpr u32 kRowCount = kFirstRegisterRow / kRowBytes + kMaxVectorRegisters;

// A slot is a scalar register, or one of these. Each can be read as 64 bits.
constexpr u8 kFirstTwinSlot = kScalarRegisterCount;  // See twins.h.
constexpr u8 kSccSlot = kFirstTwinSlot + 88;
constexpr u8 kZeroSlot = kSccSlot + 2;
constexpr u8 kSavedExecSlot = kZeroSlot + 2;
constexpr u8 kFirstTemporarySlot = kSavedExecSlot + 2;
constexpr u8 kDiscardSlot = kFirstTemporarySlot + 8;
constexpr u32 kSlotCount = kDiscardSlot + 16;

// What the waves of a dispatch share.
struct WaveServices {
  Program* program = nullptr;
  GlobalWaveSync* global_sync = nullptr;
  const std::function<void()>* on_interrupt = nullptr;
  u32 compute_units = 1;
};

// What one of the first vector registers starts as.
struct WorkitemIds {
  Ramp ramp;
  std::array<u32, kMaxLanes> values;
};

struct alignas(64) Wave {
  enum class State : u8 {
    kReady,      // It has used up its turn.
    kSleeping,   // It has given up its turn.
    kAtBarrier,  // It waits for the rest of its workgroup.
    kParting,    // It is two waves, which can no longer run as one.
    kDone,
  };

  std::array<u32, kSlotCount> scalars;
  u64 all_lanes;  // EXEC when full. With 32 lanes, the high half of EXEC is always zero.
  u32 lanes;

  Mode mode;
  std::array<u32, 2> wanted_host_mode;  // By Precision.
  u32 host_mode;

  // In steps. Loops and polls use it up, so that a wave that spins cannot keep others from running.
  i32 budget;
  u32 polls;  // Looks for other workgroups' stores in this turn. It may be waiting for one that has not started.
  State state;
  const Step* resume;

  u8* lds;
  u32 lds_bytes;
  u32 index;            // Within the workgroup.
  u64 workgroup_index;  // Within the grid.
  u8* scratch;
  u64 scratch_bytes;
  Barriers* barriers;
  ExtentCache* extents;
  const WaveServices* services;
  std::vector<u64> return_addresses;  // For reports only: the wave itself keeps them wherever it likes.
  Workgroup* workgroup;
  Attachments attached;

  // The compiled code whose range checks are kept in the rows, and the ExtentCache's epoch that they hold for.
  const void* compiled;
  u64 checked_in_epoch;

  const WorkitemIds* workitem_ids;  // One for each of CodeTraits::id_registers.
  bool ids_are_ramps;

  // By row.
  bool may_have_stale_rows;
  std::array<Held, kRowCount> held;
  std::array<Ramp, kRowCount> ramps;
  alignas(64) std::array<u8, kRowCount * kRowBytes> rows;

  // Sets what no step ever changes. The rest is left uninitialised, so that rows which are not used cost no memory.
  void prepare_constants() {
    scalars = {};
    std::memset(row(kZeroRow), 0, kRowBytes);
    ramps[kZeroRow / kRowBytes] = {};
    held[kZeroRow / kRowBytes] = Held::kAsBoth;
  }

  void set_lanes(u32 count) {
    lanes = count;
    all_lanes = ~u64{0} >> (kMaxLanes - count);
  }

  u32* row(u32 offset) { return reinterpret_cast<u32*>(rows.data() + offset); }

  template <typename T>
  T scalar(u32 slot) const {
    T value;
    std::memcpy(&value, &scalars[slot], sizeof value);
    return value;
  }
  template <typename T>
  void set_scalar(u32 slot, T value) {
    std::memcpy(&scalars[slot], &value, sizeof value);
  }
  template <typename T>
  T scalar_source(const Step* step, unsigned which) const {
    using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;
    return from_bits<T>(scalar<Bits>(step->scalar[which]) | step->constant[which]);
  }

  u64 exec() const { return scalar<u64>(kExec); }
  bool all_active() const { return exec() == all_lanes; }
  // A lane mask takes one scalar register for each 32 lanes.
  void set_mask(u32 slot, u64 mask) { lanes == kMaxLanes ? set_scalar(slot, mask) : set_scalar(slot, u32(mask)); }
  // Lane 0 if there is none, as in v_readfirstlane_b32.
  u32 first_active_lane() const { return exec() == 0 ? 0 : std::countr_zero(exec()); }

  void count_poll() {
    constexpr i32 kPollCost = 256;
    ++polls;
    budget -= kPollCost;
  }

  void stop(State why, const Step* at) {
    state = why;
    resume = at;
  }
};

// The lanes of a mask, lowest first, for a range-based for.
class LanesOf {
 public:
  explicit LanesOf(u64 mask) : mask_(mask) {}
  LanesOf begin() const { return *this; }
  static LanesOf end() { return LanesOf(0); }
  u32 operator*() const { return std::countr_zero(mask_); }
  void operator++() { mask_ &= mask_ - 1; }
  bool operator==(const LanesOf&) const = default;

 private:
  u64 mask_;
};

// Thrown by a step. The workgroup adds where the wave is.
struct WaveFault {
  Fault::Kind kind;
  std::string message;
  u64 pc = 0;
  std::optional<u32> lane;
  std::optional<Fault::MemoryAccess> access;
};

// For what only the values in registers show to be unsupported.
[[noreturn]] inline void throw_unsupported(const Step* step, std::string_view why, std::optional<u32> lane = {}) {
  throw WaveFault{Fault::Kind::kUnsupported, std::string(kUnsupportedPrefix).append(why), step->pc, lane};
}

}  // namespace wavetank
