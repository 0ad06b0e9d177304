// What kernels may touch. Device pointers are host pointers, so this map is all that keeps a wild access away from
// the host's own memory.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "base/types.h"

namespace wavetank {

constexpr u64 kPageBytes = 4096;

// Locked host memory gets a second address with this bit set, which no host address has.
constexpr u64 kAliasBit = u64{1} << 47;
inline u8* host_pointer(u64 address) { return reinterpret_cast<u8*>(address & ~kAliasBit); }

// The high halves of flat addresses that mean LDS and scratch.
constexpr u32 kSharedAperture = 0x1'0000;
constexpr u32 kPrivateAperture = 0x2'0000;

enum class Access : u8 { kRead, kWrite, kExecute };

struct Region {
  enum class Kind : u8 {
    kRuntime,  // Queues and signals.
    kDeviceAllocation,
    kHostAllocation,
    kLocked,
    kCode,  // Any segment of a code object.
    // Parts of other regions. Only checkers know of these.
    kVariable,
    kPoolBlock,
  };

  u64 begin = 0;
  u64 size = 0;      // As asked for. Kernels may touch all of each page that it reaches into, as on hardware.
  std::string what;  // For reports: "device allocation", "locked host memory".
  bool writable = true;
  bool executable = false;
  Kind kind = Kind::kRuntime;
};

// A run of whole pages, unless a MemoryWatcher has narrowed it.
struct Extent {
  u64 begin = 0, end = 0;

  bool holds(u64 address, u64 size) const { return address - begin < end - begin && size <= end - address; }
};

// Follows a MemoryMap for the checkers. It is called on any thread, and without the map's locks.
class MemoryWatcher {
 public:
  virtual ~MemoryWatcher() = default;

  virtual void added(const Region& region) = 0;
  virtual void removed(const Region& region) = 0;
  // What waves may touch unremarked, of the `pages` around `address`. See Observer::strayed for the rest.
  virtual Extent narrowed(Extent pages, u64 address, Access access) const = 0;
};

// All members are safe to call from any thread.
class MemoryMap {
 public:
  // Before any region is added.
  void set_watcher(MemoryWatcher* watcher) { watcher_ = watcher; }
  // On return no wave still uses an extent that was found before. Must not be called while running a wave.
  void wait_for_caches();

  // Regions may overlap, and may repeat: two locks of host memory can share a page.
  void add(Region region);

  // Removes one region that was added with this address and size. On return no kernel can still reach it, so its
  // memory may be released. Must not be called while running a wave; a Launch's `on_done` may call it.
  void remove(u64 begin, u64 size);

  // Pages around `address` that all allow `access`.
  std::optional<Extent> find(u64 address, Access access) const;

  // The region that holds `address`, or else the one closest to it.
  std::optional<Region> nearest(u64 address) const;

 private:
  friend class ExtentCache;

  // Pages that the same regions cover.
  struct Run {
    u64 end = 0;
    std::array<u32, 3> regions_allowing{};  // By Access.
  };

  void count(const Region& region, int change);
  void split_run_at(u64 address);

  MemoryWatcher* watcher_ = nullptr;
  mutable std::shared_mutex mutex_;
  std::multimap<u64, Region> regions_;
  std::map<u64, Run> runs_;

  // Each removal starts a generation, and waits until no cache that is in use dates from an earlier one.
  static constexpr u64 kNotInUse = ~u64{0};
  std::atomic<u64> generation_ = 0;
  std::mutex caches_mutex_;
  std::vector<const std::atomic<u64>*> cache_generations_;
};

// Pages around `address` that the process itself has mapped for `access`.
std::optional<Extent> find_in_process(u64 address, Access access);

}  // namespace wavetank
