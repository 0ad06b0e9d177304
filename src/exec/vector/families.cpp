#include "exec/vector/families.h"

WAVETANK_BEGIN_HOST

const HostHandlers& handlers() {
  // Never destroyed: workers may still be running while the process exits.
  static const HostHandlers* const kHandlers = [] {
    auto* all = new HostHandlers;
    for (const auto add : {add_bitwise, add_comparisons, add_conversions, add_floating, add_half_floating, add_integer,
                           add_modifiers, add_permutes, add_ramps, add_transfers})
      add(*all);
    return all;
  }();
  return *kHandlers;
}

WAVETANK_END_HOST
