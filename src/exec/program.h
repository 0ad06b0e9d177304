#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "exec/lower/emitter.h"
#include "exec/lower/known_mode.h"
#include "exec/memory_map.h"

namespace wavetank {

// A kernel's code as steps. Each function is lowered when a wave first reaches it. Safe to use from any worker.
class Program {
 public:
  Program(const CodeTraits& traits, const MemoryMap& memory);

  const CodeTraits& traits() const { return traits_; }
  // Before any code is lowered.
  void weave_in_observers_of(Kernel& kernel) { traits_.observed = &kernel; }

  // Null if there is no code at that location.
  const Step* steps_at(u64 location) {
    const Entry* recent = recent_for(location).load(std::memory_order_acquire);
    return recent != nullptr && recent->first == location ? recent->second : find_or_lower(location);
  }

  // For a wave that comes from other code, which may have changed its mode.
  const Step* steps_at(u64 location, Mode mode) {
    const u64 changed = mode.bits ^ traits_.initial_mode.bits;
    return steps_at(location | (changed & KnownMode::kDenormals) << kChangedDenormalsShift |
                    ((changed & KnownMode::kRounding) != 0 ? kOtherRounding : 0));
  }

  // Where twins start. Null if the kernel cannot run as twins.
  const Step* twin_steps(u64 entry) {
    std::call_once(twins_lowered_, [&] { lower_for_twins(entry); });
    return twin_steps_;
  }

  // All the code that a location reaches by direct branches.
  std::vector<Site> sites_from(u64 location) const;

  // Assembly text, or the raw words.
  std::string describe(u64 pc) const;
  bool borrows_lanes(u64 pc) const;

 private:
  using Entry = std::pair<const u64, const Step*>;

  // Code is lowered apart for waves whose mode is no longer what it was at their start. Its entries say how that has
  // changed, in the bits of `kParts`: an instruction is entered only at its first part.
  static constexpr u64 kOtherRounding = kNextPart;
  static constexpr unsigned kChangedDenormalsShift = std::countr_zero(kNextPart) + 1 - Mode::kDenormShift;

  std::atomic<const Entry*>& recent_for(u64 location) { return recent_[location / 4 % recent_.size()]; }
  const Step* find_or_lower(u64 location);
  void lower_for_twins(u64 entry);
  std::span<const u8> fetch(u64 pc) const;

  CodeTraits traits_;
  const MemoryMap& memory_;
  const Decoder decoder_;

  std::mutex mutex_;
  std::deque<LoweredCode> code_;
  std::unordered_map<u64, const Step*> entries_;
  std::once_flag twins_lowered_;
  const Step* twin_steps_ = nullptr;
  // Lets calls and returns find their steps without the lock.
  std::array<std::atomic<const Entry*>, 512> recent_{};
};

}  // namespace wavetank
