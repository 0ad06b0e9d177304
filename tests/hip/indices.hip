// Arithmetic on threadIdx, whose values rise evenly across a wave. The executor may reason about such values without
// computing each lane, so these cases make them wrap, carry, change sign and diverge in the middle of a wave.
#include <algorithm>
#include <utility>

#include "harness.h"

namespace wavetank::test {
namespace {

struct Line {
  const char* why;
  uint64_t start;
  uint32_t x_step, y_step;
};

constexpr Line kLines[] = {
    {"a row-major index", 1000, 1, 640},
    {"the same for every lane", 5, 0, 0},
    {"the same along each row", 5, 0, 3},
    {"falls through zero", 9, ~0u, -16u},
    {"rises through zero", -uint64_t{7}, 1, 16},
    {"passes the largest int", 0x7ffffff5, 1, 100},
    {"passes the largest int in a later row", 0x7fffff00, 1, 100},
    {"carries into the upper word", 0x12fffffff0, 4, 64},
    {"passes 24 bits", 0xfffff8, 1, 16},
    {"passes 23 bits", 0x7ffff8, 1, 16},
    {"passes 16 bits", 0xfffa, 1, 16},
    {"wraps many times", 3, 0x50000001, 0x80000000},
};

const dim3 kShapes[] = {{128}, {70}, {16, 16}, {32, 3}, {8, 4, 4}, {1, 100}, {23, 9}};

template <typename Function>
__host__ __device__ uint64_t evaluate(Function f, const Line& line, uint32_t x, uint32_t y) {
  return f(uint32_t(line.start) + x * line.x_step + y * line.y_step, x, y, line.start);
}

template <typename Function>
__global__ void evaluate_everywhere(Function f, Line line, uint64_t* out) {
  out[threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)] =
      evaluate(f, line, threadIdx.x, threadIdx.y);
}

template <typename Function>
void expect_on_lines(const char* what, Function f) {
  for (const dim3 shape : kShapes) {
    const unsigned count = shape.x * shape.y * shape.z;
    const DeviceArray<uint64_t> out(count);
    for (const Line& line : kLines) {
      SCOPED_TRACE(testing::Message() << "the index " << line.why << ", in a block of " << shape.x << " by "
                                      << shape.y);
      evaluate_everywhere<<<1, shape>>>(f, line, out.data());
      expect_bits(what, out.read(),
                  tabulate(count, [&](unsigned i) { return evaluate(f, line, i % shape.x, i / shape.x % shape.y); }));
    }
  }
}

// Each row takes the index, threadIdx.x and threadIdx.y, and a value that is the same for all lanes.
using U = uint32_t;
using Wide = uint64_t;

TEST(Index, Widens) {
  expect_on_lines("without a sign", [](U i, U, U, Wide base) { return base + Wide{i} * 8; });
  expect_on_lines("with a sign", [](U i, U, U, Wide base) { return base + Wide(int32_t(i)) * 4; });
  expect_on_lines("by an odd size", [](U i, U, U, Wide base) { return base + Wide(int32_t(i)) * 12; });
  expect_on_lines("in a product", [](U i, U x, U, Wide base) { return Wide{i} * U(base) + x; });
  expect_on_lines("in a difference", [](U, U x, U y, Wide base) { return base - x * 3 - (Wide{y} << 31); });
  expect_on_lines("from 16 bits", [](U i, U, U, Wide) { return Wide(int16_t(i)) + uint8_t(i); });
}

TEST(Index, Scales) {
  expect_on_lines("shifts left", [](U i, U, U, Wide base) { return (i << base % 32) + (Wide{i} << 33); });
  expect_on_lines("shifts right", [](U i, U, U, Wide) { return (i >> 4) + Wide(int32_t(i) >> 31) * 1000; });
  expect_on_lines("24-bit products",
                  [](U i, U, U y, Wide) { return (i & 0xffffff) * 77 + U(int32_t(i << 8) >> 8) * y; });
  expect_on_lines("its own square", [](U i, U x, U, Wide) { return i * i + x * x; });
  expect_on_lines("rows and columns", [](U i, U, U, Wide) { return Wide{i / 18} << 32 | (i % 18 + i % 64); });
  expect_on_lines("bits joined by or",
                  [](U i, U x, U y, Wide base) { return Wide{U(base) | x} << 32 | ((y << 4 | x) ^ (i & ~15u)); });
  expect_on_lines("as a float", [](U i, U, U, Wide) { return __builtin_bit_cast(U, float(int32_t(i))); });
}

TEST(Index, Compares) {
  expect_on_lines("with a bound", [](U i, U, U, Wide base) {
    const U bound = U(base) + 20;
    return (i < bound) | (int32_t(i) < int32_t(bound)) << 1 | (i == bound - 5) << 2 | (int32_t(i) >= 0) << 3 |
           (i != 0) << 4;
  });
  expect_on_lines("in 64 bits",
                  [](U, U x, U, Wide base) { return (base + x > 0x1300000000) + 2 * (int64_t(base + x) < 0); });
  expect_on_lines("to clamp",
                  [](U i, U, U, Wide base) { return std::min(i, U(base) + 9) + Wide(std::max(int32_t(i), 0)); });
}

TEST(Index, Diverges) {
  expect_on_lines("changed in some lanes", [](U i, U x, U, Wide base) {
    if (x % 5 == 2) i = mix(i) / (x + 1);
    return base + Wide{i} * 4;
  });
  expect_on_lines("stepped a different number of times", [](U i, U x, U y, Wide base) {
    Wide sum = 0;
    for (U n = x + y; n < 70; n += 32, i += 32, base += 0x7fffffff) sum = mix(sum) + base + i;
    return sum + i + base;
  });
}

struct Walk {
  int x_step, y_step;

  __host__ __device__ int place(int x, int y) const { return kPlaces / 2 + x * x_step + y * y_step; }
  static constexpr int kPlaces = 2048;
};

// Loads along one walk and stores along another: in global memory, and then the same in LDS.
template <typename T>
__global__ void copy_along(Walk from, Walk to, unsigned width, const T* in, T* global_out, T* lds_out) {
  __shared__ T lds_in[Walk::kPlaces], lds[Walk::kPlaces];
  const unsigned x = threadIdx.x, y = threadIdx.y, first = y * blockDim.x + x, items = blockDim.x * blockDim.y;
  for (unsigned i = first; i < Walk::kPlaces; i += items) lds_in[i] = in[i], lds[i] = lds_out[i];
  __syncthreads();
  if (x < width) {
    global_out[to.place(x, y)] = in[from.place(x, y)];
    lds[to.place(x, y)] = lds_in[from.place(x, y)];
  }
  __syncthreads();
  for (unsigned i = first; i < Walk::kPlaces; i += items) lds_out[i] = lds[i];
}

template <typename T>
void expect_copies(dim3 shape, unsigned width, Walk from, Walk to) {
  SCOPED_TRACE(testing::Message() << sizeof(T) << " bytes, " << width << " of " << shape.x << " columns, from steps "
                                  << from.x_step << " and " << from.y_step << " to " << to.x_step << " and "
                                  << to.y_step);
  const auto values = tabulate(Walk::kPlaces, [](unsigned i) { return T(Wide{mix(i)} << 32 | mix(~i)); });
  std::vector<T> expected(Walk::kPlaces);
  const DeviceArray<T> in(values), global_out(expected), lds_out(expected);
  copy_along<<<1, shape>>>(from, to, width, in.data(), global_out.data(), lds_out.data());
  for (unsigned y = 0; y < shape.y; ++y)
    for (unsigned x = 0; x < width; ++x) expected[to.place(x, y)] = values[from.place(x, y)];
  expect_bits("global", global_out.read(), expected);
  expect_bits("LDS", lds_out.read(), expected);
}

TEST(Index, Addresses) {
  for (const dim3 shape : {dim3(128), dim3(16, 8), dim3(32, 4)}) {
    const int row = shape.x;
    // Each load is paired with a store that uses no place twice.
    const std::pair<Walk, Walk> walks[] = {{{1, row}, {1, 2 * row + 1}}, {{0, 0}, {-1, -row}},
                                           {{0, 7}, {3, 3 * row}},       {{1, 0}, {8, 1}},
                                           {{-1, 5}, {1, -row}},         {{-7, 1}, {1, row}}};
    for (const auto& [from, to] : walks) {
      for (const unsigned width : {shape.x, shape.x - 3}) {
        expect_copies<uint8_t>(shape, width, from, to);
        expect_copies<uint32_t>(shape, width, from, to);
        expect_copies<uint64_t>(shape, width, from, to);
      }
    }
  }
}

}  // namespace
}  // namespace wavetank::test
