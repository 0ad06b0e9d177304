#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

#include "check/init/bit_rules.h"
#include "check/init/memory_shadow.h"

namespace wavetank {
namespace {

u32 unknown_bits_of(std::string_view operation, Partial a, Partial b, Partial c) {
  const BitRule rule = bit_rule_for(operation, false);
  const u32 unknown = rule.apply({.a = a, .b = b, .c = c, .bits = rule.bits, .is_signed = rule.is_signed}).unknown;
  return rule.flag == BitRule::Flag::kResult ? unknown & 1 : unknown;
}

// The host tries every value of the unknown bits. A rule must doubt each bit that changes, and an exact one no other.
TEST(BitRules, AgreeWithTryingEveryValue) {
  constexpr bool kExact = true, kCautious = false;
  const struct {
    const char* operation;
    u32 (*host)(u32, u32, u32);
    bool is_exact;
  } cases[] = {
      {"v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; }, kExact},
      {"s_orn2_saveexec_b32", [](u32 a, u32 b, u32) { return a | ~b; }, kExact},
      {"s_xnor_b32", [](u32 a, u32 b, u32) { return ~(a ^ b); }, kExact},
      {"v_add_u32", [](u32 a, u32 b, u32) { return a + b; }, kExact},
      {"v_subrev_u32", [](u32 a, u32 b, u32) { return b - a; }, kExact},
      {"v_cmp_lt_u32", [](u32 a, u32 b, u32) { return u32{a < b}; }, kExact},
      {"v_cmpx_gt_i32", [](u32 a, u32 b, u32) { return u32{i32(a) > i32(b)}; }, kExact},
      {"s_cmpk_eq_u32", [](u32 a, u32 b, u32) { return u32{a == b}; }, kExact},
      {"v_bfi_b32", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }, kCautious},
      {"v_ashrrev_i32", [](u32 a, u32 b, u32) { return u32(i32(b) >> a % 32); }, kCautious},
      {"v_lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << b % 32) + c; }, kCautious},
      {"v_bfe_u32", [](u32 a, u32 b, u32 c) { return a >> b % 32 & ((1u << c % 32) - 1); }, kCautious},
      {"v_alignbit_b32", [](u32 a, u32 b, u32 c) { return u32((u64{a} << 32 | b) >> c % 32); }, kCautious},
      {"v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return (a & 0xffffff) * (b & 0xffffff) + c; }, kCautious},
      {"v_mul_hi_i32", [](u32 a, u32 b, u32) { return u32(i64{i32(a)} * i32(b) >> 32); }, kCautious},
      {"v_ffbl_b32", [](u32 a, u32, u32) { return a == 0 ? ~0u : u32(std::countr_zero(a)); }, kCautious},
  };
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (const auto& row : cases) {
    for (int trial = 0; trial < 200; ++trial) {
      // Sources that are alike make comparisons and carries hard.
      const u32 common = random();
      std::array<u32, 3> values{}, unknown{};
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] = trial % 2 == 0 ? random() : common ^ 1u << random() % 32;
        unknown[i] = 1u << random() % 32 | 1u << random() % 32;
      }
      const auto at = [&](size_t i, u32 corner) {
        const u32 lowest = unknown[i] & -unknown[i], flips = corner >> 2 * i;
        return values[i] ^ (flips & 1 ? lowest : 0) ^ (flips & 2 ? unknown[i] ^ lowest : 0);
      };
      u32 changes = 0;
      for (u32 corner = 1; corner < 64; ++corner)
        changes |= row.host(at(0, corner), at(1, corner), at(2, corner)) ^ row.host(values[0], values[1], values[2]);
      const u32 doubted =
          unknown_bits_of(row.operation, {values[0], unknown[0]}, {values[1], unknown[1]}, {values[2], unknown[2]});
      ASSERT_EQ(row.is_exact ? doubted : doubted & changes, changes) << row.operation << ", trial " << trial;
    }
  }
}

TEST(BitRules, IgnoreBitsThatAnOperationDrops) {
  const Partial top_byte{0, 0xff00'0000};
  EXPECT_EQ(unknown_bits_of("v_mul_u32_u24", top_byte, 3, 0), 0U);
  EXPECT_EQ(unknown_bits_of("v_mul_lo_u32", top_byte, 3, 0), top_byte.unknown);
  EXPECT_EQ(unknown_bits_of("v_lshlrev_b32", top_byte, 3, 0), 0U);
  EXPECT_EQ(unknown_bits_of("v_cvt_f32_ubyte2", top_byte, 0, 0), 0U);
  EXPECT_EQ(unknown_bits_of("v_cvt_f32_ubyte3", top_byte, 0, 0), ~0U);
  EXPECT_EQ(unknown_bits_of("v_cvt_pkrtz_f16_f32", 1, top_byte, 0), 0xffff'0000U);
  EXPECT_EQ(unknown_bits_of("v_perm_b32", top_byte, 0, 0x0c0d'0700), 0xff00U);
}

class TwoAllocations : public testing::Test {
 protected:
  static constexpr u64 kBytes = 200;

  TwoAllocations() {
    for (const u64 begin : {first, second}) shadows.add({.begin = begin, .size = kBytes});
  }

  u32 unknown_at(u64 address) const { return shadows.find(address).shadow->get(address, 4); }

  alignas(8) std::array<u8, 2 * kBytes> memory{};
  const u64 first = reinterpret_cast<u64>(memory.data()), second = first + kBytes;
  AllocationShadows shadows;
};

TEST_F(TwoAllocations, NoticeWhatTheHostWritesThroughAPointer) {
  std::memset(&memory[64], 0, 4);
  memory[128] = AllocationShadow::kPattern;
  memory[129] = 1;
  EXPECT_EQ(unknown_at(first + 64), 0U);
  EXPECT_EQ(unknown_at(first + 128), 0U) << "one of the host's bytes equals the pattern";
  EXPECT_EQ(unknown_at(first + 72), ~0U);
}

TEST_F(TwoAllocations, FollowFillsAndCopiesToTheByte) {
  shadows.write(first, std::nullopt, 130);
  shadows.write(second, std::nullopt, kBytes);
  EXPECT_TRUE(shadows.find(second).shadow->is_known_below(second + kBytes));
  shadows.write(second, first + 8, 150);
  EXPECT_EQ(unknown_at(second + 120), 0xffff'0000U);
  EXPECT_EQ(unknown_at(second + 148), 0xffffU);
  EXPECT_FALSE(shadows.find(second).shadow->is_known_below(second + 124));
}

}  // namespace
}  // namespace wavetank
