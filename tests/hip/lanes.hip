// Work-items exchange values: shuffles, votes and the instructions under them. Nothing assumes a size of wave.
#include "harness.h"

namespace wavetank::test {
namespace {

constexpr unsigned kItems = 4 * kBlock;

// Work-item i holds this, so the host needs only to know whose value each should end up with.
template <typename T>
__host__ __device__ T value_of(unsigned i) {
  return T(int64_t(uint64_t{mix(i)} << 32 | mix(~i)));
}

// The wave's mask of the work-items for which `holds` is true, as seen by work-item i.
template <typename Predicate>
uint64_t mask_around(unsigned i, Predicate holds) {
  uint64_t mask = 0;
  for (unsigned lane = 0; lane < wave_size(); ++lane) mask |= uint64_t{holds(i - i % wave_size() + lane)} << lane;
  return mask;
}

constexpr bool coin(unsigned i) { return mix(i) & 1; }
constexpr bool mostly(unsigned i) { return mix(i) % 7 > 1; }

template <typename T>
class Shuffle : public testing::Test {};
using ShuffledTypes = testing::Types<int, float, unsigned long long, double>;
TYPED_TEST_SUITE(Shuffle, ShuffledTypes);

TYPED_TEST(Shuffle, EveryWidth) {
  using T = TypeParam;
  for (unsigned width = 2; width <= wave_size(); width *= 2) {
    SCOPED_TRACE(testing::Message() << "width " << width);
    expect_each(
        "any lane", kItems, [=](unsigned i) { return __shfl(value_of<T>(i), mix(i) % width, width); },
        [=](unsigned i) { return value_of<T>(i - i % width + mix(i) % width); });
    for (const unsigned by : {1u, width / 2, width - 1}) {
      SCOPED_TRACE(testing::Message() << "by " << by);
      expect_each(
          "up", kItems, [=](unsigned i) { return __shfl_up(value_of<T>(i), by, width); },
          [=](unsigned i) { return value_of<T>(i % width < by ? i : i - by); });
      expect_each(
          "down", kItems, [=](unsigned i) { return __shfl_down(value_of<T>(i), by, width); },
          [=](unsigned i) { return value_of<T>(i % width + by >= width ? i : i + by); });
      expect_each(
          "xor", kItems, [=](unsigned i) { return __shfl_xor(value_of<T>(i), by, width); },
          [=](unsigned i) { return value_of<T>(i ^ by); });
    }
  }
}

TEST(Shuffle, InsideABranch) {
  expect_each(
      "odd pairs swap", kItems, [](unsigned i) { return coin(i / 2) ? __shfl_xor(mix(i), 1) : i; },
      [](unsigned i) { return coin(i / 2) ? mix(i ^ 1) : i; });
}

TEST(Shuffle, PrefixSum) {
  expect_each(
      "inclusive", kItems,
      [](unsigned i) {
        unsigned sum = mix(i);
        for (unsigned by = 1; by < warpSize; by *= 2) {
          const unsigned lower = __shfl_up(sum, by);
          if (__lane_id() >= by) sum += lower;
        }
        return sum;
      },
      [](unsigned i) {
        unsigned sum = 0;
        for (unsigned j = i - i % wave_size(); j <= i; ++j) sum += mix(j);
        return sum;
      });
}

TEST(Vote, Ballot) {
  expect_each(
      "all lanes", kItems, [](unsigned i) { return __ballot(coin(i)); },
      [](unsigned i) { return mask_around(i, coin); });
  expect_each(
      "inactive lanes vote no", kItems, [](unsigned i) { return mostly(i) ? __ballot(coin(i)) : 0; },
      [](unsigned i) { return mostly(i) ? mask_around(i, coin) & mask_around(i, mostly) : 0; });
  expect_each(
      "so do those that have returned", kItems - 9, [](unsigned) { return __ballot(1); },
      [](unsigned i) { return mask_around(i, [](unsigned j) { return j < kItems - 9; }); });
  expect_each(
      "rank among the voters", kItems,
      [](unsigned i) {
        const uint64_t mask = __ballot(coin(i));
        return __builtin_amdgcn_mbcnt_hi(mask >> 32, __builtin_amdgcn_mbcnt_lo(mask, 0));
      },
      [](unsigned i) { return __builtin_popcountll(mask_around(i, coin) & ((1ull << i % wave_size()) - 1)); });
}

TEST(Vote, AnyAndAll) {
  // Rare enough that about half of the waves have none.
  const auto rare = [](unsigned i) { return mix(i) % 90 == 0; };
  expect_each(
      "any", 4 * kItems, [=](unsigned i) { return __any(rare(i)); },
      [=](unsigned i) { return int{mask_around(i, rare) != 0}; });
  expect_each(
      "all", 4 * kItems, [=](unsigned i) { return __all(!rare(i)); },
      [=](unsigned i) { return int{mask_around(i, rare) == 0}; });
}

#ifdef __OPTIMIZE__  // At -O0 hipcc keeps the library's code for other processors, and fails on it.
TEST(Vote, AcrossAWorkgroup) {
  const auto count = [](unsigned i, unsigned one_in) {
    int found = 0;
    for (unsigned j = i - i % kBlock, end = j + kBlock; j < end; ++j) found += mix(j) % one_in == 0;
    return found;
  };
  expect_each(
      "count", kItems, [](unsigned i) { return __syncthreads_count(mix(i) % 3 == 0); },
      [=](unsigned i) { return count(i, 3); });
  expect_each(
      "or", 4 * kItems, [](unsigned i) { return __syncthreads_or(mix(i) % 350 == 0); },
      [=](unsigned i) { return int{count(i, 350) > 0}; });
  expect_each(
      "and", 4 * kItems, [](unsigned i) { return __syncthreads_and(mix(i) % 350 != 0); },
      [=](unsigned i) { return int{count(i, 350) == 0}; });
}
#endif

TEST(Lane, ReadIntoAScalar) {
  expect_each(
      "a chosen lane", kItems, [](unsigned i) { return __builtin_amdgcn_readlane(mix(i), mix(blockIdx.x) % warpSize); },
      [](unsigned i) { return mix(i - i % wave_size() + mix(i / kBlock) % wave_size()); });
  expect_each(
      "the first active lane", kItems, [](unsigned i) { return coin(i) ? __builtin_amdgcn_readfirstlane(i) : 0; },
      [](unsigned i) { return coin(i) ? i - i % wave_size() + __builtin_ctzll(mask_around(i, coin)) : 0; });
}

TEST(Lane, Permute) {
  expect_each(
      "push to another lane", kItems,
      [](unsigned i) { return __builtin_amdgcn_ds_permute(4 * ((i + 5) % warpSize), mix(i)); },
      [](unsigned i) { return mix(i - i % wave_size() + (i - 5) % wave_size()); });
  expect_each(
      "swizzle within four", kItems,
      [](unsigned i) { return __builtin_amdgcn_ds_swizzle(mix(i), 0x8000 | 0b00'01'10'11); },
      [](unsigned i) { return mix(i ^ 3); });
  expect_each(
      "swizzle by and, or and xor", kItems,
      [](unsigned i) { return __builtin_amdgcn_ds_swizzle(mix(i), 0b01001'00100'11101); },
      [](unsigned i) { return mix(((i & ~0b00010) | 0b00100) ^ 0b01001); });
}

// `source` gives the lane of a row of 16 that a lane reads, which may lie outside the row.
template <int kControl, int kRows = 15, int kBanks = 15, bool kZeroOutside = false>
void expect_dpp(const char* what, int (*source)(int lane)) {
  const auto moved = [=](unsigned i, unsigned old) {
    const int from = source(i % 16);
    if (!(kRows >> i % wave_size() / 16 & 1) || !(kBanks >> i % 16 / 4 & 1)) return old;
    if (from < 0 || from > 15) return kZeroOutside ? 0 : old;
    return mix(i - i % 16 + from);
  };
  SCOPED_TRACE(what);
  expect_each(
      "as a move", kItems,
      [](unsigned i) { return __builtin_amdgcn_update_dpp(i, mix(i), kControl, kRows, kBanks, kZeroOutside); },
      [=](unsigned i) { return moved(i, i); });
  expect_each(
      "folded into an addition", kItems,
      [](unsigned i) { return i + __builtin_amdgcn_update_dpp(0, mix(i), kControl, kRows, kBanks, kZeroOutside); },
      [=](unsigned i) { return i + moved(i, 0); });
}

TEST(Lane, Dpp) {
  expect_dpp<0b10'11'00'01>("quad_perm", [](int lane) { return lane ^ 1; });
  expect_dpp<0x103>("row_shl", [](int lane) { return lane + 3; });
  expect_dpp<0x112>("row_shr", [](int lane) { return lane - 2; });
  expect_dpp<0x112, 15, 15, true>("row_shr with bound_ctrl", [](int lane) { return lane - 2; });
  expect_dpp<0x114, 0b1101, 0b0111>("row_shr with masks", [](int lane) { return lane - 4; });
  expect_dpp<0x125>("row_ror", [](int lane) { return (lane - 5) & 15; });
  expect_dpp<0x140>("row_mirror", [](int lane) { return 15 - lane; });
  expect_dpp<0x141>("row_half_mirror", [](int lane) { return lane ^ 7; });
}

}  // namespace
}  // namespace wavetank::test
