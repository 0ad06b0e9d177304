// Multiply-adds that mix f16 with f32.
#pragma once

#include "semantics/division.h"

namespace wavetank::lane {

// Rounds once. The host is in the mode of f16, so that of f32 is applied to the sources here.
inline f16 fma_to_f16(Mode mode, f32 a, f32 b, f32 c) {
  const bool host_flushes = !mode.keeps_denormal_inputs(Precision::kDouble);
  const auto source = [&](f32 x) {
    if (!mode.keeps_denormal_inputs(Precision::kSingle)) x = flushed(x);
    return host_flushes ? widened(x) : f64(x);
  };
  const f64 sum = sum_rounded_to_odd(source(a) * source(b), source(c));
  // All sums this small round alike, and a smaller one could be flushed on its way through f32.
  constexpr f64 kTiny = 0x1p-100;
  return round_to_f16(host_flushes && sum != 0 && absolute(sum) < kTiny ? __builtin_copysign(kTiny, sum) : sum);
}

// The unfused forms have no f16 denormals, whatever the mode.
inline f32 widen_flushed(f16 a) { return flushed(a); }
inline f16 narrow_flushed(f32 a) { return flushed(f16(a)); }

}  // namespace wavetank::lane
