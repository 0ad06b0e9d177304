#include "exec/buffer_resource.h"

namespace wavetank {
namespace {

constexpr u64 kUnlimited = ~u64{0};

u64 remaining(u64 all, u64 used) { return all - std::min(all, used); }

}  // namespace

std::array<u64, 2> BufferResource::for_scratch(Gfx gfx, const Wave& wave) {
  constexpr u64 kSwizzled = u64{1} << 63, kIdentitySelects = 0xfac, kAddLane = 1 << 23;
  constexpr u64 kDwordsBeforeGfx10 = 4 << 12 | 4 << 15 | 1 << 19;
  constexpr u64 kUncheckedDwords = 20 << 12 | 1 << 24 | 2 << 28;
  const u64 group = std::countr_zero(wave.lanes / 8) << 21;
  const u64 word3 = kIdentitySelects | kAddLane | group | (gfx < Gfx::k10 ? kDwordsBeforeGfx10 : kUncheckedDwords);
  return {reinterpret_cast<u64>(wave.scratch) | kSwizzled, wave.scratch_bytes | word3 << 32};
}

u64 BufferResource::records() const {
  return gfx_ == Gfx::k1250 ? low_ >> 57 | bit_field(high_, 0, 38) << 7 : u32(high_);
}

u32 BufferResource::stride() const {
  if (gfx_ == Gfx::k1250) return word3(12, 14) * (has(kBufferScalar) ? 1 : std::array{1, 4, 8, 32}[word3(26, 2)]);
  // A record for each lane may be large, and has no use for a data format.
  const bool extended = gfx_ < Gfx::k10 && adds_lane_to_index() && !has(kBufferFormatted);
  return bit_field(low_, 48, 14) | (extended ? word3(15, 4) << 14 : 0);
}

// A resource without a format stands for no buffer at all, even to instructions that convert nothing.
bool BufferResource::is_unbound() const {
  if (gfx_ == Gfx::k1250 || has(kBufferFormatted)) return false;
  return gfx_ < Gfx::k10 ? word3(15, 4) == 0 && !add_tid() : format() == 0;
}

const char* BufferResource::problem() const {
  if (has(kBufferScalar)) return nullptr;
  if (gfx_ >= Gfx::k11 && word3(30, 2) != 0) return "its resource is not a buffer";
  if (gfx_ == Gfx::k12 && word3(18, 2) != 0 && stride() != 0) return "its resource scales the stride";
  return nullptr;
}

u64 BufferResource::limit_before_gfx10(u32 index) const {
  if (adds_lane_to_index() && !has(kBufferIndexed)) return kUnlimited;
  if (gfx_ == Gfx::k8 && (swizzle_unit() == 0 || stride() == 0))
    return remaining(records(), soffset_ + u64{index} * stride());
  if (has(kBufferIndexed) && stride() != 0) return index < records() ? kUnlimited : 0;
  return remaining(records(), is_gfx942() ? soffset_ : 0);
}

u64 BufferResource::limit_by_oob_select(u32 index) const {
  switch (word3(28, 2)) {
    case 0:
      return index < records() ? stride() : 0;
    case 1:
      return index < records() ? kUnlimited : 0;
    case 2:
      return records() != 0 ? kUnlimited : 0;
    default: {
      const u64 left = remaining(records(), soffset_);
      return swizzle_unit() == 0 || stride() == 0 ? left : index < left ? stride() : 0;
    }
  }
}

u64 BufferResource::limit_on_gfx1250(u32 index) const {
  if (swizzle_unit() != 0) return kUnlimited;
  const u64 in_buffer = remaining(records(), u64{index} * stride());
  return remaining(word3(29, 1) != 0 ? std::min<u64>(in_buffer, stride()) : in_buffer, soffset_);
}

u64 BufferResource::limit(u32 index) const {
  if (has(kBufferScalar)) return records() * std::max(stride(), 1u);
  if (is_unbound() || problem() != nullptr) return 0;
  return gfx_ < Gfx::k10     ? limit_before_gfx10(index)
         : gfx_ < Gfx::k1250 ? limit_by_oob_select(index)
                             : limit_on_gfx1250(index);
}

u32 BufferResource::bytes_in_range(u32 index, u64 offset, u32 size) const {
  const u64 room = remaining(limit(index), offset);
  if (room >= size) return size;
  if (has(kBufferFormatted)) return 0;
  // An unindexed access that crosses the end loses one dword more on gfx1250.
  const bool loses_more = gfx_ == Gfx::k1250 && !has(kBufferIndexed | kBufferScalar);
  return remaining(round_down(room, 4), loses_more ? 4 : 0);
}

BufferResource::Place BufferResource::place(u32 index, u64 offset) const {
  const u32 unit = swizzle_unit(), group = swizzle_group();
  if (unit == 0) return {start() + u64{index} * stride() + offset, ~0u};
  // gfx1250 swizzles the scalar offset with the others.
  const u64 origin = gfx_ == Gfx::k1250 ? base() : start(), at = offset + (start() - origin);
  const u64 before = u64{index / group} * stride() + round_down(at, unit);
  return {origin + before * group + index % group * unit + at % unit, u32(unit - at % unit)};
}

}  // namespace wavetank
