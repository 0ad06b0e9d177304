#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "exec/memory_map.h"

namespace wavetank::race {

// Keeps the history of global memory within a multiple of the pages that kernels have touched.
class Budget {
 public:
  // The multiples. What is merely wanted gives way first, which keeps room for bytes that have no record at all.
  // Growing layers leave holes in the heap, which add up to another fifth.
  enum Need : u8 { kWanted = 5, kEssential = 6 };
  // A page may be counted both ways, so only the larger count is trusted.
  enum Count : u8 { kInPages, kInNotes };

  // A small array may be touched by more instructions than any multiple of it has room for.
  static constexpr i64 kFreePages = 1024;

  bool allows(u64 bytes, Need need) const {
    const i64 pages = std::max({pages_[kInPages].load(), pages_[kInNotes].load(), kFreePages});
    return used_ + i64(bytes) <= pages * i64(kPageBytes * need);
  }
  void add_pages(Count count, i64 pages) { pages_[count] += pages; }
  void add_bytes(i64 bytes) { used_ += bytes; }
  u64 used() const { return used_; }

 private:
  std::array<std::atomic<i64>, 2> pages_{};
  std::atomic<i64> used_ = 0;
};

}  // namespace wavetank::race
