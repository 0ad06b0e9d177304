#pragma once

#include <initializer_list>
#include <iterator>
#include <random>

#include "base/types.h"

namespace wavetank::random_kernels {

// The same seed gives the same throws with every standard library, which its distributions do not promise.
class Dice {
 public:
  explicit Dice(u64 seed) : engine_(seed) {}

  u64 bits() { return engine_(); }
  u32 below(u64 limit) { return bits() % limit; }
  u32 from_to(u32 lowest, u32 highest) { return lowest + below(highest - lowest + 1); }
  bool percent(u32 chance) { return below(100) < chance; }

  template <typename Range>
  auto& one_of(Range& range) {
    return *std::next(std::begin(range), below(std::size(range)));
  }

  template <typename T>
  T one_of(std::initializer_list<T> list) {
    return list.begin()[below(list.size())];
  }

  // `weight_of` must give more than 0 for some element.
  template <typename Range, typename Weigh>
  const auto& weighted(const Range& range, Weigh weight_of) {
    u64 total = 0;
    for (const auto& element : range) total += weight_of(element);
    auto chosen = std::begin(range);
    for (u64 left = below(total); left >= weight_of(*chosen); ++chosen) left -= weight_of(*chosen);
    return *chosen;
  }

 private:
  std::mt19937_64 engine_;
};

// The low `width` bits favour the values at which arithmetic goes wrong.
inline u64 awkward_integer(Dice& dice, u32 width) {
  const u64 power = u64{1} << dice.below(width), top = u64{1} << (width - 1), small = dice.below(66), any = dice.bits();
  return dice.one_of({small, small, -small, power, power - 1, -power, top - small % 3, any, any, any / power});
}

}  // namespace wavetank::random_kernels
