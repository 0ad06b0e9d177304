#pragma once

#include "base/bits.h"
#include "device/processor.h"
#include "semantics/lane_types.h"

namespace wavetank {

// The operand of s_getreg and s_setreg.
struct HardwareField {
  static constexpr u32 kMode = 1, kFlatScratchLow = 20, kFlatScratchHigh = 21, kClusterStatus = 28;

  explicit HardwareField(u32 encoded)
      : id(bit_field(encoded, 0, 6)),
        shift(bit_field(encoded, 6, 5)),
        mask(low_bits(bit_field(encoded, 11, 5) + 1) << shift) {}

  // From gfx10. On gfx942 the first of these numbers is XCC_ID.
  bool is_flat_scratch() const { return id == kFlatScratchLow || id == kFlatScratchHigh; }

  u32 id, shift, mask;
};

// The bits of MODE that s_setreg may not change here: exception enables, GPR_IDX_EN and VSKIP.
constexpr u32 kModeBitsFixed = 0x1ff << 12 | 3 << 27;

// Where gfx1250's MODE shows the register banks, with the result's first.
constexpr unsigned kModeBanksShift = 12;

// gfx12 has no DX10_CLAMP or IEEE bit. It behaves as if the first were set and the second clear.
inline u32 mode_bits_always_set(const Processor& processor) {
  return processor.gfx >= Gfx::k12 ? 1 << Mode::kDx10ClampBit : 0;
}
inline Mode mode_on(const Processor& processor, u32 bits) {
  return {(bits & ~(processor.gfx >= Gfx::k12 ? 1u << Mode::kIeeeBit : 0)) | mode_bits_always_set(processor)};
}

}  // namespace wavetank
