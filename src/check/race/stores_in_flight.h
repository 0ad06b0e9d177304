// Whether two stores leave the same value is decided by comparing the second with what is in memory. But a store is
// recorded just before it is made, so for a moment another worker can know of one that memory does not show yet.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>

#include "base/types.h"

namespace wavetank::race {

class StoresInFlight {
 public:
  // One worker's.
  class alignas(64) Slot {
   public:
    void begin(u32 workgroup) { state_.store(++count_ << kCountShift | workgroup, std::memory_order_relaxed); }
    void end() { state_.store(0, std::memory_order_release); }

   private:
    friend class StoresInFlight;
    std::atomic<u64> state_ = 0;
    u64 count_ = 0;
  };

  Slot& add_worker() {
    const std::scoped_lock lock(mutex_);
    return slots_.emplace_back();
  }

  // Waits for the store that `workgroup` is making, if it is making one. Returns false if that is not to be, because it
  // waits in the same way and one of the two must go first, or because it has faulted.
  bool wait_for(u32 workgroup, Slot& own) {
    const u64 own_state = own.state_.fetch_or(kWaiting);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    bool is_made = true;
    for (size_t index = 0; Slot* other = slot(index); ++index) {
      const u64 store = other->state_ | kWaiting;
      if (other == &own || store == kWaiting || u32(store) != workgroup) continue;
      for (u64 state = other->state_; is_made && (state | kWaiting) == store; state = other->state_) {
        const bool goes_first =
            (state & kWaiting) != 0 && std::pair(u32(own_state), &own) < std::pair(workgroup, other);
        is_made = !goes_first && std::chrono::steady_clock::now() < deadline;
        std::this_thread::yield();
      }
    }
    own.state_ = own_state;
    return is_made;
  }

 private:
  static constexpr unsigned kCountShift = 33;
  static constexpr u64 kWaiting = u64{1} << 32;

  Slot* slot(size_t index) {
    const std::scoped_lock lock(mutex_);
    return index < slots_.size() ? &slots_[index] : nullptr;
  }

  std::mutex mutex_;
  std::deque<Slot> slots_;
};

}  // namespace wavetank::race
