// What each byte of memory belongs to, and where on the host that was made and freed.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <shared_mutex>

#include "check/host_stack.h"
#include "exec/memory_map.h"

namespace wavetank {

struct LedgerEntry {
  Region region;
  HostStack made_at;
  std::optional<HostStack> freed_at;
  bool is_claimed = false;  // HIP made it for the program, and not for itself.

  u64 end() const { return region.begin + region.size; }
  bool holds(u64 address) const { return address - region.begin < region.size; }
};

// It follows the regions of the MemoryMap. An area of a region may be divided into parts, which are device variables or
// the blocks of a memory pool; bytes between its parts belong to nothing. Addresses here never have kAliasBit.
// All members are safe to call from any thread.
class Ledger {
 public:
  using Entry = std::shared_ptr<const LedgerEntry>;
  using Clock = std::chrono::steady_clock;

  void add(const Region& region);
  // With the parts in it.
  void remove(const Region& region);

  // Makes the region that starts at `begin` read-only, whatever the MemoryMap lets through.
  void protect(u64 begin);
  void claim(u64 begin);

  void divide(Extent area, Region::Kind of_parts);
  // Forgets the divided areas that start in `range`, and their parts.
  void join(Extent range);
  // Returns false, and changes nothing, unless the part lies in a divided area and overlaps no other.
  bool add_part(const Region& part);
  // Returns the part that starts at `begin`, if there is one.
  Entry remove_part(u64 begin);

  // The live part that holds `address`, or outside divided areas the live region. Null if there is none.
  Entry owner_of(u64 address) const;
  // The owner, after the bytes around `address` that all belong to it.
  std::pair<Extent, Entry> bounds_around(u64 address) const;
  // The live region that holds `address`, whether or not that part of it is divided.
  Entry region_at(u64 address) const;
  // Whether the bytes belonged together, as one part or in no divided area, until some time after `time`.
  bool was_whole_since(Extent bytes, Clock::time_point time) const;
  // The owner, or else what last held the address and has been freed, or else what is nearest. Null if nothing is.
  Entry nearest(u64 address) const;
  std::vector<Entry> live_regions() const;

  bool has_had_pools() const { return has_had_pools_; }
  // Whether a writable variable has ever followed an array with no padding between.
  bool has_touching_arrays() const { return has_touching_arrays_; }

 private:
  Entry find_region(u64 address) const;
  void change(u64 begin, void (*edit)(LedgerEntry&));
  void retire(Extent bytes);
  Entry part_at(u64 address) const;
  std::optional<Extent> area_at(u64 address) const;
  void note_freed(const LedgerEntry& entry);

  std::atomic<bool> has_had_pools_ = false, has_touching_arrays_ = false;
  mutable std::shared_mutex mutex_;
  std::multimap<u64, Entry> regions_;  // By begin, as are the next two.
  std::map<u64, Entry> parts_;
  std::map<u64, u64> area_ends_;
  std::deque<Entry> freed_;                                   // The latest first.
  std::deque<std::pair<Extent, Clock::time_point>> retired_;  // Likewise.
  u64 largest_lock_ = 0;  // Only locks overlap, so this bounds the search for a region.
};

}  // namespace wavetank
