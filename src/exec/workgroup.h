#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "device/occupancy.h"
#include "exec/barriers.h"
#include "exec/dispatch.h"
#include "exec/extent_cache.h"

namespace wavetank {

// Memory that grows on demand. It is never cleared, so what is not touched is not committed.
class RawBuffer {
 public:
  u8* at_least(size_t bytes);

 private:
  struct alignas(64) Line {
    std::array<u8, 64> bytes;
  };
  std::unique_ptr<Line[]> lines_;
  size_t capacity_ = 0;
};

// Nothing lies this far after a wave's scratch, so that a stack which outgrows it does not run into another.
constexpr u64 gap_after_scratch(u64 bytes) { return std::min<u64>(8 * bytes, 256 << 10); }

struct WaveStorage {
  Wave wave;
  RawBuffer scratch;
  u64 dispatch_serial_number = 0;  // What the wave is prepared for.
  decltype(Dispatch::user_scalars) first_scalars;
};

// What the workgroups on one host thread share.
struct ThreadState {
  explicit ThreadState(MemoryMap& memory) : extents(memory) {}

  ExtentCache extents;
  u32 host_mode = 0;  // No valid mode, so the first use sets it.
  // The last to end is the first to be reused. Without barriers every wave then has the same, cached, registers.
  std::vector<std::unique_ptr<WaveStorage>> spare_waves;

  Attachments attached;
  bool is_looking_ahead = false;  // At an access, for its listeners.
};

// Runs one workgroup after another on one host thread.
class Workgroup {
 public:
  enum class Progress : u8 {
    kDone,
    kWorking,
    kPolling,   // Some wave may be waiting for another workgroup.
    kSleeping,  // All waves are.
  };

  explicit Workgroup(ThreadState& thread) : thread_(thread) {}

  void start(const Dispatch& dispatch, u64 index);
  // Gives each wave one turn, which may take it through many barriers. Throws a Fault.
  Progress run();
  void add_positions(std::vector<WavePosition>& positions) const;
  CompiledCode::Choice choice() const { return choice_; }

  // For observers.
  const Dispatch& dispatch() const { return *dispatch_; }
  ThreadState& thread() const { return thread_; }
  u64 index() const { return index_; }
  u32 wave_count() const { return wave_count_; }
  // Null before its start and after its end.
  Wave* wave(u32 index) const { return index < started_ && waves_[index] ? &waves_[index]->wave : nullptr; }
  // The scratch of the wave that has `address` in its own. On a GPU scratch is global memory like any other: GCC keeps
  // its stacks there, reaches them by global addresses, and lets the waves of a workgroup use each other's.
  std::optional<Extent> scratch_at(u64 address) const;
  // With no lane, the first active one stands for the wave.
  WavePosition position(const Wave& wave, u64 pc, std::optional<u32> lane) const;
  Attachments attached;

 private:
  template <typename Subject>
  void tell_observers(void (Observer::*event)(Subject&), Subject& subject) const;
  void choose_code();
  bool may_run_as_twins() const;
  void number_workitems();
  std::span<const std::unique_ptr<WaveStorage>> started_waves() const { return {waves_.data(), started_}; }
  void prepare_for_dispatch(WaveStorage& storage) const;
  Wave& take_wave(u32 index);
  void number_wave(Wave& wave, u32 index) const;
  void start_wave();
  void part(Wave& twins);
  void run_wave(Wave& wave);
  u32 run_successors(u32 index);
  Progress why_unfinished() const;

  ThreadState& thread_;
  const Dispatch* dispatch_ = nullptr;
  const Step* entry_ = nullptr;
  CompiledCode::Choice choice_;
  bool waves_take_over_ = false;
  u64 dispatch_serial_number_ = 0, index_ = 0;
  Dim3 id_{}, size_{};
  u32 wave_count_ = 0, started_ = 0;
  std::array<std::unique_ptr<WaveStorage>, kMaxWorkgroupWaves> waves_;  // Null before its start and after its end.
  Barriers barriers_;
  RawBuffer lds_storage_;
  u8* lds_ = nullptr;

  // What the work-items' IDs depend on.
  struct Shape {
    Dim3 size{};
    u32 lanes = 0, dimensions = 0, id_registers = 0;

    bool operator==(const Shape&) const = default;
  } shape_;
  u32 workitems_ = 0;
  std::vector<WorkitemIds> ids_;  // By wave, then by register.
};

}  // namespace wavetank
