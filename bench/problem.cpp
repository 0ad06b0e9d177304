#include "problem.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <random>

#include "base/error.h"
#include "device.h"
#include "host.h"

namespace wavetank::bench {
namespace {

template <typename T>
const T* random_array(Arrays& arrays, size_t count, double low, double high) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run should do the same work.
  static std::minstd_rand generator;
  const double step = (high - low) / (std::minstd_rand::max() + 1.0);
  const std::span<T> array = arrays.add<T>(count);
  for (T& element : array) element = static_cast<T>(low + step * generator());
  return array.data();
}

// Tiny sizes of independent kernels are no multiple of the block, so that the bounds checks are exercised.
int pick(Size size, int tiny, int full) { return size == Size::kTiny ? tiny : full; }

Problem streaming(Arrays& arrays, Size size) {
  const int n = pick(size, 1000, 1 << 23);
  const auto out = arrays.add<float>(n);
  return {Streaming{random_array<float>(arrays, n, 0, 1), random_array<float>(arrays, n, 0, 1), out.data(), 3},
          {n, 1},
          out};
}

Problem stencil(Arrays& arrays, Size size) {
  const int n = pick(size, 50, 2048);
  const auto out = arrays.add<float>(n * n);
  return {Stencil{random_array<float>(arrays, (n + 2) * (n + 2), 0, 1), out.data(), n}, {n, n}, out};
}

Problem flux(Arrays& arrays, Size size) {
  const int faces = pick(size, 1000, 500'000);
  const auto field = [&](double low, double high) { return random_array<double>(arrays, faces + 3, low, high); };
  const auto out = arrays.add<double>(3 * faces);
  return {Flux{field(1, 2), field(-1, 1), field(1, 2), out.data(), faces}, {faces, 1}, out};
}

template <typename Product>
Problem product(Arrays& arrays, Size size) {
  const int n = pick(size, 48, 400);
  const auto matrix = [&] { return random_array<float>(arrays, n * n, -1, 1); };
  const auto out = arrays.add<float>(n * n);
  return {Product{matrix(), matrix(), out.data(), n}, {n, n}, out};
}

Problem divergent(Arrays& arrays, Size size) {
  const int n = pick(size, 50, 320);
  const auto out = arrays.add<int>(n * n);
  return {Divergent{out.data(), n, -2, -1.25f, 2.5f / n}, {n, n}, out};
}

Problem gather(Arrays& arrays, Size size) {
  const int n = pick(size, 1000, 1 << 20), entries = 4 * n;
  const auto out = arrays.add<float>(n);
  return {Gather{random_array<float>(arrays, entries, 0, 1), random_array<int>(arrays, n, 0, entries), out.data()},
          {n, 1},
          out};
}

Problem reduction(Arrays& arrays, Size size) {
  const int n = pick(size, 1024, 1 << 22);
  const auto out = arrays.add<float>(n / Reduction::kBlock.x);
  return {Reduction{random_array<float>(arrays, n, 0, 1), out.data()}, {n, 1}, out};
}

constexpr Benchmark kBenchmarks[] = {
    {"streaming", false, streaming},
    {"stencil", false, stencil},
    {"flux", true, flux},
    {"naive-product", true, product<NaiveProduct>},
    {"tiled-product", true, product<TiledProduct>},
    {"divergent", true, divergent},
    {"gather", false, gather},
    {"reduction", false, reduction},
};

template <typename T>
void compare(std::string_view name, const Problem& problem, std::span<T> output) {
  run_on_host(problem.kernel, problem.items);
  const std::vector<T> expected(output.begin(), output.end());
  // All ones is a NaN, or a count of -1, so an element that the device skips cannot pass.
  std::memset(output.data(), 0xff, output.size_bytes());
  run_on_device(problem);

  // The two compilers fuse different multiplications and additions. Integers have no epsilon, so they must be equal.
  const auto [lowest, highest] = std::ranges::minmax(expected);
  const T tolerance = 32 * std::numeric_limits<T>::epsilon() * std::max<T>(-lowest, highest);
  for (size_t i = 0; i < expected.size(); ++i)
    if (!(std::abs(output[i] - expected[i]) <= tolerance))
      throw Error("{}: element {} is {} on the device and {} on the host", name, i, output[i], expected[i]);
}

}  // namespace

void check(hipError_t status) {
  if (status != hipSuccess) throw Error("HIP failed with {}", hipGetErrorName(status));
}

void finish() {
  check(hipGetLastError());
  check(hipDeviceSynchronize());
}

void run_on_device(const Problem& problem) {
  launch_on_device(problem.kernel, problem.items);
  finish();
}

std::span<const Benchmark> benchmarks() { return kBenchmarks; }

void compare_results(std::string_view name, const Problem& problem) {
  std::visit([&](auto output) { compare(name, problem, output); }, problem.output);
}

}  // namespace wavetank::bench
