// A buffer instruction names four scalar registers that describe its buffer: where it is, how its records are laid out
// and which of them are in range. Each generation has moved some of the fields and changed some of the rules.
#pragma once

#include "exec/lane_access.h"

namespace wavetank {

// A resource as one step sees it.
class BufferResource {
 public:
  BufferResource(const Wave& wave, const Step* step)
      : low_(wave.scalar<u64>(step->scalar[0])),
        high_(wave.scalar<u64>(step->scalar[0] + 2)),
        soffset_(wave.scalar_source<u32>(step, 1)),
        flags_(step->modifiers),
        gfx_(gfx_of(step)) {}

  // What a kernel is handed for its scratch, up to gfx10: dwords, interleaved over the lanes.
  static std::array<u64, 2> for_scratch(Gfx gfx, const Wave& wave);

  u64 base() const { return low_ & low_bits(gfx_ == Gfx::k1250 ? 57 : 48); }
  // The scalar offset moves the whole buffer.
  u64 start() const { return base() + soffset_; }

  // As an MTBUF instruction of the generation would encode it.
  u32 format() const {
    if (gfx_ < Gfx::k10) return word3(15, 4) | word3(12, 3) << 4;
    return word3(12, gfx_ < Gfx::k11 ? 7 : 6);
  }
  u32 component_select(unsigned component) const { return word3(3 * component, 3); }

  bool adds_lane_to_index() const {
    if (gfx_ == Gfx::k1250 || has(kBufferScalar) || !add_tid()) return false;
    return !has(kBufferIndexed) || (gfx_ < Gfx::k11 && (!is_gfx942() || low_ >> 63 != 0));
  }

  // Swizzling interleaves the records of a group, so many bytes at a time. Zero if there is none.
  u32 swizzle_unit() const {
    if (has(kBufferScalar)) return 0;
    if (gfx_ == Gfx::k1250) return word3(28, 1) * 16;
    if (gfx_ >= Gfx::k11) return low_ >> 62 == 0 || !(has(kBufferIndexed) || add_tid()) ? 0 : low_ >> 62 == 3 ? 16 : 4;
    if (low_ >> 63 == 0 || (is_gfx942() && !add_tid())) return 0;
    return gfx_ == Gfx::k8 ? 2 << word3(19, 2) : 4;
  }
  u32 swizzle_group() const { return gfx_ == Gfx::k1250 ? 32 : 8 << word3(21, 2); }

  bool has_layout_of_scratch(u32 lanes) const {
    return !has(kBufferIndexed) && adds_lane_to_index() && swizzle_unit() == 4 && swizzle_group() == lanes;
  }
  // Whether all lanes count their offsets from `start`.
  bool is_linear() const { return !has(kBufferIndexed) && swizzle_unit() == 0 && !adds_lane_to_index(); }
  // Whether a lane's offset and the instruction's are added in 32 bits.
  bool offsets_wrap() const { return gfx_ != Gfx::k1250; }

  // Why wavetank cannot use it, or null.
  const char* problem() const;
  // The offsets below this are in range.
  u64 limit(u32 index) const;
  // How many of an access's first bytes are in range.
  u32 bytes_in_range(u32 index, u64 offset, u32 size) const;

  struct Place {
    u64 address;
    u32 contiguous_bytes;
  };
  Place place(u32 index, u64 offset) const;

 private:
  u32 word3(unsigned shift, unsigned width) const { return bit_field(high_, 32 + shift, width); }
  bool has(u8 flag) const { return (flags_ & flag) != 0; }
  bool is_gfx942() const { return gfx_ == Gfx::k942 || gfx_ == Gfx::k950; }
  bool add_tid() const { return word3(23, 1) != 0; }

  u64 records() const;
  u32 stride() const;
  bool is_unbound() const;
  u64 limit_before_gfx10(u32 index) const;
  u64 limit_by_oob_select(u32 index) const;
  u64 limit_on_gfx1250(u32 index) const;

  u64 low_, high_;
  u32 soffset_;
  u8 flags_;
  Gfx gfx_;
};

}  // namespace wavetank
