// Each kind of memory is seen through a view with the same members, so that loads, stores and atomics are written once.
#include "check/init/access_follower.h"

#include <algorithm>

#include "check/init/reporter.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

// Calls `visit(address, size, lanes)` for stretches of bytes that together are those of the access.
template <typename Visit>
void for_each_stretch(const WaveAccess& access, Visit visit) {
  for (const LaneRun& run : access.runs) {
    if (run.stride == 0 || access.is_contiguous(run)) {
      visit(run.address, run.stride * (run.lanes - 1) + access.bytes, low_bits(run.lanes) << run.first_lane);
    } else {
      for (u32 nth = 0; nth < run.lanes; ++nth)
        visit(run.address_of(nth), access.bytes, u64{1} << (run.first_lane + nth));
    }
  }
}

class LdsView {
 public:
  LdsView(Wave& wave, Origin unwritten) : shadow_(wave.workgroup->attached.get<LdsShadow>()), unwritten_(unwritten) {}

  // The lanes that may read unknown bits.
  u64 suspects(const WaveAccess& access) {
    u64 found = 0;
    if (shadow_.is_known_below(access.end)) return 0;
    for_each_stretch(access, [&](u64 at, u64 size, u64 lanes) { found |= shadow_.is_known(at, size) ? 0 : lanes; });
    return found;
  }
  void know(const WaveAccess& access) {
    if (!shadow_.is_known_below(access.end))
      for_each_stretch(access, [&](u64 at, u64 size, u64 /*lanes*/) { shadow_.know(at, size); });
  }
  // These take bytes of one dword.
  Doubt get(u32 /*lane*/, u64 address, u32 size) const { return {shadow_.get(address, size), unwritten_}; }
  void set(u32 /*lane*/, u64 address, u32 size, Doubt doubt) { shadow_.set(address, size, doubt.bits); }

 private:
  LdsShadow& shadow_;
  const Origin unwritten_;
};

class ScratchView {
 public:
  ScratchView(WaveShadow& shadow, Origin unwritten) : shadow_(shadow.scratch), unwritten_(unwritten) {}

  u64 suspects(const WaveAccess& access) const {
    u64 found = 0;
    for_each_dword(access, [&](u32 row, u64 lanes, u32 /*field*/) { found |= shadow_.lanes(row) & lanes; });
    return found;
  }
  void know(const WaveAccess& access) {
    for_each_dword(access, [&](u32 row, u64 lanes, u32 field) {
      if (field == ~0u) return shadow_.know(row, lanes);
      for (const u32 lane : LanesOf(lanes & shadow_.lanes(row))) shadow_.set(row, lane, {}, field, kNeverStored);
    });
  }
  Doubt get(u32 lane, u64 address, u32 size) const {
    const Doubt dword = shadow_.get(address / 4, lane, kNeverStored);
    return {u32(bit_field(dword.bits, address % 4 * 8, size * 8)),
            dword.origin == kNeverStored ? unwritten_ : dword.origin};
  }
  void set(u32 lane, u64 address, u32 size, Doubt doubt) {
    const u32 shift = address % 4 * 8;
    shadow_.set(address / 4, lane, {doubt.bits << shift, doubt.origin}, low_bits(size * 8) << shift, kNeverStored);
  }

 private:
  // Stands for whichever load comes. None is at the kernel's entry, as it could have no address.
  static constexpr Origin kNeverStored{Origin::kScratch, 0};

  // Calls `visit(row, lanes, field)`.
  template <typename Visit>
  static void for_each_dword(const WaveAccess& access, Visit visit) {
    const auto visit_all = [&](u64 address, u64 lanes) {
      for (u64 at = address, end = address + access.bytes; at < end; at = (at | 3) + 1)
        visit(at / 4, lanes, u32(low_bits((end - at) * 8) << at % 4 * 8));
    };
    if (access.end - access.lowest == access.bytes) return visit_all(access.lowest, access.lanes);
    access.for_each_lane([&](u32 lane, u64 address) { visit_all(address, u64{1} << lane); });
  }

  RowShadow& shadow_;
  const Origin unwritten_;
};

// One worker's latest finds, by instruction.
struct RecentAllocations {
  std::array<AllocationShadows::Found, 64> found;
};

class GlobalView {
 public:
  GlobalView(Wave& wave, const AllocationShadows& all, u64 pc, Origin unwritten)
      : wave_(wave), all_(all), unwritten_(unwritten) {
    auto& recent = wave.workgroup->thread().attached.get<RecentAllocations>().found;
    found_ = &recent[pc / 4 % recent.size()];
  }

  u64 suspects(const WaveAccess& access) {
    u64 found = 0;
    for_each_watched(access, [&](AllocationShadow& shadow, u64 at, u64 size, u64 lanes) {
      found |= shadow.is_known(at, size) ? 0 : lanes;
    });
    return found;
  }
  void know(const WaveAccess& access) {
    for_each_watched(access, [](AllocationShadow& shadow, u64 at, u64 size, u64 /*lanes*/) { shadow.know(at, size); });
  }
  Doubt get(u32 lane, u64 address, u32 size) {
    AllocationShadow* const shadow = shadow_at(address);
    const u32 bits = shadow != nullptr ? shadow->get(address, clipped(address, size)) : 0;
    if (bits == 0) return {};
    WaveShadow& of_wave = wave_.attached.get<WaveShadow>();
    of_wave.latest_reads[lane] = {unwritten_, address + std::countr_zero(bits) / 8};
    of_wave.has_read_unwritten = true;
    return {bits, unwritten_};
  }
  void set(u32 /*lane*/, u64 address, u32 size, Doubt doubt) {
    if (AllocationShadow* const shadow = shadow_at(address)) shadow->set(address, clipped(address, size), doubt.bits);
  }

 private:
  AllocationShadow* shadow_at(u64 address) {
    if (!found_->bytes.holds(address, 1) || !all_.is_current(*found_)) [[unlikely]]
      *found_ = all_.find(address);
    return found_->shadow.get();
  }
  u64 clipped(u64 address, u64 size) const { return std::min(size, found_->bytes.end - address); }

  template <typename Visit>
  void for_each_watched(const WaveAccess& access, Visit visit) {
    AllocationShadow* const first = shadow_at(access.lowest);
    if (access.end <= found_->bytes.end && (first == nullptr || first->is_known_below(access.end))) return;
    for_each_stretch(access, [&](u64 at, u64 size, u64 lanes) {
      if (AllocationShadow* const shadow = shadow_at(at)) visit(*shadow, at, clipped(at, size), lanes);
    });
  }

  Wave& wave_;
  const AllocationShadows& all_;
  const Origin unwritten_;
  AllocationShadows::Found* found_;
};

// Calls `visit(lane, address, size, offset in the lane's data)` for pieces that cross no dword of either.
template <typename Visit>
void for_each_piece(const WaveAccess& access, u64 lanes, Visit visit) {
  access.for_each_lane([&](u32 lane, u64 address) {
    for (u32 done = 0; (lanes >> lane & 1) != 0 && done < access.bytes;) {
      const u32 offset = access.data_offset + done;
      const u32 size = std::min({access.bytes - done, 4 - offset % 4, u32(4 - (address + done) % 4)});
      visit(lane, address + done, size, offset);
      done += size;
    }
  });
}

class Follower : public AccessListener {
 public:
  Follower(const DoubtPlan::Entry& entry, u64 kernel_entry, DoubtSources sources, const AllocationShadows& allocations,
           Sightings& sightings)
      : pc_(entry.effect.pc),
        kernel_entry_(kernel_entry),
        loaded_(entry.effect.loaded),
        stored_(entry.effect.stored),
        may_load_doubt_(entry.may_load_doubt),
        may_store_doubt_(entry.may_store_doubt),
        is_arithmetic_atomic_(entry.effect.is_arithmetic_atomic),
        sources_(sources),
        allocations_(allocations),
        sightings_(sightings) {}

  void accessed(Wave& wave, const WaveAccess& access) override {
    WaveShadow& shadow = *wave.attached.find<WaveShadow>();
    if (access.space == MemorySpace::kScratch)
      return follow(shadow, access, ScratchView(shadow, origin(Origin::kScratch)));
    if (sources_.shuffles && may_store_doubt_ && access.site.kind != AccessKind::kRead)
      check_store(wave, shadow, access);
    if (!sources_.unwritten) return;
    if (access.space == MemorySpace::kLds) return follow(shadow, access, LdsView(wave, origin(Origin::kLds)));
    follow(shadow, access, GlobalView(wave, allocations_, pc_, origin(Origin::kGlobal)));
  }

 private:
  Origin origin(Origin::Kind kind) const { return Origin::at(kind, pc_, kernel_entry_); }

  // The bit of the register file at which each lane's data starts. The step has it, unless the data passes through a
  // temporary row.
  static u32 first_bit(const WaveAccess& access, const RegisterField& data) {
    const bool is_in_place = access.site.kind != AccessKind::kAtomic && access.step.dst >= kFirstRegisterRow;
    return is_in_place ? (access.step.dst - kFirstRegisterRow) / kRowBytes * 32 : *data.first * 32 + data.shift;
  }

  u64 lanes_storing_doubt(const WaveShadow& shadow, const WaveAccess& access) const {
    if (!may_store_doubt_ || !stored_.is_vector()) return 0;
    const u32 first = first_bit(access, stored_) + access.data_offset * 8;
    u64 lanes = 0;
    for (u32 row = first / 32; row * 32 < first + access.bytes * 8; ++row) lanes |= shadow.vectors.lanes(row);
    return lanes & access.lanes;
  }

  Doubt stored_doubt(const WaveShadow& shadow, const WaveAccess& access, u32 lane, u32 size, u32 offset) const {
    const u32 bit = first_bit(access, stored_) + offset * 8;
    const Doubt dword = shadow.vectors.get(bit / 32, lane);
    return {u32(bit_field(dword.bits, bit % 32, size * 8)), dword.origin};
  }

  void check_store(Wave& wave, const WaveShadow& shadow, const WaveAccess& access) const {
    const u64 suspects = lanes_storing_doubt(shadow, access);
    if (suspects == 0) return;
    u64 lanes = 0;
    Origin first{};
    for_each_piece(access, suspects, [&](u32 lane, u64 /*address*/, u32 size, u32 offset) {
      const Doubt doubt = stored_doubt(shadow, access, lane, size, offset);
      if (doubt.bits == 0 || doubt.origin.kind != Origin::kShuffle) return;
      if (lanes == 0) first = doubt.origin;
      lanes |= u64{1} << lane;
    });
    if (lanes != 0) report_misuse(sightings_, wave, pc_, Misuse::kStore, lanes, first);
  }

  // The result has been cleared by now.
  template <typename View>
  void load(WaveShadow& shadow, const WaveAccess& access, View& memory) const {
    const u64 suspects = memory.suspects(access);
    if (suspects == 0 || !loaded_.first || loaded_.is_exec()) return;
    for_each_piece(access, suspects, [&](u32 lane, u64 address, u32 size, u32 offset) {
      Doubt doubt = memory.get(lane, address, size);
      if (doubt.bits == 0 || (access.site.kind == AccessKind::kAtomic && doubt.bits != ~0u)) return;
      if (loaded_.is_signed && offset + size == access.site.bytes) doubt.bits = sign_extend(doubt.bits, size * 8);
      doubt.bits = doubt.bits << offset % 4 * 8 & low_bits(loaded_.bits);
      if (loaded_.is_scalar()) {
        shadow.scalars[*loaded_.first - kMaxVectorRegisters + offset / 4] = doubt;
      } else {
        const u32 bit = first_bit(access, loaded_);
        doubt.bits <<= bit % 32;
        shadow.vectors.set(bit / 32 + offset / 4, lane, doubt, doubt.bits);
      }
    });
  }

  template <typename View>
  void follow(WaveShadow& shadow, const WaveAccess& access, View memory) const {
    const AccessKind kind = access.site.kind;
    if (kind != AccessKind::kWrite && may_load_doubt_) load(shadow, access, memory);
    if (kind == AccessKind::kRead || (kind == AccessKind::kAtomic && is_arithmetic_atomic_)) return;
    memory.know(access);
    const u64 suspects = kind == AccessKind::kWrite ? lanes_storing_doubt(shadow, access) : 0;
    if (suspects == 0) return;
    for_each_piece(access, suspects, [&](u32 lane, u64 address, u32 size, u32 offset) {
      const Doubt doubt = stored_doubt(shadow, access, lane, size, offset);
      // Outside scratch, a shuffled value has just been reported.
      if (doubt.bits != 0 && (doubt.origin.kind != Origin::kShuffle || access.space == MemorySpace::kScratch))
        memory.set(lane, address, size, doubt);
    });
  }

  const u64 pc_, kernel_entry_;
  const RegisterField loaded_, stored_;
  const bool may_load_doubt_, may_store_doubt_, is_arithmetic_atomic_;
  const DoubtSources sources_;
  const AllocationShadows& allocations_;
  Sightings& sightings_;
};

}  // namespace

AccessListener* follower_for(Emitter& out, const DoubtPlan::Entry& entry, const AccessSite& access,
                             DoubtSources sources, const AllocationShadows& allocations, Sightings& sightings) {
  const bool may_be_scratch =
      access.space == Space::kScratch || access.space == Space::kFlat || access.space == Space::kBuffer;
  const bool matters = access.kind == AccessKind::kRead ? entry.may_load_doubt
                                                        : sources.unwritten || may_be_scratch || entry.may_store_doubt;
  return matters ? out.make<Follower>(entry, out.traits().observed->entry, sources, allocations, sightings) : nullptr;
}

}  // namespace wavetank
