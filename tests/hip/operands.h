// Runs an operation on the device and on the host, over special and random operands, and compares the bits.
#pragma once

#include <algorithm>
#include <utility>

#include "harness.h"

namespace wavetank::test {

// The first, second and third operands of each type are fixed arrays, in memory that both sides can read. Side by side
// they hold every pair of special values, then random values, then every triple of special values.
constexpr unsigned kSpecials = 32;
constexpr unsigned kPairsAndRandom = 32763;  // No whole number of waves.
constexpr unsigned kOperands = kPairsAndRandom + kSpecials * kSpecials * kSpecials;

const void* operand_array(Element element, size_t position);

template <typename T>
const T* operands(size_t position) {
  return static_cast<const T*>(operand_array(element_of<T>(), position));
}

constexpr unsigned kUniformCases = 2048;

// The part of a comparison that does not depend on the operation. There are hundreds of those, and each costs compile
// time.
class Comparison {
 public:
  // Only the type and the count of `results` matter.
  explicit Comparison(Values results);

  void* out() const { return out_.data(); }
  void* uniform_out() const { return uniform_out_.data(); }
  // Writes the host's result for one index, or returns false if there is none.
  using Reference = bool (*)(const void* context, unsigned index, void* result);
  void check(std::string_view what, std::initializer_list<Values> inputs, Reference reference,
             const void* context) const;

 private:
  Values results_;
  DeviceBytes out_, uniform_out_;
};

#ifdef __HIP__
// Operands that are the same for a whole wave take another route, through scalar registers and the scalar ALU.
template <typename Operation, typename Out, typename... In>
__global__ void apply(Operation operation, unsigned count, Out* __restrict__ out, Out* __restrict__ uniform_out,
                      const In* __restrict__... in) {
  if (const unsigned i = global_index(); i < count) out[i] = operation(in[i]...);
#pragma nounroll
  for (unsigned i = blockIdx.x; i < kUniformCases; i += gridDim.x) {
    const Out result = operation(in[i]...);
    if (threadIdx.x == 0) uniform_out[i] = result;
  }
}

template <typename OnDevice, typename OnHost, typename Defined, typename... In>
void compare_on(std::string_view what, OnDevice on_device, OnHost on_host, Defined defined, const In*... in) {
  using Out = decltype(on_host(*in...));
  constexpr unsigned kLanes = std::max({sizeof(In) / element_of<In>().bytes...});
  constexpr unsigned kCount = (sizeof...(In) == 3 ? kOperands : kPairsAndRandom) / kLanes;
  const Comparison comparison(Values(static_cast<Out*>(nullptr), kCount));
  apply<<<(kCount + 63) / 64, 64>>>(on_device, kCount, static_cast<Out*>(comparison.out()),
                                    static_cast<Out*>(comparison.uniform_out()), in...);

  const auto reference = [&] __host__(unsigned i, void* result) {
    if (!defined(in[i]...)) return false;
    *static_cast<Out*>(result) = on_host(in[i]...);
    return true;
  };
  const auto call = [] __host__(const void* context, unsigned i, void* result) {
    return (*static_cast<decltype(&reference)>(context))(i, result);
  };
  comparison.check(what, {Values(in, kCount)...}, call, &reference);
}

template <typename... In, size_t... kPositions, typename... Functions>
void compare_at(std::index_sequence<kPositions...>, std::string_view what, Functions... functions) {
  compare_on(what, functions..., operands<In>(kPositions)...);
}

struct Always {
  template <typename... In>
  bool operator()(In...) const {
    return true;
  }
};

// `defined` leaves out the operands for which the language promises nothing, such as a divisor of zero.
template <typename... In, typename OnDevice, typename OnHost, typename Defined = Always>
void expect_matches(std::string_view what, OnDevice on_device, OnHost on_host, Defined defined = {}) {
  compare_at<In...>(std::index_sequence_for<In...>{}, what, on_device, on_host, defined);
}

template <typename... In, typename Operation, typename Defined = Always>
void expect_same(std::string_view what, Operation on_both, Defined defined = {}) {
  expect_matches<In...>(what, on_both, on_both, defined);
}
#endif

}  // namespace wavetank::test
