#pragma once

#include "base/bits.h"
#include "device/processor.h"

namespace wavetank {

// The operand of s_waitcnt: how many operations of each kind may still be under way after it.
struct WaitCounts {
  WaitCounts(Gfx gfx, u32 bits) {
    const auto field = [&](unsigned shift, unsigned width) { return u8(bit_field(bits, shift, width)); };
    if (gfx >= Gfx::k11) {
      vm = field(10, 6);
      exports = field(0, 3);
      lgkm = field(4, 6);
    } else {
      vm = field(0, 4) | (gfx >= Gfx::k9 ? field(14, 2) << 4 : 0);
      exports = field(4, 3);
      lgkm = field(8, gfx >= Gfx::k10 ? 6 : 4);
    }
  }

  u8 vm, exports, lgkm;
};

}  // namespace wavetank
