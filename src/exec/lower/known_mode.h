// What lowering can tell of MODE's rounding and denormal bits. Compilers change them for a few instructions at a time.
#pragma once

#include <vector>

#include "semantics/lane_types.h"

namespace wavetank {

struct FlowGraph;

struct KnownMode {
  static constexpr u32 kRounding = 0xf << Mode::kRoundShift, kDenormals = 0xf << Mode::kDenormShift;

  static constexpr KnownMode of(Mode mode, u32 unknown_bits = 0) {
    return {{mode.bits & ~unknown_bits}, {mode.bits | unknown_bits}};
  }

  // Each is false if it cannot be told.
  bool rounds_to_nearest(Precision p) const { return most.rounding(p) == 0; }
  bool keeps_inputs(Precision p) const { return least.keeps_denormal_inputs(p); }
  bool keeps_results(Precision p) const { return least.keeps_denormal_results(p); }
  bool flushes_inputs(Precision p) const { return !most.keeps_denormal_inputs(p); }
  bool flushes_results(Precision p) const { return !most.keeps_denormal_results(p); }

  Mode least, most;  // The bits that must be set, and those that may be.
};

// By site. Waves may come from other code to any site that `starts_block`, and have `entry` when they do.
std::vector<KnownMode> modes_before_sites(const FlowGraph& graph, KnownMode entry);

}  // namespace wavetank
