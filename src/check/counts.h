// What --profile counts.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "base/types.h"

namespace wavetank {

struct Counts {
  u64 instructions = 0;                 // Once for each wave.
  u64 active_lanes = 0, all_lanes = 0;  // Of vector instructions.
  u64 scratch_bytes = 0, spill_bytes = 0;
  u64 global_bytes = 0, global_segments = 0, fewest_global_segments = 0;
  u64 lds_passes = 0, lds_conflicts = 0;

  Counts& operator+=(const Counts& other);
};

// With their keys in a report.
constexpr std::array<std::pair<std::string_view, u64 Counts::*>, 10> kCountFields = {{
    {"instructions", &Counts::instructions},
    {"active_lanes", &Counts::active_lanes},
    {"all_lanes", &Counts::all_lanes},
    {"scratch_bytes", &Counts::scratch_bytes},
    {"spill_bytes", &Counts::spill_bytes},
    {"global_bytes", &Counts::global_bytes},
    {"global_segments", &Counts::global_segments},
    {"fewest_global_segments", &Counts::fewest_global_segments},
    {"lds_passes", &Counts::lds_passes},
    {"lds_conflicts", &Counts::lds_conflicts},
}};

inline Counts& Counts::operator+=(const Counts& other) {
  for (const auto& [name, field] : kCountFields) this->*field += other.*field;
  return *this;
}

}  // namespace wavetank
