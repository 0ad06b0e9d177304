#include "check/race/quiet_reads.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/bits.h"
#include "check/race/spin_lock.h"

namespace wavetank::race {
namespace {

constexpr size_t kBlockBytes = 8192;
// An allocation's lists may take that multiple of what has been read of it, and the blocks that get them started.
constexpr u64 kMostMultiple = 5, kFreeBytes = 16 * kBlockBytes;
constexpr size_t kMostLaunches = 8;

}  // namespace

// A wave's reads at one instruction, each a step further in memory and in time. The runs of the first follow it.
struct QuietReads::Note {
  const Accessor* accessor;
  Moment moment;
  i32 step;
  u32 times;
  u8 phases_per_step, bytes, run_count;

  std::span<LaneRun> runs() { return {reinterpret_cast<LaneRun*>(this + 1), run_count}; }

  bool extend(const Accessor& by, const WaveAccess& access, const Moment& now) {
    if (accessor != &by || now.workgroup != moment.workgroup || now.wave != moment.wave ||
        access.runs.size() != run_count || access.bytes != bytes)
      return false;
    const LaneRun* const first = runs().data();
    const i32 next_step = times == 1 ? i32(access.runs[0].address - first->address) : step;
    const u8 next_phases = times == 1 ? u8(now.phase - moment.phase) : phases_per_step;
    u64 differences = now.phase - moment.phase - next_phases * times;
    for (size_t i = 0; i < run_count; ++i) {
      const LaneRun& run = access.runs[i];
      differences |= (run.address - first[i].address - i64{next_step} * times) | (run.stride ^ first[i].stride) |
                     (run.first_lane ^ first[i].first_lane) | (run.lanes ^ first[i].lanes);
    }
    if (differences != 0) return false;
    step = next_step;
    phases_per_step = next_phases;
    ++times;
    return true;
  }
};

// One worker's, for one launch.
struct QuietReads::List {
  struct Block {
    size_t used = 0;
    alignas(Note) std::array<u8, kBlockBytes> bytes;
  };

  std::vector<std::unique_ptr<Block>> blocks;
  u64 signature = 0;
};

// One launch's.
struct QuietReads::Lists {
  std::shared_ptr<const LaunchRecord> launch;
  std::map<const Handle*, List> by_worker;
  u64 bytes = 0;

  // The same for launches that read the same bytes at the same instructions, however they were shared out.
  u64 signature() const {
    u64 sum = 0;
    for (const auto& [handle, list] : by_worker) sum += list.signature;
    return sum;
  }
};

// One worker's way into one allocation. Launches are named by their serial numbers.
struct alignas(64) QuietReads::Handle {
  Area* area = nullptr;
  u64 bypassed_by = 0, written_by = 0;

  SpinLock lock;  // For the rest.
  u64 noted_by = 0;
  List* list = nullptr;
  List::Block* block = nullptr;
  std::array<Note*, 64> latest{};  // By a hash of the instruction and the wave.
};

struct QuietReads::Area {
  Extent extent;
  std::vector<std::atomic<u64>> is_page_read;  // A bit for each.
  std::atomic<u64> pages_read = 0;

  std::mutex mutex;  // For the rest. It is taken before a handle's lock.
  TaskSet writers;
  u64 too_many_for = 0;  // A launch whose lists did not fit.
  u64 bytes = 0;
  std::vector<std::unique_ptr<Lists>> launches;  // The oldest first.
  std::map<const Cache*, Handle> handles;

  void stop_noting() {
    for (auto& [cache, handle] : handles) {
      const std::scoped_lock lock(handle.lock);
      handle.noted_by = 0;
    }
  }

  bool reads_new_page(u64 address) {
    const u64 page = (address - extent.begin) / kPageBytes, bit = u64{1} << page % 64;
    std::atomic<u64>& word = is_page_read[page / 64];
    return (word.load(std::memory_order_relaxed) & bit) == 0 && (word.fetch_or(bit) & bit) == 0;
  }
};

QuietReads::QuietReads(Budget& budget, std::function<PutInPages()> make_putter)
    : budget_(budget), make_putter_(std::move(make_putter)) {}

QuietReads::~QuietReads() = default;

void QuietReads::add_allocation(Extent extent) {
  auto area = std::make_unique<Area>();
  area->extent = extent;
  area->is_page_read = std::vector<std::atomic<u64>>(divide_up(extent.end - extent.begin, 64 * kPageBytes));
  const std::unique_lock lock(mutex_);
  areas_[extent.end] = std::move(area);
  ++generation_;
}

void QuietReads::remove_allocation(u64 begin) {
  const std::unique_lock lock(mutex_);
  const auto area = areas_.upper_bound(begin);
  if (area == areas_.end() || area->second->extent.begin != begin) return;
  budget_.add_bytes(-i64(area->second->bytes));
  budget_.add_pages(Budget::kInNotes, -i64(area->second->pages_read));
  areas_.erase(area);
  ++generation_;
}

inline const QuietReads::Cache::Found& QuietReads::find(u64 address, u64 pc, Cache& cache) {
  const Cache::Found& last = cache.found_[cache.last_by_pc_[pc / 4 % cache.last_by_pc_.size()]];
  const bool is_current = cache.generation_ == generation_.load(std::memory_order_acquire);
  return is_current && last.extent.holds(address, 1) ? last : search(address, pc, cache);
}

const QuietReads::Cache::Found& QuietReads::search(u64 address, u64 pc, Cache& cache) {
  if (const u64 generation = generation_; std::exchange(cache.generation_, generation) != generation) cache.found_ = {};
  auto found =
      std::ranges::find_if(cache.found_, [&](const Cache::Found& one) { return one.extent.holds(address, 1); });
  if (found == cache.found_.end()) {
    found = cache.found_.begin() + cache.count_++ % cache.found_.size();
    const std::shared_lock lock(mutex_);
    const auto after = areas_.upper_bound(address);
    Area* const area = after != areas_.end() ? after->second.get() : nullptr;
    if (area != nullptr && area->extent.begin <= address) {
      const std::scoped_lock area_lock(area->mutex);
      const auto [handle, is_new] = area->handles.try_emplace(&cache);
      if (is_new) handle->second.area = area;
      *found = {area->extent, &handle->second};
    } else {
      *found = {
          {after != areas_.begin() ? std::prev(after)->first : 0, area != nullptr ? area->extent.begin : ~u64{0}}};
    }
  }
  cache.last_by_pc_[pc / 4 % cache.last_by_pc_.size()] = found - cache.found_.begin();
  return *found;
}

bool QuietReads::note(const Accessor& accessor, const WaveAccess& access, const Viewpoint& view, Cache& cache) {
  const auto& [extent, handle] = find(access.lowest, accessor.pc, cache);
  const u64 launch = (*view.launch)->serial_number;
  if (handle == nullptr || handle->bypassed_by == launch || access.end > extent.end) return false;

  const size_t size = sizeof(Note) + access.runs.size_bytes();
  std::unique_lock lock(handle->lock);
  while (handle->noted_by != launch || handle->block->used + size > kBlockBytes) [[unlikely]] {
    lock.unlock();
    if (!make_room(*handle, *view.launch)) {
      handle->bypassed_by = launch;
      return false;
    }
    lock.lock();
  }

  u64 signature = accessor.pc;
  for (const LaneRun& run : access.runs) {
    signature = signature * 31 + run.address + (u64{u32(run.stride)} << 8 | run.lanes);
    if (handle->area->reads_new_page(run.address)) [[unlikely]] {
      ++handle->area->pages_read;
      budget_.add_pages(Budget::kInNotes, 1);
    }
  }
  handle->list->signature += signature * std::rotl(signature, 29);

  Note*& latest = handle->latest[(accessor.pc / 4 * 5 + view.now.wave) % handle->latest.size()];
  if (latest != nullptr && latest->extend(accessor, access, view.now)) return true;
  latest = new (&handle->block->bytes[handle->block->used])
      Note{&accessor, view.now, 0, 1, 0, u8(access.bytes), u8(access.runs.size())};
  handle->block->used += size;
  for (LaneRun* to = latest->runs().data(); const LaneRun& run : access.runs) new (to++) LaneRun(run);
  return true;
}

bool QuietReads::make_room(Handle& handle, const std::shared_ptr<const LaunchRecord>& launch) {
  Area& area = *handle.area;
  const std::scoped_lock area_lock(area.mutex);
  if (area.too_many_for == launch->serial_number || !launch->task.follows.has_all(area.writers)) return false;
  const auto find_own = [&] {
    return std::ranges::find_if(area.launches, [&](const auto& lists) { return lists->launch == launch; });
  };
  if (find_own() == area.launches.end()) {
    drop_needless(area, *launch);
    area.launches.push_back(std::make_unique<Lists>(Lists{launch}));
  }
  const auto is_full = [&] {
    return area.launches.size() > kMostLaunches || !budget_.allows(kBlockBytes, Budget::kWanted) ||
           area.bytes > area.pages_read * kPageBytes * kMostMultiple + kFreeBytes * area.handles.size();
  };
  while (is_full()) {
    const bool is_own = area.launches.front()->launch == launch;
    put_in_pages(area, 0);
    if (!is_own) continue;
    area.too_many_for = launch->serial_number;
    return false;
  }

  Lists& lists = **find_own();
  lists.bytes += sizeof(List::Block);
  area.bytes += sizeof(List::Block);
  budget_.add_bytes(sizeof(List::Block));
  const std::scoped_lock lock(handle.lock);
  if (std::exchange(handle.noted_by, launch->serial_number) != launch->serial_number) handle.latest = {};
  handle.list = &lists.by_worker[&handle];
  handle.block = handle.list->blocks.emplace_back(std::make_unique_for_overwrite<List::Block>()).get();
  return true;
}

// Whatever races with a launch's reads races at the same places with those of a later one that repeats them.
void QuietReads::drop_needless(Area& area, const LaunchRecord& launch) {
  for (size_t index = area.launches.size(); index-- > 0;) {
    const Lists& lists = *area.launches[index];
    const auto repeats_it = [&](const std::unique_ptr<Lists>& later) {
      return launch.follows(*later->launch) && later->launch->follows(*lists.launch) &&
             later->signature() == lists.signature();
    };
    if (launch.is_settled(*lists.launch) ||
        std::any_of(area.launches.begin() + index + 1, area.launches.end(), repeats_it))
      drop(area, index);
  }
}

void QuietReads::drop(Area& area, size_t index) {
  area.bytes -= area.launches[index]->bytes;
  budget_.add_bytes(-i64(area.launches[index]->bytes));
  area.launches.erase(area.launches.begin() + index);
}

void QuietReads::put_in_pages(Area& area, size_t index) {
  area.stop_noting();
  Lists& lists = *area.launches[index];
  const PutInPages put = make_putter_();
  for (auto& [handle, list] : lists.by_worker) {
    for (std::unique_ptr<List::Block>& block : list.blocks) {
      for (size_t at = 0; at < block->used;) {
        Note& note = *std::launder(reinterpret_cast<Note*>(&block->bytes[at]));
        at += sizeof(Note) + note.runs().size_bytes();
        for (u32 time = 0; time < note.times; ++time) {
          put(*note.accessor, note.runs(), note.bytes, {&lists.launch, note.moment, note.moment.phase});
          note.moment.phase += note.phases_per_step;
          for (LaneRun& run : note.runs()) run.address += note.step;
        }
      }
      block.reset();
      lists.bytes -= sizeof(List::Block);
      area.bytes -= sizeof(List::Block);
      budget_.add_bytes(-i64(sizeof(List::Block)));
    }
  }
  drop(area, index);
}

void QuietReads::prepare_for_write(const Accessor& accessor, const WaveAccess& access, const LaunchRecord& launch,
                                   Cache& cache) {
  const auto prepare_at = [&](u64 address) {
    const auto& [extent, handle] = find(address, accessor.pc, cache);
    if (handle != nullptr && handle->written_by != launch.serial_number) begin_writing(*handle, launch);
    return extent;
  };
  if (access.end > prepare_at(access.lowest).end)
    access.for_each_lane([&](u32 /*lane*/, u64 address) { prepare_at(address); });
}

void QuietReads::begin_writing(Handle& handle, const LaunchRecord& launch) {
  Area& area = *handle.area;
  const std::scoped_lock lock(area.mutex);
  handle.written_by = handle.bypassed_by = launch.serial_number;
  area.writers.add(launch.task.id);
  drop_needless(area, launch);
  for (size_t index = 0; index < area.launches.size();) {
    if (launch.follows(*area.launches[index]->launch)) {
      ++index;
    } else {
      put_in_pages(area, index);
    }
  }
}

}  // namespace wavetank::race
