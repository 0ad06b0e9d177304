// The host's rounding and flushing stand in for the wave's. The host has one setting where the wave has two, so a step
// switches it when it finds the other precision's in force. Most kernels never need to.
#pragma once

#include "exec/wave.h"

namespace wavetank {

// MXCSR: nearest even, denormals kept, exceptions masked.
constexpr u32 kDefaultHostMode = 0x1f80;
constexpr u32 kHostRoundingMask = 0x6000;

constexpr u32 host_mode_for(Mode mode, Precision precision) {
  constexpr std::array<u32, 4> kRounding = {0, 0x4000, 0x2000, 0x6000};
  constexpr u32 kDenormalsAreZero = 0x40, kFlushToZero = 0x8000;
  return kDefaultHostMode | kRounding[mode.rounding(precision)] |
         (mode.keeps_denormal_inputs(precision) ? 0 : kDenormalsAreZero) |
         (mode.keeps_denormal_results(precision) ? 0 : kFlushToZero);
}

inline void switch_host_mode(u32& current, u32 wanted) {
  if (current == wanted) [[likely]]
    return;
  current = wanted;
  // The clobber keeps the loads of operands, and so the arithmetic, below this.
  asm volatile("ldmxcsr %0" : : "m"(current) : "memory");
}

inline void set_mode(Wave& wave, Mode mode) {
  wave.mode = mode;
  wave.wanted_host_mode = {host_mode_for(mode, Precision::kSingle), host_mode_for(mode, Precision::kDouble)};
}

}  // namespace wavetank
