// Which bytes of LDS and of device allocations have been written.
//
// The host may write to an allocation through its pointer, and nothing tells us. So a new allocation is filled with a
// pattern, and a byte counts as unwritten only while the shadow says so and the pattern is still there.
//
// Memory mostly fills from its start. Each shadow knows how far that has come, and an access below there needs no look
// at it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <shared_mutex>
#include <vector>

#include "exec/memory_map.h"

namespace wavetank {

// A bit for each bit.
class LdsShadow {
 public:
  // All become unknown.
  void reset(u32 bytes);

  bool is_known_below(u64 end) { return end <= known_end_ || end <= advance(); }
  bool is_known(u64 address, u64 size) const;
  void know(u64 address, u64 size);
  // The unknown bits of up to 4 bytes.
  u32 get(u64 address, u32 size) const;
  void set(u64 address, u32 size, u32 bits);

 private:
  u64 advance();

  std::vector<u64> words_;
  u64 known_end_ = 0;
};

// A bit for each byte of one allocation. Addresses must lie in it. All members are safe to call from any thread.
class AllocationShadow {
 public:
  // As a float of any size it is nearly zero, and as a signed integer it ends most loops at once.
  static constexpr u8 kPattern = 0x8b;

  // Fills the bytes with the pattern.
  explicit AllocationShadow(Extent of_bytes);

  bool is_known_below(u64 end) {
    return end - bytes.begin <= known_bytes_.load(std::memory_order_relaxed) || end - bytes.begin <= advance();
  }
  // It may say no of what the host has written. `get` finds that out.
  bool is_known(u64 address, u64 size);
  void know(u64 address, u64 size);
  // The unknown bits of up to 4 bytes. A byte that is unknown in part counts as known.
  u32 get(u64 address, u32 size);
  void set(u64 address, u32 size, u32 bits);

  const Extent bytes;

 private:
  template <typename Visit>
  void for_words(u64 address, u64 size, Visit visit);
  bool is_unwritten(u64 address);
  u64 advance();

  std::vector<std::atomic<u64>> written_;
  std::atomic<u64> known_bytes_ = 0;
};

// All members are safe to call from any thread.
class AllocationShadows {
 public:
  // Addresses around one that have the same shadow, or that have none.
  struct Found {
    Extent bytes;
    std::shared_ptr<AllocationShadow> shadow;
    u64 generation = 0;
  };

  void add(const Region& region);
  void remove(const Region& region);
  Found find(u64 address) const;
  bool is_current(const Found& found) const { return found.generation == generation_.load(std::memory_order_relaxed); }

  // For the runtime's copies and fills.
  void write(u64 to, std::optional<u64> from, u64 size) const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<u64, std::shared_ptr<AllocationShadow>> by_end_;
  std::atomic<u64> generation_ = 1;
};

}  // namespace wavetank
