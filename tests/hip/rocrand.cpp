// Debian's prebuilt rocRAND, against the engines in its headers run on the host, and against known answers.
#define FQUALIFIERS inline                      // Otherwise the engines are for the device only.
#pragma clang diagnostic ignored "-W#warnings"  // The headers announce that they have no assembly for newer GPUs.

#include <hip/hip_runtime.h>
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_mrg32k3a.h>
#include <rocrand/rocrand_philox4x32_10.h>
#include <rocrand/rocrand_xorwow.h>

#include <algorithm>
#include <cmath>

#include "harness.h"

namespace wavetank::test {
namespace {

constexpr unsigned long long kSeed = 0x0123456789abcdef;

class Generator {
 public:
  explicit Generator(rocrand_rng_type type) {
    EXPECT_EQ(rocrand_create_generator(&handle_, type), ROCRAND_STATUS_SUCCESS);
  }
  ~Generator() { EXPECT_EQ(rocrand_destroy_generator(handle_), ROCRAND_STATUS_SUCCESS); }

  template <typename Value>
  void set(rocrand_status (*setter)(rocrand_generator, Value), unsigned long long value) {
    EXPECT_EQ(setter(handle_, value), ROCRAND_STATUS_SUCCESS);
  }

  template <typename T, typename... Parameters, typename... Arguments>
  std::vector<T> draw(rocrand_status (*generate)(rocrand_generator, T*, size_t, Parameters...), size_t count,
                      Arguments... arguments) {
    const DeviceArray<T> out(count);
    EXPECT_EQ(generate(handle_, out.data(), count, arguments...), ROCRAND_STATUS_SUCCESS);
    return out.read();
  }

 private:
  rocrand_generator handle_;
};

TEST(RocRand, PhiloxGivesItsPublishedAnswer) {
  Generator generator(ROCRAND_RNG_PSEUDO_PHILOX4_32_10);
  generator.set(rocrand_set_seed, 0);
  // Random123's answer for a key and a counter of zero.
  expect_bits("first block", generator.draw(rocrand_generate, 4),
              std::vector<unsigned>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
}

TEST(RocRand, PhiloxMatchesTheHost) {
  constexpr unsigned kCount = 100'003;
  Generator generator(ROCRAND_RNG_PSEUDO_PHILOX4_32_10);
  generator.set(rocrand_set_seed, kSeed);
  rocrand_device::philox4x32_10_engine engine(kSeed, 0, 0);
  expect_bits("words", generator.draw(rocrand_generate, kCount), tabulate(kCount, [&](unsigned) { return engine(); }));
}

// These give each of the library's work-items a subsequence, and interleave them. Skipping to a subsequence is slow on
// the host, so only some are compared.
template <typename Engine>
void expect_subsequences(rocrand_rng_type type, unsigned (*next)(Engine*)) {
  constexpr unsigned kSubsequences = 512 * 256, kEach = 3;
  Generator generator(type);
  generator.set(rocrand_set_seed, kSeed);
  const std::vector<unsigned> all = generator.draw(rocrand_generate, kSubsequences * kEach);
  std::vector<unsigned> actual, expected;
  for (unsigned subsequence = 0; subsequence < kSubsequences; subsequence += 61) {
    Engine engine(kSeed, subsequence, 0);
    for (unsigned i = 0; i < kEach; ++i) {
      actual.push_back(all[i * kSubsequences + subsequence]);
      expected.push_back(next(&engine));
    }
  }
  expect_bits("words", actual, expected);
}

TEST(RocRand, XorwowMatchesTheHost) { expect_subsequences<rocrand_state_xorwow>(ROCRAND_RNG_PSEUDO_XORWOW, rocrand); }

TEST(RocRand, MrgMatchesTheHost) { expect_subsequences<rocrand_state_mrg32k3a>(ROCRAND_RNG_PSEUDO_MRG32K3A, rocrand); }

TEST(RocRand, SobolIsStratified) {
  constexpr unsigned kBits = 12, kPoints = 1 << kBits, kDimensions = 20;
  Generator generator(ROCRAND_RNG_QUASI_SOBOL32);
  generator.set(rocrand_set_quasi_random_generator_dimensions, kDimensions);
  std::vector<unsigned> points = generator.draw(rocrand_generate, kPoints * kDimensions);
  expect_bits("the first dimension is a reversed Gray code", {points.data(), kPoints},
              tabulate(kPoints, [](unsigned i) { return __builtin_bitreverse32(i ^ i >> 1); }));
  for (auto dimension = points.begin(); dimension != points.end(); dimension += kPoints)
    std::sort(dimension, dimension + kPoints);
  expect_bits("each dimension has one point in each interval", points,
              tabulate(points.size(), [](unsigned i) { return i << (32 - kBits); }));
}

// The seeds are fixed, so a pass is repeatable. The bounds are five standard errors or more.
template <typename T>
void expect_moments(const char* what, const std::vector<T>& sample, double mean, double variance) {
  double sum = 0, squares = 0;
  for (const T x : sample) sum += x, squares += (x - mean) * (x - mean);
  EXPECT_NEAR(sum / sample.size(), mean, 5 * std::sqrt(variance / sample.size())) << what;
  EXPECT_NEAR(squares / sample.size(), variance, 10 * variance / std::sqrt(sample.size())) << what;
}

TEST(RocRand, DistributionsHaveTheirMoments) {
  constexpr size_t kCount = 200'000;
  for (const rocrand_rng_type type : {ROCRAND_RNG_PSEUDO_PHILOX4_32_10, ROCRAND_RNG_PSEUDO_MTGP32}) {
    SCOPED_TRACE(type);
    Generator generator(type);
    generator.set(rocrand_set_seed, kSeed);
    expect_moments("uniform floats", generator.draw(rocrand_generate_uniform, kCount), 0.5, 1.0 / 12);
    expect_moments("uniform doubles", generator.draw(rocrand_generate_uniform_double, kCount), 0.5, 1.0 / 12);
    expect_moments("normal floats", generator.draw(rocrand_generate_normal, kCount, 3, 2), 3, 4);
    expect_moments("normal doubles", generator.draw(rocrand_generate_normal_double, kCount, -1, 0.5), -1, 0.25);
    expect_moments("log-normal", generator.draw(rocrand_generate_log_normal, kCount, 0, 0.25), std::exp(1.0 / 32),
                   std::expm1(1.0 / 16) * std::exp(1.0 / 16));
    expect_moments("Poisson", generator.draw(rocrand_generate_poisson, kCount, 20), 20, 20);
  }
}

}  // namespace
}  // namespace wavetank::test
