// Every HIP atomic, in every address space, from one work-item to a cell up to thousands.
//
// The order in which atomics land is not fixed, but they must form a chain: each one takes the value that another
// left, or the initial one. So for a cell, the initial value and all results are the same multiset as the final value
// and all returned values. A lost or repeated update breaks that.
#include <algorithm>
#include <functional>
#include <utility>

#include "harness.h"

namespace wavetank::test {
namespace {

constexpr unsigned kContenders = 16 * kBlock;

enum class Space { kGlobal, kLds, kFlat };

// Work-item i applies the atomic to cells[cell_of[i]]. An atomic whose result is unused is another instruction.
template <typename T, typename Atomic>
__global__ void apply(Atomic atomic, Space space, T* cells, const unsigned* cell_of, const T* operands, T* returned) {
  __shared__ T lds[kBlock];
  const unsigned i = global_index(), cell = cell_of[i];
  const auto apply_to = [&](T* address) {
    if (returned) {
      returned[i] = atomic(address, operands[i]);
    } else {
      atomic(address, operands[i]);
    }
  };
  if (space == Space::kGlobal) return apply_to(&cells[cell]);

  lds[threadIdx.x] = cells[i];
  __syncthreads();
  if (space == Space::kLds) {
    apply_to(&lds[cell % kBlock]);
  } else {
    apply_to(cell % 2 ? &lds[cell % kBlock] : &cells[cell]);
  }
  __syncthreads();
  if (space == Space::kLds || i % 2) cells[i] = lds[threadIdx.x];
}

struct Sharing {
  const char* why;
  bool contended, within_workgroup;
  unsigned (*cell_of)(unsigned i);
};

const Sharing kSharings[] = {
    {"a cell each", false, true, [](unsigned i) { return i; }},
    {"five cells for a workgroup", true, true, [](unsigned i) { return i - i % kBlock + mix(i) % 5; }},
    {"one cell for the grid", true, false, [](unsigned) { return 0u; }},
};

enum Traits : unsigned {
  kReturnsOld = 1,
  kAnyOrder = 2,  // The final value does not depend on the order.
  kUsual = kReturnsOld | kAnyOrder,
};

// Floats are small whole numbers, so that sums are exact in any order. Integers are often small, so that they tie.
template <typename T>
T random_value(unsigned seed) {
  if (std::is_floating_point_v<T> || mix(seed) % 2) return T(int(mix(~seed) % 9) - (std::is_signed_v<T> ? 4 : 0));
  return T(uint64_t{mix(~seed)} << 32 | mix(seed + kContenders));
}

template <typename T>
using Launch = std::function<void(Space, T* cells, const unsigned* cell_of, const T* operands, T* returned)>;

template <typename T>
void check(unsigned traits, const Launch<T>& launch, T (*combine)(T, T), Space space, const Sharing& sharing) {
  const auto initial = tabulate(kContenders, [](unsigned i) { return random_value<T>(3 * i); });
  const auto operands = tabulate(kContenders, [](unsigned i) { return random_value<T>(3 * i + 1); });
  const auto cell_of = tabulate(kContenders, sharing.cell_of);
  const DeviceArray<T> device_operands(operands);
  const DeviceArray<unsigned> device_cell_of(cell_of);

  if (traits & kAnyOrder || !sharing.contended) {
    const DeviceArray<T> cells(initial);
    launch(space, cells.data(), device_cell_of.data(), device_operands.data(), nullptr);
    auto expected = initial;
    for (unsigned i = 0; i < kContenders; ++i) expected[cell_of[i]] = combine(expected[cell_of[i]], operands[i]);
    expect_bits("final values", cells.read(), expected, {initial, operands});
  }
  if (traits & kReturnsOld) {
    const DeviceArray<T> cells(initial), returned(kContenders);
    launch(space, cells.data(), device_cell_of.data(), device_operands.data(), returned.data());
    const std::vector<T> last = cells.read(), old = returned.read();
    // Summing a hash of each (cell, value) compares the multisets.
    const auto hash = [](T value) {
      uint64_t bits = 0;
      __builtin_memcpy(&bits, &value, sizeof value);
      return mix(mix(bits >> 32) + bits);
    };
    auto written = tabulate(kContenders, [&](unsigned i) { return hash(initial[i]); });
    auto taken = tabulate(kContenders, [&](unsigned i) { return hash(last[i]); });
    for (unsigned i = 0; i < kContenders; ++i) {
      written[cell_of[i]] += hash(combine(old[i], operands[i]));
      taken[cell_of[i]] += hash(old[i]);
    }
    expect_bits("the chain of values in each cell", taken, written, {initial, operands, old, last});
  }
}

template <typename T>
void check_everywhere(const char* name, unsigned traits, const Launch<T>& launch, T (*combine)(T, T)) {
  for (const auto& [space, space_name] :
       {std::pair{Space::kGlobal, "global"}, {Space::kLds, "LDS"}, {Space::kFlat, "flat"}}) {
    for (const Sharing& sharing : kSharings) {
      SCOPED_TRACE(std::string(name) + ", " + space_name + ", " + sharing.why);
      if (sharing.within_workgroup || space == Space::kGlobal) check(traits, launch, combine, space, sharing);
    }
  }
}

template <typename T, typename Atomic>
void expect_atomic(const char* name, unsigned traits, Atomic atomic, T (*combine)(T, T)) {
  const auto launch = [=](Space space, T* cells, const unsigned* cell_of, const T* operands, T* returned) {
    apply<<<kContenders / kBlock, kBlock>>>(atomic, space, cells, cell_of, operands, returned);
  };
  check_everywhere<T>(name, traits, launch, combine);
}

// Odd workgroups use the variant of system scope, which differs only in what it does to caches.
#define BOTH_SCOPES(function, ...) (blockIdx.x % 2 ? function##_system(__VA_ARGS__) : function(__VA_ARGS__))

template <typename T>
T wrapping_sum(T a, T b) {
  if constexpr (std::is_integral_v<T>) return T(uint64_t(a) + uint64_t(b));
  return a + b;
}

template <typename T>
class Number : public testing::Test {};
using NumberTypes = testing::Types<int, unsigned, unsigned long long, float, double>;
TYPED_TEST_SUITE(Number, NumberTypes);

TYPED_TEST(Number, Atomics) {
  using T = TypeParam;
  expect_atomic<T>("add", kUsual, [](T* p, T v) { return BOTH_SCOPES(atomicAdd, p, v); }, wrapping_sum<T>);
  expect_atomic<T>(
      "subtract", kUsual, [](T* p, T v) { return BOTH_SCOPES(atomicSub, p, v); },
      [](T a, T b) { return wrapping_sum<T>(a, -b); });
  expect_atomic<T>(
      "exchange", kReturnsOld, [](T* p, T v) { return BOTH_SCOPES(atomicExch, p, v); }, [](T, T b) { return b; });
  expect_atomic<T>(
      "compare and swap", kReturnsOld, [](T* p, T v) { return BOTH_SCOPES(atomicCAS, p, v, v + 1); },
      [](T a, T b) { return a == b ? b + 1 : a; });
  // For floats, HIP's header loops until it reads its own operand back, and returns that.
  constexpr unsigned kExtremum = std::is_integral_v<T> ? kUsual : kAnyOrder;
  expect_atomic<T>(
      "minimum", kExtremum, [](T* p, T v) { return BOTH_SCOPES(atomicMin, p, v); },
      [](T a, T b) { return std::min(a, b); });
  expect_atomic<T>(
      "maximum", kExtremum, [](T* p, T v) { return BOTH_SCOPES(atomicMax, p, v); },
      [](T a, T b) { return std::max(a, b); });
}

template <typename T>
class Word : public testing::Test {};
using WordTypes = testing::Types<unsigned, unsigned long long>;
TYPED_TEST_SUITE(Word, WordTypes);

TYPED_TEST(Word, Atomics) {
  using T = TypeParam;
  expect_atomic<T>(
      "and", kUsual, [](T* p, T v) { return BOTH_SCOPES(atomicAnd, p, v); }, [](T a, T b) { return a & b; });
  expect_atomic<T>("or", kUsual, [](T* p, T v) { return BOTH_SCOPES(atomicOr, p, v); }, [](T a, T b) { return a | b; });
  expect_atomic<T>(
      "xor", kUsual, [](T* p, T v) { return BOTH_SCOPES(atomicXor, p, v); }, [](T a, T b) { return a ^ b; });
}

TEST(Counter, Wraps) {
  using T = unsigned;
  expect_atomic<T>(
      "increment", kReturnsOld, [](T* p, T v) { return atomicInc(p, v); }, [](T a, T b) { return a >= b ? 0 : a + 1; });
  expect_atomic<T>(
      "decrement", kReturnsOld, [](T* p, T v) { return atomicDec(p, v); },
      [](T a, T b) { return a == 0 || a > b ? b : a - 1; });
}

// HIP has no names for these, but Kokkos and std::atomic reach them.
TEST(Builtin, Atomics) {
  using T = int64_t;
  expect_atomic<T>(
      "signed minimum", kUsual, [](T* p, T v) { return __atomic_fetch_min(p, v, __ATOMIC_SEQ_CST); },
      [](T a, T b) { return std::min(a, b); });
  expect_atomic<T>(
      "signed maximum", kUsual, [](T* p, T v) { return __atomic_fetch_max(p, v, __ATOMIC_ACQ_REL); },
      [](T a, T b) { return std::max(a, b); });
  expect_atomic<T>(
      "subtract", kUsual, [](T* p, T v) { return __atomic_fetch_sub(p, v, __ATOMIC_RELAXED); },
      [](T a, T b) { return wrapping_sum<T>(a, -b); });
}

// These are the hardware's own floating-point atomics, where atomicAdd is a loop of compare and swap.
TEST(Unsafe, Atomics) {
  expect_atomic<float>("float", kUsual, [](float* p, float v) { return unsafeAtomicAdd(p, v); }, wrapping_sum<float>);
  expect_atomic<double>(
      "double", kUsual, [](double* p, double v) { return unsafeAtomicAdd(p, v); }, wrapping_sum<double>);
}

}  // namespace
}  // namespace wavetank::test
