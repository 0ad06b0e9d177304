// The history of global memory: a Page for each that a kernel has touched. All members are safe to call from any
// thread.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <shared_mutex>

#include "check/race/page.h"
#include "check/race/quiet_reads.h"

namespace wavetank::race {

class GlobalHistory {
  struct Chunk;

 public:
  // One worker's own.
  class Cache {
    friend class GlobalHistory;

    struct FoundChunk {
      u64 number = ~u64{0};
      Chunk* chunk = nullptr;
    };

    // A line that enough lower workgroups have read. Knowing that spares the workers from taking turns at its page.
    struct CrowdedLine {
      const Accessor* accessor = nullptr;
      u64 line = 0, mask = 0;
      u32 above = 0, launch = 0;
    };

    QuietReads::Cache quiet_;
    u64 generation_ = 0;
    u64 crowded_launch_ = 0;
    std::array<FoundChunk, 256> chunks_;
    std::array<CrowdedLine, 2048> crowded_;
  };

  GlobalHistory();
  ~GlobalHistory();

  // Before `add`, which is needed only if this returns true.
  bool prepare(const Accessor& accessor, const WaveAccess& access, const Viewpoint& view, bool may_signal,
               Cache& cache) {
    if (writes(accessor.role)) quiet_.prepare_for_write(accessor, access, **view.launch, cache.quiet_);
    const bool is_plain = accessor.role == Role::kRead && view.now.tick == 0 &&
                          view.now.phase == view.barriers_passed && view.known.empty();
    return may_signal || !is_plain || !quiet_.note(accessor, access, view, cache.quiet_);
  }
  // Returns false if the budget kept some of it from being recorded. `may_signal` is whether flags could order it.
  bool add(const Accessor& accessor, std::span<const LaneRun> runs, u32 bytes, const Viewpoint& view, bool may_signal,
           Cache& cache, std::vector<Conflict>& conflicts);

  // As Page::polled.
  u64 polled(const LaunchRecord& launch, u64 line) const;
  // Calls `visit` for other launches that have written any of these bytes, and that `launch` does not follow.
  void for_each_other_writer(const LaunchRecord& launch, std::span<const LaneRun> runs, u32 bytes, Cache& cache,
                             const std::function<void(const LaunchRecord&)>& visit);

  void expect(const Region& region);
  void forget(const Region& region);
  u64 bytes() const { return budget_.used(); }

 private:
  struct LockedPage;

  void refresh(Cache& cache) const;
  LockedPage& page_at(u64 address, Cache& cache);
  Chunk& chunk_numbered(u64 number);
  QuietReads::PutInPages make_putter();

  Budget budget_;
  QuietReads quiet_;
  mutable std::shared_mutex mutex_;
  std::map<u64, std::unique_ptr<Chunk>> chunks_;
  std::atomic<u64> generation_ = 0;  // Moves on when a chunk ends.
};

}  // namespace wavetank::race
