// rocPRIM's device-wide algorithms against the standard library's. They lean on DPP, LDS, and on workgroups that spin
// until earlier ones publish their sums.
#include <rocprim/config.hpp>

// This version of rocPRIM knows that five gfx10 processors lack gfx9's DPP broadcasts. So does every later one.
#if __AMDGCN_WAVEFRONT_SIZE == 32
#undef ROCPRIM_NAVI
#define ROCPRIM_NAVI 1
#endif

#include <algorithm>
#include <numeric>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

#include "harness.h"

namespace wavetank::test {
namespace {

// rocPRIM picks an algorithm by size: one workgroup, a few that merge, or its full scheme.
constexpr unsigned kSizes[] = {1, 100, 5000, 100'003, 1'100'000};

// Each algorithm is called twice: first to learn how much scratch space it needs.
template <typename Algorithm>
void with_scratch(Algorithm algorithm) {
  size_t size = 0;
  hip_ok(algorithm(nullptr, size));
  const DeviceArray<uint8_t> scratch(size);
  hip_ok(algorithm(scratch.data(), size));
  finish();
}

TEST(RocPrim, Reduce) {
  for (const unsigned size : kSizes) {
    SCOPED_TRACE(size);
    // Whole numbers, so that the sum is exact in any order.
    const auto values = tabulate(size, [](unsigned i) { return double(int(mix(i))); });
    const DeviceArray<double> in(values), out(2);
    with_scratch([&](void* scratch, size_t& bytes) {
      return rocprim::reduce(scratch, bytes, in.data(), out.data(), 0.0, size, rocprim::plus<double>());
    });
    with_scratch([&](void* scratch, size_t& bytes) {
      return rocprim::reduce(scratch, bytes, in.data(), out.data() + 1, size, rocprim::minimum<double>());
    });
    expect_bits("sum and minimum", out.read(),
                std::vector{std::accumulate(values.begin(), values.end(), 0.0),
                            *std::min_element(values.begin(), values.end())});
  }
}

TEST(RocPrim, Scan) {
  for (const unsigned size : kSizes) {
    SCOPED_TRACE(size);
    auto words = tabulate(size, mix);
    const DeviceArray<unsigned> words_in(words), words_out(size);
    with_scratch([&](void* scratch, size_t& bytes) {
      return rocprim::inclusive_scan(scratch, bytes, words_in.data(), words_out.data(), size);
    });
    std::partial_sum(words.begin(), words.end(), words.begin());
    expect_bits("inclusive", words_out.read(), words);

    // A sum of 64 bits no longer fits in one atomic with its flag, so it is published another way.
    const auto longs = tabulate(size, [](unsigned i) { return uint64_t{mix(i)} << 8; });
    const DeviceArray<uint64_t> longs_in(longs), longs_out(size);
    with_scratch([&](void* scratch, size_t& bytes) {
      return rocprim::exclusive_scan(scratch, bytes, longs_in.data(), longs_out.data(), uint64_t{5}, size);
    });
    std::vector<uint64_t> sums(size);
    std::exclusive_scan(longs.begin(), longs.end(), sums.begin(), uint64_t{5});
    expect_bits("exclusive", longs_out.read(), sums);
  }
}

TEST(RocPrim, SortIsStable) {
  for (const unsigned size : kSizes) {
    SCOPED_TRACE(size);
    const auto keys = tabulate(size, [](unsigned i) { return float(int(mix(i % 70'001))) / 7; });
    auto order = tabulate(size, [](unsigned i) { return i; });
    const DeviceArray<float> keys_in(keys), keys_out(size);
    const DeviceArray<unsigned> order_in(order), order_out(size);
    with_scratch([&](void* scratch, size_t& bytes) {
      return rocprim::radix_sort_pairs(scratch, bytes, keys_in.data(), keys_out.data(), order_in.data(),
                                       order_out.data(), size);
    });
    std::stable_sort(order.begin(), order.end(), [&](unsigned a, unsigned b) { return keys[a] < keys[b]; });
    expect_bits("values", order_out.read(), order);
    expect_bits("keys", keys_out.read(), tabulate(size, [&](unsigned i) { return keys[order[i]]; }));
  }
}

}  // namespace
}  // namespace wavetank::test
