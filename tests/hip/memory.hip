// Loads and stores of every width, in every address space, with the patterns for which the executor has its own paths.
#include <algorithm>
#include <cstring>

#include "harness.h"

namespace wavetank::test {
namespace {

template <typename Word, int kWords>
struct alignas(kWords == 3 ? sizeof(Word) : sizeof(Word) * kWords) Words {
  Word word[kWords];
};

struct __attribute__((packed)) Unaligned {
  uint64_t value;
  uint8_t pad[3];
};

template <typename T>
std::vector<T> random_array(size_t count, unsigned seed = 0) {
  const auto bytes = tabulate(count * sizeof(T), [=](unsigned i) { return uint8_t(mix(i + (seed << 24))); });
  std::vector<T> values(count);
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

constexpr unsigned kCount = 16 * kBlock;
constexpr unsigned kIdle = ~0u;

// The place in its block of 256 that work-item t uses.
struct Pattern {
  const char* why;
  bool distinct;  // No place is used twice, so the pattern can store as well as load.
  unsigned (*place)(unsigned t);
};

// In together.hip, clang would give these lambdas the names of an earlier file's, and so call those instead.
inline namespace patterns {
const Pattern kPatterns[] = {
    {"contiguous", true, [](unsigned t) { return t; }},
    {"shifted, with a seam in the last wave", true, [](unsigned t) { return (t + 1) % kBlock; }},
    {"reversed", true, [](unsigned t) { return kBlock - 1 - t; }},
    {"strided", true, [](unsigned t) { return t * 5 % kBlock; }},
    {"rows of a tile", true, [](unsigned t) { return t % 16 + t / 16 * 48 % kBlock; }},
    {"columns of a tile", true, [](unsigned t) { return t % 16 * 16 + t / 16; }},
    {"contiguous but for two lanes", true, [](unsigned t) { return t == 9 || t == 21 ? 30 - t : t; }},
    {"contiguous with idle lanes", true, [](unsigned t) { return mix(t) % 3 ? t : kIdle; }},
    {"contiguous from an idle first lane", true, [](unsigned t) { return t > 4 ? t - 5 : kIdle; }},
    {"one lane", true, [](unsigned t) { return t == 77 ? 3 : kIdle; }},
    {"broadcast", false, [](unsigned) { return 17u; }},
    {"broadcast but for one lane", false, [](unsigned t) { return t == 40 ? 18u : 17u; }},
    {"a broadcast for each row", false, [](unsigned t) { return t / 16 * 16; }},
    {"one row, repeated", false, [](unsigned t) { return t % 16; }},
    {"random", false, [](unsigned t) { return mix(t) % kBlock; }},
};
}  // namespace patterns

// Work-item t moves in[from[t]] to out[to[t]], within its own block.
template <typename T>
__global__ void move_in_global(const T* in, T* out, const unsigned* from, const unsigned* to) {
  const unsigned t = threadIdx.x, base = blockIdx.x * kBlock;
  if (from[t] != kIdle && to[t] != kIdle) out[base + to[t]] = in[base + from[t]];
}

template <typename T>
__global__ void move_in_lds(const T* in, T* out, const unsigned* from, const unsigned* to) {
  __shared__ T lds_in[kBlock], lds_out[kBlock];
  const unsigned t = threadIdx.x;
  lds_in[t] = in[global_index()];
  lds_out[t] = out[global_index()];
  __syncthreads();
  if (from[t] != kIdle && to[t] != kIdle) lds_out[to[t]] = lds_in[from[t]];
  __syncthreads();
  out[global_index()] = lds_out[t];
}

template <typename T>
class Width : public testing::Test {};
using WidthTypes =
    testing::Types<uint8_t, uint16_t, uint32_t, uint64_t, Words<uint32_t, 3>, Words<uint32_t, 4>, Unaligned>;
TYPED_TEST_SUITE(Width, WidthTypes);

// Compared as bytes, since an element may be wider than any integer.
template <typename T>
Values bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)};
}

template <typename T>
void expect_moves(const Pattern& load, const Pattern& store) {
  SCOPED_TRACE(testing::Message() << "loads " << load.why << "; stores " << store.why);
  const auto in = random_array<T>(kCount), before = random_array<T>(kCount, 1);
  const auto from = tabulate(kBlock, load.place), to = tabulate(kBlock, store.place);
  auto expected = before;
  for (unsigned base = 0; base < kCount; base += kBlock)
    for (unsigned t = 0; t < kBlock; ++t)
      if (from[t] != kIdle && to[t] != kIdle) expected[base + to[t]] = in[base + from[t]];

  const DeviceArray<T> source(in), global_out(before), lds_out(before);
  const DeviceArray<unsigned> device_from(from), device_to(to);
  move_in_global<<<kCount / kBlock, kBlock>>>(source.data(), global_out.data(), device_from.data(), device_to.data());
  move_in_lds<<<kCount / kBlock, kBlock>>>(source.data(), lds_out.data(), device_from.data(), device_to.data());
  expect_bits("global", bytes_of(global_out.read()), bytes_of(expected));
  expect_bits("LDS", bytes_of(lds_out.read()), bytes_of(expected));
}

TYPED_TEST(Width, EveryPattern) {
  for (const Pattern& pattern : kPatterns) {
    expect_moves<TypeParam>(pattern, kPatterns[0]);
    if (pattern.distinct) expect_moves<TypeParam>(kPatterns[0], pattern);
  }
}

template <typename T>
__device__ __attribute__((noinline)) void copy_through(const T* from, T* to) {
  *to = *from;
}

// One flat instruction whose lanes point into three address spaces.
template <typename T>
__global__ void move_by_flat_pointers(const T* in, T* spare, T* out) {
  __shared__ T lds[kBlock];
  T own[3];
  const unsigned i = global_index();
  T* const places[] = {&spare[i], &lds[threadIdx.x ^ 1], &own[i / 3 % 3]};
  T* const place = places[blockIdx.x < 3 ? blockIdx.x : mix(i) % 3];
  copy_through(&in[i], place);
  __syncthreads();
  // Reading back through the named variable shows that the flat store went to the right place.
  if (place == places[0]) out[i] = spare[i];
  if (place == places[1]) out[i] = lds[threadIdx.x ^ 1];
  if (place == places[2]) out[i] = own[i / 3 % 3];
  copy_through(place, &out[kCount + i]);
}

TYPED_TEST(Width, FlatPointers) {
  using T = TypeParam;
  const auto in = random_array<T>(kCount);
  const DeviceArray<T> source(in), spare(kCount), out(2 * kCount);
  move_by_flat_pointers<<<kCount / kBlock, kBlock>>>(source.data(), spare.data(), out.data());
  expect_bits("stored, then loaded", bytes_of(out.read()),
              bytes_of(tabulate(2 * kCount, [&](unsigned i) { return in[i % kCount]; })));
}

template <typename T>
void expect_sorted_privately() {
  expect_each("insertion sort", kCount - 1, [](unsigned i) {
    T own[40];
    const unsigned size = 1 + i % 40;
    for (unsigned j = 0; j < size; ++j) {
      const T next = T(int(mix(i + j)));
      unsigned at = j;
      for (; at > 0 && own[at - 1] > next; --at) own[at] = own[at - 1];
      own[at] = next;
    }
    return double(own[mix(i) % size]);
  });
}

TEST(Private, ArraysIndexedAtRunTime) {
  expect_sorted_privately<int8_t>();
  expect_sorted_privately<uint16_t>();
  expect_sorted_privately<float>();
  expect_sorted_privately<int64_t>();
  // The compiler keeps an array this small in registers, and indexes those.
  expect_each("in registers", kCount, [](unsigned i) {
    using Vector = unsigned __attribute__((ext_vector_type(16)));
    Vector own = i;
    for (unsigned j = 0; j < 20; ++j) own[mix(i + j) % 16] += own[j % 16] + j;
    return own[i % 16];
  });
  expect_each("4 KiB for each work-item", kBlock, [](unsigned i) {
    unsigned own[1024];
    for (unsigned j = 0; j < 1024; ++j) own[(j * 7 + i) % 1024] = mix(j);
    return own[mix(i) % 1024];
  });
}

using Short2 = int16_t __attribute__((ext_vector_type(2)));

// Narrow loads extend their sign, or fill one half of a register and leave the other.
template <typename T>
__host__ __device__ int widen(const T* in, unsigned t) {
  const Short2 pair{in[t ^ 1], in[t ^ 2]};
  return in[t] + __builtin_bit_cast(int, pair* pair.yx + pair);
}

template <typename T>
__global__ void widen_from_both(const T* in, int* out) {
  __shared__ T lds[kBlock];
  lds[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = widen(in, threadIdx.x);
  out[kBlock + threadIdx.x] = widen(lds, threadIdx.x);
}

template <typename T>
void expect_widens(const char* what) {
  const auto in = random_array<T>(kBlock);
  const DeviceArray<T> source(in);
  const DeviceArray<int> out(2 * kBlock);
  widen_from_both<<<1, kBlock>>>(source.data(), out.data());
  expect_bits(what, out.read(), tabulate(2 * kBlock, [&](unsigned i) { return widen(in.data(), i % kBlock); }));
}

TEST(Narrow, LoadsWiden) {
  expect_widens<int8_t>("signed bytes");
  expect_widens<uint8_t>("unsigned bytes");
  expect_widens<int16_t>("signed shorts");
}

// The fixed array comes first, and the dynamic one must start after it.
__global__ void reverse_in_dynamic_lds(unsigned count, unsigned* out) {
  __shared__ uint8_t fixed[5];
  extern __shared__ unsigned dynamic[];
  if (threadIdx.x < 5) fixed[threadIdx.x] = threadIdx.x + 1;
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) dynamic[i] = mix(blockIdx.x * count + i);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
    out[blockIdx.x * count + i] = dynamic[count - 1 - i] + fixed[i % 5];
}

TEST(Lds, DynamicSize) {
  constexpr unsigned kBlocks = 9;
  for (const unsigned count : {1u, 1000u, unsigned(device_properties().sharedMemPerBlock / 4 - 2)}) {
    const DeviceArray<unsigned> out(kBlocks * count);
    reverse_in_dynamic_lds<<<kBlocks, 200, count * sizeof(unsigned)>>>(count, out.data());
    expect_bits("reversed", out.read(), tabulate(kBlocks * count, [=](unsigned i) {
                  return mix(i - i % count + count - 1 - i % count) + i % count % 5 + 1;
                }));
  }
}

// Fifty-five rounds of barriers among the most waves that a workgroup can have.
__global__ void bitonic_sort(double* values) {
  __shared__ double lds[1024];
  const unsigned t = threadIdx.x;
  lds[t] = values[global_index()];
  for (unsigned size = 2; size <= 1024; size *= 2) {
    for (unsigned stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      if ((t & stride) != 0) continue;
      const double own = lds[t], other = lds[t ^ stride];
      if ((own > other) == ((t & size) == 0)) lds[t] = other, lds[t ^ stride] = own;
    }
  }
  __syncthreads();
  values[global_index()] = lds[t];
}

TEST(Lds, BarriersOrderWaves) {
  auto values = tabulate(3 * 1024, [](unsigned i) { return double(mix(i)); });
  const DeviceArray<double> array(values);
  bitonic_sort<<<3, 1024>>>(array.data());
  for (auto block = values.begin(); block != values.end(); block += 1024) std::sort(block, block + 1024);
  expect_bits("sorted", array.read(), values);
}

}  // namespace

// HIP finds variables by their symbols, so these need external linkage.
__constant__ int weights[4] = {2, 3, 5, 7};
__device__ double scale = 1.5;
__device__ unsigned zeroed[100'000];
__device__ int pair[2] = {11, 13};
__device__ int* initialised_pointer = &pair[1];  // The loader has to relocate this.
__managed__ int shared_with_host = 17;

namespace {

TEST(Variables, StartWithTheirInitialValues) {
  expect_each(
      "constant", kBlock, [](unsigned i) { return weights[i % 4] * 10 + weights[blockIdx.x]; },
      [](unsigned i) { return "\2\3\5\7"[i % 4] * 10 + 2; });
  expect_each("zero", std::size(zeroed), [](unsigned i) { return zeroed[i]; }, [](unsigned) { return 0u; });
  expect_each("pointer", 1, [](unsigned) { return *initialised_pointer; }, [](unsigned) { return 13; });
}

__global__ void update_variables() {
  scale *= weights[3];
  shared_with_host += 100;
}

TEST(Variables, AreSharedWithTheHost) {
  const int last_weight = 6;
  hip_ok(hipMemcpyToSymbol(weights, &last_weight, sizeof(int), 3 * sizeof(int)));
  shared_with_host += 1;
  update_variables<<<1, 1>>>();
  update_variables<<<1, 1>>>();
  finish();
  double result = 0;
  hip_ok(hipMemcpyFromSymbol(&result, scale, sizeof result));
  EXPECT_EQ(result, 1.5 * 6 * 6);
  EXPECT_EQ(shared_with_host, 218);

  size_t size = 0;
  hip_ok(hipGetSymbolSize(&size, zeroed));
  EXPECT_EQ(size, sizeof zeroed);
  double* address = nullptr;
  hip_ok(hipGetSymbolAddress(reinterpret_cast<void**>(&address), scale));
  expect_each("by address", 1, [=](unsigned) { return *address; }, [=](unsigned) { return result; });
}

TEST(Global, OffsetsPastFourGibibytes) {
  constexpr size_t kStep = size_t{65} << 20;
  uint8_t* large = nullptr;
  hip_ok(hipMalloc(&large, 64 * kStep));
  const auto number = [](unsigned i) { return uint8_t(i + 1); };
  expect_each("store", 64, [=](unsigned i) { return large[(i + 1) * kStep - 1] = number(i); }, number);
  uint8_t last = 0;
  hip_ok(hipMemcpy(&last, large + 64 * kStep - 1, 1, hipMemcpyDeviceToHost));
  EXPECT_EQ(last, 64);
  expect_each("load", 64, [=](unsigned i) { return large[(i + 1) * kStep - 1]; }, number);
  hip_ok(hipFree(large));
}

}  // namespace
}  // namespace wavetank::test
