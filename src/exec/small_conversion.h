#pragma once

#include <array>
#include <optional>

#include "semantics/small_float.h"

namespace wavetank {

// What a step that converts to or from a small format is to do. Elements lie end to end in consecutive rows.
struct SmallConversion {
  static constexpr u32 kMostElements = 32;

  struct Side {
    lane::SmallFormat format;
    u32 first_bit = 0;
  };
  // The elements of several sources take turns.
  struct Input {
    u32 row = 0;
    bool neg = false, abs = false;
  };
  // Each lane takes an E8M0 scale from a register.
  struct Scales {
    u32 row = 0;
    // By half of the wave: where in the register the scale starts.
    std::array<u32, 2> first_bit{};
    // If there is one, every lane reads in the 16 lanes from this one on.
    std::optional<u32> first_lane;
  };

  Side from, to;
  u32 count = 1;
  u32 input_count = 1;
  std::array<Input, 2> inputs{};
  std::optional<Scales> scales;
  std::optional<u32> seed_row;
};

}  // namespace wavetank
