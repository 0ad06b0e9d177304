#pragma once

#include "base/bits.h"
#include "exec/wave.h"

namespace wavetank {

// The four scalar registers that describe a buffer, as gfx9 lays them out.
class BufferResource {
 public:
  BufferResource(const Wave& wave, u32 slot) : low_(wave.scalar<u64>(slot)), high_(wave.scalar<u64>(slot + 2)) {}

  // What the hardware hands a kernel for its scratch: dwords, interleaved over 64 lanes.
  static BufferResource for_scratch(const void* base, u32 bytes) {
    constexpr u64 kIdentitySelects = 0xfac, kUnsignedDwords = 4 | 4 << 3, kIndexStride64 = 3;
    return {reinterpret_cast<u64>(base) | kSwizzleBit,
            bytes | kIdentitySelects << 32 | kUnsignedDwords << 44 | kIndexStride64 << 53 | kAddLaneBit};
  }

  void write(Wave& wave, u32 slot) const {
    wave.set_scalar(slot, low_);
    wave.set_scalar(slot + 2, high_);
  }

  u64 base() const { return bit_field(low_, 0, 48); }
  u32 stride() const { return bit_field(low_, 48, 14); }
  bool swizzled() const { return (low_ & kSwizzleBit) != 0; }
  u32 records() const { return u32(high_); }
  u32 component_select(unsigned component) const { return bit_field(high_, 32 + 3 * component, 3); }
  u32 number_format() const { return bit_field(high_, 44, 3); }
  u32 data_format() const { return bit_field(high_, 47, 4); }
  u32 index_stride() const { return 8u << bit_field(high_, 53, 2); }
  bool adds_lane_to_index() const { return (high_ & kAddLaneBit) != 0; }

  bool is_scratch(u32 lanes) const { return swizzled() && adds_lane_to_index() && index_stride() == lanes; }
  bool is_linear() const { return !swizzled() && !adds_lane_to_index(); }

 private:
  static constexpr u64 kSwizzleBit = u64{1} << 63, kAddLaneBit = u64{1} << 55;

  BufferResource(u64 low, u64 high) : low_(low), high_(high) {}

  u64 low_, high_;
};

}  // namespace wavetank
