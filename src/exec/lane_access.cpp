#include "exec/lane_access.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/buffer_resource.h"
#include "exec/extent_cache.h"
#include "exec/observer.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

bool in_scratch(const Wave& wave, u64 address, u32 size) {
  const u64 begin = reinterpret_cast<u64>(wave.scratch);
  return Extent{begin, begin + wave.scratch_bytes}.holds(address, size);
}

[[noreturn, gnu::cold]] void throw_bad_access(Wave& wave, const Step* step, u64 address, u32 size, Access access,
                                              std::optional<u32> lane) {
  const bool read_only = access == Access::kWrite && wave.extents->pages_allow(address, size, Access::kRead);
  throw WaveFault{Fault::Kind::kBadAccess,
                  fmt::format("{} {} {} address {:#x}", describe(access, size),
                              access == Access::kWrite ? "to" : "from", read_only ? "read-only" : "unmapped", address),
                  step->pc, lane, Fault::MemoryAccess{address, size, access}};
}

// The part of an access that stays within one dword.
u32 to_dword_end(u32 offset, u32 size) { return std::min(size, 4 - offset % 4); }

class LaneAccess {
 public:
  LaneAccess(Wave& wave, const Step* step, u32 lane, u32 done, u32 size, Access access)
      : wave_(wave), step_(step), lane_(lane), done_(done), rest_(size - done), access_(access) {}

  Piece locate() const {
    const u32 low = wave_.row(step_->src[0])[lane_], high = wave_.row(step_->src[1])[lane_];
    const u32 offset = low + step_->control + done_;
    switch (step_->space) {
      case Space::kFlat:
        // Hardware picks the aperture before it adds the instruction's offset.
        if (high == kSharedAperture) return in_lds(offset);
        if (high == kPrivateAperture) return in_private(scratch_base(wave_, step_), offset, lane_);
        if (SharedScratch::holds(step_, high))
          return in_shared_scratch((u64{high} << 32 | low) + step_->control + done_);
        [[fallthrough]];
      case Space::kGlobal:
        return in_global((u64{high} << 32 | low) + step_->control + done_, rest_);
      case Space::kGlobalBased:
        return in_global(wave_.scalar_source<u64>(step_, 0) + low + step_->control + done_, rest_);
      case Space::kLds:
        return in_lds(offset);
      case Space::kScratch:
        return in_private(scratch_base(wave_, step_), offset + wave_.scalar_source<u32>(step_, 1), lane_);
      default:
        return in_buffer(low, high);
    }
  }

 private:
  Piece in_global(u64 address, u32 size) const {
    return {locate_global(wave_, step_, address, size, access_, lane_), size, false};
  }

  Piece in_lds(u32 address) const {
    const u32 limit = lds_limit(wave_, step_);
    if (address < limit) return {wave_.lds + address, std::min(rest_, limit - address), true};
    if (done_ == 0 || address == limit)
      report_stray(wave_, step_, {MemorySpace::kLds, address - done_, done_ + rest_, access_, lane_});
    return {nullptr, to_dword_end(address, rest_), true};
  }

  // Each dword of a work-item's scratch lies beside the same dword of the wave's other lanes.
  Piece in_private(u64 base, u32 offset, u32 owner) const {
    const u64 address = base + (u64{offset} / 4 * wave_.lanes + owner) * 4 + offset % 4;
    const u32 size = to_dword_end(offset, rest_);
    if (in_scratch(wave_, address, size)) return {host_pointer(address), size, true};
    const i64 place = i64(base - reinterpret_cast<u64>(wave_.scratch)) / wave_.lanes + i32(offset);
    if (report_stray(wave_, step_, {MemorySpace::kScratch, u64(place - done_), done_ + rest_, access_, lane_, true}))
      return {nullptr, rest_, true};
    throw WaveFault{Fault::Kind::kScratchOverflow,
                    fmt::format("{} at offset {} of the work-item's private memory, which has {} bytes",
                                describe(access_, done_ + rest_), place, wave_.scratch_bytes / wave_.lanes),
                    step_->pc, lane_};
  }

  Piece in_shared_scratch(u64 address) const {
    const u64 owner =
        bit_field(address, SharedScratch::kLaneShift, SharedScratch::kTagShift - SharedScratch::kLaneShift);
    const i64 offset = i64(address - (owner << SharedScratch::kLaneShift) - SharedScratch::base_of(wave_));
    // No other wave's scratch lies this close.
    const bool is_own = owner < wave_.lanes && u64(std::abs(offset)) <= 8 * wave_.scratch_bytes;
    if (!is_own) throw_unsupported(step_, "its address is in the private memory of another wave, or of none", lane_);
    return in_private(scratch_base(wave_, step_), u32(offset), owner);
  }

  Piece in_buffer(u32 own_offset, u32 index) const {
    const BufferResource buffer(wave_, step_);
    if (buffer.has_layout_of_scratch(wave_.lanes) &&
        buffer.base() - reinterpret_cast<u64>(wave_.scratch) <= wave_.scratch_bytes)
      return in_private(buffer.start(), own_offset + step_->control + done_, lane_);
    if (const char* problem = buffer.problem()) throw_unsupported(step_, problem, lane_);

    if (buffer.adds_lane_to_index()) index += lane_;
    const u64 sum = u64{own_offset} + step_->control, offset = buffer.offsets_wrap() ? u32(sum) : sum;
    const u32 in_range = buffer.bytes_in_range(index, offset, done_ + rest_);
    if (done_ >= in_range) return {nullptr, rest_, false};
    const BufferResource::Place place = buffer.place(index, offset + done_);
    return in_global(place.address, std::min(place.contiguous_bytes, in_range - done_));
  }

  Wave& wave_;
  const Step* step_;
  u32 lane_, done_, rest_;
  Access access_;
};

// A flag and its value often share 8 or 16 bytes, and another thread must not see one without the other.
void copy_untorn(u8* to, const u8* from, u32 size) {
  using Eight [[gnu::aligned(1), gnu::may_alias]] = volatile u64;
  using Pair = u64 __attribute__((ext_vector_type(2)));
  using Sixteen [[gnu::aligned(1), gnu::may_alias]] = volatile Pair;
  u32 at = 0;
  for (; at + 16 <= size; at += 16) *reinterpret_cast<Sixteen*>(to + at) = *reinterpret_cast<const Sixteen*>(from + at);
  for (; at + 8 <= size; at += 8) *reinterpret_cast<Eight*>(to + at) = *reinterpret_cast<const Eight*>(from + at);
  std::memcpy(to + at, from + at, size - at);
}

}  // namespace

std::string describe(Access access, u64 size) {
  return fmt::format("{} of {} byte{}", access == Access::kWrite ? "write" : "read", size, size == 1 ? "" : "s");
}

Piece locate(Wave& wave, const Step* step, u32 lane, u32 done, u32 size, Access access) {
  return LaneAccess(wave, step, lane, done, size, access).locate();
}

u8* locate_global(Wave& wave, const Step* step, u64 address, u32 size, Access access, std::optional<u32> lane) {
  if (wave.extents->find(step, address, size, access) != nullptr) return host_pointer(address);
  const u64 in_stack = address - reinterpret_cast<u64>(wave.scratch);
  if (in_stack < wave.scratch_bytes + gap_after_scratch(wave.scratch_bytes))
    throw WaveFault{Fault::Kind::kScratchOverflow,
                    fmt::format("{} at offset {} of the wave's stack, which has {} bytes", describe(access, size),
                                in_stack, wave.scratch_bytes),
                    step->pc, lane};
  // It may span two extents, or lie outside one that a checker has narrowed.
  const bool would_fault = !wave.extents->pages_allow(address, size, access);
  const bool reported = report_stray(wave, step, {MemorySpace::kGlobal, address, size, access, lane, would_fault});
  if (!would_fault) return host_pointer(address);
  if (reported) return nullptr;
  throw_bad_access(wave, step, address, size, access, lane);
}

void transfer_bytes(Wave& wave, const Step* step, u32 lane, u8* data, u32 size, Access access) {
  for (u32 done = 0; done < size;) {
    const Piece piece = locate(wave, step, lane, done, size, access);
    if (piece.data == nullptr) {
      if (access == Access::kRead) std::memset(data + done, 0, piece.size);
    } else if (access == Access::kRead) {
      copy_untorn(data + done, piece.data, piece.size);
    } else {
      copy_untorn(piece.data, data + done, piece.size);
    }
    done += piece.size;
  }
}

void transfer_lanes(Wave& wave, const Step* step, u64 lanes, Access access) {
  const u32 dwords = divide_up(step->bytes, 4);
  for (const u32 lane : LanesOf(lanes)) {
    std::array<u32, 4> data{};
    u32* const registers = wave.row(step->dst) + lane;
    if (access == Access::kWrite)
      for (u32 i = 0; i < dwords; ++i) data[i] = registers[i * kMaxLanes];
    transfer_bytes(wave, step, lane, reinterpret_cast<u8*>(data.data()), step->bytes, access);
    if (access == Access::kRead)
      for (u32 i = 0; i < dwords; ++i) registers[i * kMaxLanes] = data[i];
  }
}

}  // namespace wavetank
