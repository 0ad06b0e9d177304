// Which bits of a wave's registers and scratch hold nothing that the program wrote, and where those came from.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "exec/wave.h"

namespace wavetank {

// Has no initialisers, so that an array of them costs nothing until it is used.
struct Origin {
  enum Kind : u32 { kRegister, kGlobal, kLds, kScratch, kShuffle };

  // `entry` is the kernel's.
  static Origin at(Kind kind, u64 pc, u64 entry) { return {kind, i32(i64(pc - entry) / 4)}; }
  u64 pc(u64 entry) const { return entry + i64{dwords_from_entry} * 4; }
  bool operator==(const Origin&) const = default;

  Kind kind : 3;
  i32 dwords_from_entry : 29;  // Of the load or shuffle.
};

// Of one dword.
struct Doubt {
  u32 bits;
  Origin origin;
};

// Rows of a dword for each lane. A mask says which lanes have unknown bits, and is nearly always all that is read.
class RowShadow {
 public:
  // All become known, or else as nothing has written them.
  void reset(u32 rows, bool is_known) {
    if (rows > lanes_.size()) {
      lanes_.resize(rows);
      detailed_.resize(rows);
      details_.reset();
    }
    std::fill_n(lanes_.begin(), rows, is_known ? 0 : ~u64{0});
    if (details_) std::fill_n(detailed_.begin(), rows, 0);
  }

  u64 lanes(u32 row) const { return lanes_[row]; }
  void know(u32 row, u64 lanes) { lanes_[row] &= ~lanes; }
  // Only after `reset`.
  void forget(u32 row) { lanes_[row] = ~u64{0}; }

  // `unwritten` is the origin of a dword that nothing has written.
  Doubt get(u32 row, u32 lane, Origin unwritten = {}) const {
    if ((lanes_[row] >> lane & 1) == 0) return {};
    return details_ && (detailed_[row] >> lane & 1) != 0 ? details_[row * kMaxLanes + lane] : Doubt{~0u, unwritten};
  }

  // Changes only the bits of `field`.
  void set(u32 row, u32 lane, Doubt doubt, u32 field = ~0u, Origin unwritten = {}) {
    doubt.bits &= field;
    if (field != ~0u) {
      const Doubt old = get(row, lane, unwritten);
      doubt = {doubt.bits | (old.bits & ~field), doubt.bits != 0 ? doubt.origin : old.origin};
    }
    if (doubt.bits == 0) return know(row, u64{1} << lane);
    if (!details_) {
      details_ = std::make_unique_for_overwrite<Doubt[]>(lanes_.size() * kMaxLanes);
      std::ranges::fill(detailed_, 0);
    }
    lanes_[row] |= u64{1} << lane;
    detailed_[row] |= u64{1} << lane;
    details_[row * kMaxLanes + lane] = doubt;
  }

 private:
  std::vector<u64> lanes_, detailed_;
  std::unique_ptr<Doubt[]> details_;
};

// SCC follows the scalar registers, both here and in a RegisterSet.
constexpr u32 kSccShadow = kScalarRegisterCount;

struct WaveShadow {
  WaveShadow() { vectors.reset(kMaxVectorRegisters, true); }

  RowShadow vectors, scratch;
  std::array<Doubt, kSccShadow + 1> scalars{};

  // For reports: each lane's latest read of unwritten global memory.
  struct Read {
    Origin origin;
    u64 address;
  };
  std::array<Read, kMaxLanes> latest_reads{};
  bool has_read_unwritten = false;
};

}  // namespace wavetank
