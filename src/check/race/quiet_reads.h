// Most reads are of allocations that nothing writes meanwhile, and those cannot race. But that is known only
// afterwards. So until an allocation is written, each worker just notes its reads in a list, where a loop's are a
// single note. The first write has the lists put into pages. If none comes before the host has waited for the launch,
// they are dropped.
//
// All members are safe to call from any thread.
#pragma once

#include <functional>
#include <map>
#include <shared_mutex>

#include "check/race/budget.h"
#include "check/race/memory_model.h"
#include "check/race/viewpoint.h"

namespace wavetank::race {

class QuietReads {
  struct Area;
  struct Handle;

 public:
  // One worker's own.
  class Cache {
    friend class QuietReads;

    struct Found {
      Extent extent;
      Handle* handle = nullptr;  // Null between allocations.
    };

    u64 generation_ = 0;
    size_t count_ = 0;
    std::array<Found, 64> found_;
    std::array<u8, 256> last_by_pc_{};
  };

  using PutInPages = std::function<void(const Accessor&, std::span<const LaneRun>, u32 bytes, const Viewpoint&)>;

  // `make_putter` is called on the thread that will use its result.
  QuietReads(Budget& budget, std::function<PutInPages()> make_putter);
  ~QuietReads();

  void add_allocation(Extent extent);
  void remove_allocation(u64 begin);

  // Returns false if the read must go into pages.
  bool note(const Accessor& accessor, const WaveAccess& access, const Viewpoint& view, Cache& cache);
  void prepare_for_write(const Accessor& accessor, const WaveAccess& access, const LaunchRecord& launch, Cache& cache);

 private:
  struct Note;
  struct List;
  struct Lists;

  const Cache::Found& find(u64 address, u64 pc, Cache& cache);
  const Cache::Found& search(u64 address, u64 pc, Cache& cache);
  bool make_room(Handle& handle, const std::shared_ptr<const LaunchRecord>& launch);
  void begin_writing(Handle& handle, const LaunchRecord& launch);
  void drop_needless(Area& area, const LaunchRecord& launch);
  void drop(Area& area, size_t index);
  void put_in_pages(Area& area, size_t index);

  Budget& budget_;
  const std::function<PutInPages()> make_putter_;
  std::shared_mutex mutex_;
  std::map<u64, std::unique_ptr<Area>> areas_;  // By their ends.
  std::atomic<u64> generation_ = 0;             // Moves on when they change.
};

}  // namespace wavetank::race
