// FP16_OVFL: an infinite f16 result becomes the largest number, even at a pole, unless a source is infinite.
#pragma once

#include "semantics/float_format.h"

namespace wavetank::lane {

template <typename T>
constexpr bool is_infinite_source(T a) {
  if constexpr (Floating<T>) return is_infinite(a);
  return false;
}

template <auto kLane, typename Function = decltype(kLane)>
struct WithOverflowMode;

template <auto kLane, typename... Sources>
struct WithOverflowMode<kLane, f16 (*)(Sources...)> {
  static f16 run(Sources... sources, Mode mode) {
    const f16 result = kLane(sources...);
    const bool overflowed = is_infinite(result) && !(is_infinite_source(sources) || ...);
    return from_bits<f16>(bits_of(result) - (overflowed && mode.saturates()));
  }
};

template <auto kLane>
constexpr auto kWithOverflowMode = &WithOverflowMode<kLane>::run;

}  // namespace wavetank::lane
