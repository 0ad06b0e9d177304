#pragma once

#include "base/types.h"

namespace wavetank {

// Both count real time: there is no model of how long an instruction takes.
constexpr u64 kShaderClockHertz = 1'000'000'000;  // s_memtime
constexpr u64 kRealTimeClockHertz = 100'000'000;  // s_memrealtime

}  // namespace wavetank
