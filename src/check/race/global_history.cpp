#include "check/race/global_history.h"

#include <mutex>
#include <thread>

namespace wavetank::race {
namespace {

constexpr u64 kChunkPages = 64, kChunkBytes = kChunkPages * kPageBytes;

}  // namespace

struct GlobalHistory::LockedPage {
  std::atomic<bool> is_held = false;
  Page page;
};

struct GlobalHistory::Chunk {
  std::array<LockedPage, kChunkPages> pages;

  LockedPage& at(u64 address) { return pages[address / kPageBytes % kChunkPages]; }
};

// Holds one page's lock at a time. `mutex_` may be held already, and so must not be taken meanwhile.
class GlobalHistory::Holder {
 public:
  Holder() = default;
  Holder(const Holder&) = delete;
  ~Holder() { release(); }

  Page& hold(LockedPage& locked) {
    while (locked.is_held.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait_for(locked);
    held_ = &locked;
    return locked.page;
  }

  void release() {
    if (held_ != nullptr) std::exchange(held_, nullptr)->is_held.store(false, std::memory_order_release);
  }

 private:
  static void wait_for(const LockedPage& locked) {
    constexpr int kEagerTries = 1000;
    for (int tries = 0; locked.is_held.load(std::memory_order_relaxed); ++tries)
      if (tries > kEagerTries) std::this_thread::yield();
  }

  LockedPage* held_ = nullptr;
};

GlobalHistory::GlobalHistory() = default;
GlobalHistory::~GlobalHistory() = default;

GlobalHistory::Chunk& GlobalHistory::chunk_numbered(u64 number) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = chunks_.find(number); found != chunks_.end()) return *found->second;
  }
  const std::unique_lock lock(mutex_);
  std::unique_ptr<Chunk>& chunk = chunks_[number];
  if (chunk == nullptr) {
    chunk = std::make_unique<Chunk>();
    budget_.add_bytes(sizeof(Chunk));
  }
  return *chunk;
}

void GlobalHistory::refresh(Cache& cache) const {
  const u64 generation = generation_.load(std::memory_order_acquire);
  if (std::exchange(cache.generation_, generation) != generation) cache.chunks_ = {};
}

inline GlobalHistory::LockedPage& GlobalHistory::page_at(u64 address, Cache& cache) {
  const u64 number = address / kChunkBytes;
  // Large allocations are aligned alike, so the low bits alone would collide.
  Cache::FoundChunk& found = cache.chunks_[(number + number / 251) % cache.chunks_.size()];
  if (found.number != number) [[unlikely]]
    found = {number, &chunk_numbered(number)};
  return found.chunk->at(address);
}

bool GlobalHistory::add(const Accessor& accessor, const WaveAccess& access, const Viewpoint& view, bool may_signal,
                        Cache& cache, std::vector<Conflict>& conflicts) {
  refresh(cache);
  const Granule granule = granule_of(access.runs, access.bytes);
  const u32 launch = (*view.launch)->serial_number;
  // What races with such a read also races with one of the lower workgroups', unless a flag orders those.
  const bool may_skip = !may_signal && !conflict(accessor.role, accessor.role);
  const bool looks_first = may_skip && cache.crowded_launch_ == launch;
  const auto crowded_line = [&](u64 line) -> Cache::CrowdedLine& {
    return cache.crowded_[(line / line_bytes(granule) + accessor.pc * 77) % cache.crowded_.size()];
  };

  Page::Visit visit(accessor, access.bytes, granule, view, &budget_, conflicts);
  Holder holder;
  u64 entered = ~u64{0};
  for (const LaneRun& run : access.runs) {
    if (repeats_read(accessor, access.runs, run)) continue;
    for_each_footprint(run, access.bytes, granule, [&](const Footprint& footprint) {
      if (looks_first) {
        const Cache::CrowdedLine& known = crowded_line(footprint.line);
        if (known.line == footprint.line + granule && known.accessor == &accessor && known.launch == launch &&
            (footprint.mask & ~known.mask) == 0 && view.now.workgroup > known.above)
          return;
      }
      if (const u64 page = footprint.line / kPageBytes; std::exchange(entered, page) != page) {
        holder.release();
        visit.enter(holder.hold(page_at(footprint.line, cache)));
      }
      visit.touch(footprint, run);
      if (visit.crowded != 0 && may_skip) {
        cache.crowded_launch_ = launch;
        crowded_line(footprint.line) = {&accessor, footprint.line + granule, std::exchange(visit.crowded, 0),
                                        visit.crowded_above, launch};
      }
    });
  }
  return !visit.has_left_out;
}

u64 GlobalHistory::polled(const LaunchRecord& launch, u64 line) const {
  const std::shared_lock lock(mutex_);
  const auto chunk = chunks_.find(line / kChunkBytes);
  return chunk == chunks_.end() ? 0 : Holder().hold(chunk->second->at(line)).polled(launch, line);
}

void GlobalHistory::for_each_other_writer(const LaunchRecord& launch, std::span<const LaneRun> runs, u32 bytes,
                                          Cache& cache, const std::function<void(const LaunchRecord&)>& visit) {
  refresh(cache);
  for (const LaneRun& run : runs) {
    for_each_footprint(run, bytes, kByte, [&](const Footprint& footprint) {
      LockedPage& locked = page_at(footprint.line, cache);
      Holder().hold(locked).for_each_concurrent(
          launch, footprint.line, [&](Role role, const LaunchRecord& other, u64 touched) {
            if (writes(role) && &other != &launch && (touched & footprint.mask) != 0) visit(other);
          });
    });
  }
}

void GlobalHistory::forget(const Region& region) {
  // Other regions may share their pages with memory that is still in use.
  const bool owns_pages =
      region.kind == Region::Kind::kDeviceAllocation || region.kind == Region::Kind::kHostAllocation;
  const u64 end = region.begin + region.size;
  const std::unique_lock lock(mutex_);
  auto chunk = chunks_.lower_bound(region.begin / kChunkBytes);
  while (chunk != chunks_.end() && chunk->first * kChunkBytes < end) {
    const u64 start = chunk->first * kChunkBytes;
    for (u64 at = std::max(start, region.begin & -kPageBytes); at < std::min(start + kChunkBytes, end);
         at += kPageBytes) {
      Holder holder;
      Page& page = holder.hold(chunk->second->at(at));
      if (page.is_unused()) continue;
      budget_.add_bytes(-i64(page.bytes()));
      budget_.add_pages(-1);
      page = {};
    }
    if (owns_pages && region.begin <= start && start + kChunkBytes <= end) {
      chunk = chunks_.erase(chunk);
      budget_.add_bytes(-i64(sizeof(Chunk)));
      ++generation_;
    } else {
      ++chunk;
    }
  }
}

}  // namespace wavetank::race
