// FP16_OVFL: an f16 result that overflows becomes the largest number. An infinity that is the true answer stays.
#pragma once

#include "semantics/float_format.h"

namespace wavetank::lane {

template <typename T>
constexpr bool is_infinite_source(T a) {
  if constexpr (Floating<T>) return is_infinite(a);
  return false;
}

// Zero is the pole of every function of one source that has a pole.
template <typename... Sources>
constexpr bool is_pole(Sources... sources) {
  if constexpr (sizeof...(Sources) == 1) return ((sources == 0) && ...);
  return false;
}

template <auto kLane, typename Function = decltype(kLane)>
struct WithOverflowMode;

template <auto kLane, typename... Sources>
struct WithOverflowMode<kLane, f16 (*)(Sources...)> {
  static f16 run(Sources... sources, Mode mode) {
    const f16 result = kLane(sources...);
    const bool overflowed = is_infinite(result) && !(is_infinite_source(sources) || ...) && !is_pole(sources...);
    return from_bits<f16>(bits_of(result) - (overflowed && mode.saturates()));
  }
};

template <auto kLane>
constexpr auto kWithOverflowMode = &WithOverflowMode<kLane>::run;

}  // namespace wavetank::lane
