#include "check/race/global_history.h"

#include <mutex>

#include "check/race/spin_lock.h"

namespace wavetank::race {
namespace {

constexpr u64 kChunkPages = 64, kChunkBytes = kChunkPages * kPageBytes;

// Other regions may share their pages with memory that outlasts them.
bool is_allocation(const Region& region) {
  return region.kind == Region::Kind::kDeviceAllocation || region.kind == Region::Kind::kHostAllocation;
}

}  // namespace

struct GlobalHistory::LockedPage {
  SpinLock lock;  // `mutex_` may be held already, and so must not be taken meanwhile.
  Page page;
};

struct GlobalHistory::Chunk {
  std::array<LockedPage, kChunkPages> pages;

  LockedPage& at(u64 address) { return pages[address / kPageBytes % kChunkPages]; }
};

GlobalHistory::GlobalHistory() : quiet_(budget_, [this] { return make_putter(); }) {}
GlobalHistory::~GlobalHistory() = default;

// The reads came before any write that they could race with, so what they seem to conflict with is later.
QuietReads::PutInPages GlobalHistory::make_putter() {
  return [this, cache = std::make_shared<Cache>()](const Accessor& accessor, std::span<const LaneRun> runs, u32 bytes,
                                                   const Viewpoint& view) {
    std::vector<Conflict> ignored;
    add(accessor, runs, bytes, view, false, *cache, ignored);
  };
}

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

bool GlobalHistory::add(const Accessor& accessor, std::span<const LaneRun> runs, u32 bytes, const Viewpoint& view,
                        bool may_signal, Cache& cache, std::vector<Conflict>& conflicts) {
  refresh(cache);
  const Granule granule = granule_of(runs, bytes);
  const u32 launch = (*view.launch)->serial_number;
  // What races with such a read also races with one of the lower workgroups', unless a flag orders those.
  const bool may_skip = !may_signal && !conflict(accessor.role, accessor.role);
  const bool looks_first = may_skip && cache.crowded_launch_ == launch;
  const auto crowded_line = [&](u64 line) -> Cache::CrowdedLine& {
    return cache.crowded_[(line / line_bytes(granule) + accessor.pc * 77) % cache.crowded_.size()];
  };

  Page::Visit visit(accessor, bytes, granule, view, &budget_, conflicts);
  std::unique_lock<SpinLock> held;
  u64 entered = ~u64{0};
  for (const LaneRun& run : runs) {
    if (repeats_read(accessor, runs, run)) continue;
    for_each_footprint(run, bytes, granule, [&](const Footprint& footprint) {
      if (looks_first) {
        const Cache::CrowdedLine& known = crowded_line(footprint.line);
        if (known.line == footprint.line + granule && known.accessor == &accessor && known.launch == launch &&
            (footprint.mask & ~known.mask) == 0 && view.now.workgroup > known.above)
          return;
      }
      if (const u64 page = footprint.line / kPageBytes; std::exchange(entered, page) != page) {
        if (held) held.unlock();
        LockedPage& locked = page_at(footprint.line, cache);
        held = std::unique_lock(locked.lock);
        visit.enter(locked.page);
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
  if (chunk == chunks_.end()) return 0;
  LockedPage& locked = chunk->second->at(line);
  const std::scoped_lock held(locked.lock);
  return locked.page.polled(launch, line);
}

void GlobalHistory::for_each_other_writer(const LaunchRecord& launch, std::span<const LaneRun> runs, u32 bytes,
                                          Cache& cache, const std::function<void(const LaunchRecord&)>& visit) {
  refresh(cache);
  for (const LaneRun& run : runs) {
    for_each_footprint(run, bytes, kByte, [&](const Footprint& footprint) {
      LockedPage& locked = page_at(footprint.line, cache);
      const std::scoped_lock held(locked.lock);
      locked.page.for_each_concurrent(launch, footprint.line, [&](Role role, const LaunchRecord& other, u64 touched) {
        if (writes(role) && &other != &launch && (touched & footprint.mask) != 0) visit(other);
      });
    });
  }
}

void GlobalHistory::expect(const Region& region) {
  if (is_allocation(region) && region.size != 0) quiet_.add_allocation({region.begin, region.begin + region.size});
}

void GlobalHistory::forget(const Region& region) {
  if (is_allocation(region)) quiet_.remove_allocation(region.begin);
  const u64 end = region.begin + region.size;
  const std::unique_lock lock(mutex_);
  auto chunk = chunks_.lower_bound(region.begin / kChunkBytes);
  while (chunk != chunks_.end() && chunk->first * kChunkBytes < end) {
    const u64 start = chunk->first * kChunkBytes;
    for (u64 at = std::max(start, region.begin & -kPageBytes); at < std::min(start + kChunkBytes, end);
         at += kPageBytes) {
      auto& [page_lock, page] = chunk->second->at(at);
      const std::scoped_lock held(page_lock);
      if (page.is_unused()) continue;
      budget_.add_bytes(-i64(page.bytes()));
      budget_.add_pages(Budget::kInPages, -1);
      page = {};
    }
    if (is_allocation(region) && region.begin <= start && start + kChunkBytes <= end) {
      chunk = chunks_.erase(chunk);
      budget_.add_bytes(-i64(sizeof(Chunk)));
      ++generation_;
    } else {
      ++chunk;
    }
  }
}

}  // namespace wavetank::race
