// Shapes of control flow that the translator must put into SSA form, or else leave to the interpreter.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "exec/gpu.h"
#include "jit/translation.h"

namespace wavetank::test {
namespace {

using testing::Each;

class Control : public testing::Test {
 protected:
  // The code finds `input` in s4, and leaves its result in v[2:3].
  Launch prepare(const std::string& code, u32 input) {
    std::ranges::fill(memory, input);
    return gpu.prepare(
        {"s_load_dword s4, s[0:1], 0\n" + code + "\nv_lshlrev_b32 v0, 3, v0\nglobal_store_dwordx2 v0, v[2:3], s[0:1]"},
        address_of(memory));
  }
  std::vector<u64> run(const std::string& code, u32 input) {
    gpu.finish(prepare(code, input));
    return {memory.begin(), memory.end()};
  }
  bool is_translated(const std::string& code) {
    return Translation::of(*prepare(code, 0).kernel, IdLayout::of({64, 1, 1}, 64)) != nullptr;
  }
  void SetUp() override {
    if (host_levels().size() == 1) GTEST_SKIP() << "this host has no AVX2";
  }

  Gpu gpu{1, "gfx90a", EngineKind::kJit};
  std::span<u64> memory = gpu.allocate<u64>(64);
};

TEST_F(Control, APairMayHoldConstantsOnOnePathAndNothingOnTheOther) {
  const std::string code = R"(
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 1f
    v_mov_b32 v10, 5
    v_mov_b32 v11, 7
    1: v_mov_b32 v2, 1
    v_mov_b32 v3, 0
    s_cbranch_scc1 2f
    v_lshlrev_b64 v[2:3], 1, v[10:11]
    2:)";
  EXPECT_TRUE(is_translated(code));
  EXPECT_THAT(run(code, 0), Each(1));
  EXPECT_THAT(run(code, 1), Each(0xe'0000'000a));
}

// As compilers pack two halves, of which one is undefined on the path that is taken.
TEST_F(Control, AMaskCutsARegisterThatOnePathNeverWrote) {
  const std::string code = R"(
    v_lshlrev_b32 v6, 3, v0
    v_or_b32 v7, 0xffff0000, v0
    v_xor_b32 v7, s4, v7
    global_store_dword v6, v7, s[0:1] offset:4
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 1f
    global_load_dword v7, v6, s[0:1]
    v_and_b32 v10, 0xffff, v7
    1: s_barrier
    v_and_b32 v2, 0xffff, v10
    v_lshl_or_b32 v2, v0, 16, v2
    v_mov_b32 v3, 0)";
  for (u64 lane = 0; const u64 packed : run(code, 0)) EXPECT_EQ(packed >> 16, lane++);
}

TEST_F(Control, ALoopKeepsItsRegistersFromOneTurnToTheNext) {
  const std::string code = R"(
    v_mov_b32 v2, 0
    v_mov_b32 v3, 0
    1: v_mad_u64_u32 v[2:3], vcc, v0, s4, v[2:3]
    s_sub_u32 s4, s4, 1
    s_cbranch_scc0 1b)";
  constexpr u64 kRounds = 300'000;
  EXPECT_TRUE(is_translated(code));
  for (u64 lane = 0; const u64 sum : run(code, kRounds)) EXPECT_EQ(sum, lane++ * kRounds * (kRounds + 1) / 2);
}

TEST_F(Control, ALoopWithTwoWaysInIsLeftToTheInterpreter) {
  const std::string code = R"(
    v_mov_b32 v2, 0
    v_mov_b32 v3, 0
    s_bitcmp1_b32 s4, 0
    s_cbranch_scc1 2f
    1: v_add_u32 v2, 1, v2
    2: v_add_u32 v3, 1, v3
    s_sub_u32 s4, s4, 1
    s_cbranch_scc0 1b)";
  EXPECT_FALSE(is_translated(code));
  EXPECT_THAT(run(code, 2), Each(0x3'0000'0003));
  EXPECT_THAT(run(code, 3), Each(0x4'0000'0003));
}

TEST_F(Control, ACallFindsTheRegistersThatCompiledCodeLeft) {
  const std::string code = R"(
    v_mov_b32 v2, s4
    s_add_u32 s5, s4, 1
    s_call_b64 s[8:9], 1f
    s_branch 2f
    1: v_mov_b32 v3, s5
    s_setpc_b64 s[8:9]
    2:)";
  EXPECT_TRUE(is_translated(code));
  EXPECT_THAT(run(code, 8), Each(0x9'0000'0008));
}

TEST_F(Control, DenormalsThatAreKnownInAdvanceAreFlushedToo) {
  const std::string code = R"(
    v_mbcnt_lo_u32_b32 v4, -1, 0
    v_lshlrev_b32 v5, 4, v4
    v_sub_f32 v2, v5, v4
    v_mov_b32 v3, 3
    v_mul_f32 v3, 2.0, v3
    v_lshlrev_b32 v6, 3, v0
    global_load_dword v6, v6, s[0:1]
    v_mul_legacy_f32 v4, v6, v0
    v_or_b32 v3, v3, v4
    v_lshlrev_b32 v0, 3, v0
    global_store_dwordx2 v0, v[2:3], s[0:1])";
  std::ranges::fill(memory, std::bit_cast<u32>(-1.0f));
  gpu.finish(gpu.prepare({code, "float_denorm_mode_32=0"}, address_of(memory)));
  EXPECT_THAT(memory, Each(0));
}

// The sum that the pair starts as is made again on a path that is never taken.
TEST_F(Control, APairKeepsAllOfItsFirstValueInALoop) {
  const std::string code = R"(
    v_mov_b32 v1, 0
    v_add_co_u32 v6, vcc, s4, v0
    v_addc_co_u32 v7, vcc, 0, v1, vcc
    v_mov_b32 v4, v6
    v_mov_b32 v5, v7
    s_mov_b32 s5, 0
    1: v_lshlrev_b64 v[2:3], 1, v[4:5]
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc0 2f
    v_add_co_u32 v8, vcc, s4, v0
    v_addc_co_u32 v9, vcc, 0, v1, vcc
    global_store_dwordx2 v1, v[8:9], s[0:1]
    2: v_mad_u64_u32 v[4:5], vcc, s5, 4, v[6:7]
    s_add_u32 s5, s5, 1
    s_cmp_lt_u32 s5, 3
    s_cbranch_scc1 1b)";
  EXPECT_TRUE(is_translated(code));
  for (u64 lane = 0; const u64 value : run(code, 7)) EXPECT_EQ(value, 2 * (7 + lane++ + 4));
}

TEST_F(Control, AScalarCarryThatIsUsedAsAMaskReachesOneLane) {
  const std::string code = R"(
    s_load_dword s4, s[0:1], 0
    s_add_u32 s5, s4, -1
    s_addc_u32 s6, 0, 0
    v_mov_b32 v3, 0
    v_add_co_ci_u32 v2, s7, v0, v3, s6
    v_lshlrev_b32 v0, 2, v0
    global_store_dword v0, v2, s[0:1])";
  Gpu other(1, "gfx1030", EngineKind::kJit);
  const std::span<u32> sums = other.allocate<u32>(32);
  sums[0] = 7;
  other.finish(other.prepare({code}, address_of(sums)));
  for (u32 lane = 0; lane < sums.size(); ++lane) EXPECT_EQ(sums[lane], lane == 0 ? 1 : lane);
}

// The first round finds the allocation. In the second, the upper half of the wave lies beyond it.
TEST_F(Control, AStoreThatFaultsHalfWayIsReportedWithAllItsLanes) {
  const std::string code = R"(
    v_lshrrev_b32 v4, 5, v0
    v_lshlrev_b32 v4, 2, v4
    v_mov_b32 v5, 0
    1: v_lshlrev_b32 v6, v5, v4
    v_lshl_add_u32 v6, v0, 2, v6
    global_store_dword v6, v0, s[0:1]
    v_mov_b32 v5, 10
    s_branch 1b)";
  const std::optional<Fault> fault = gpu.run(prepare(code, 0));
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->where.workitem[0], 32);
  EXPECT_EQ(fault->where.exec, ~u64{0});
}

// -30 to 33, extended and scaled by 8.
TEST_F(Control, OneShiftMayExtendAndScaleAnIndex) {
  const std::string start = "v_mov_b32 v4, 0\nv_subrev_u32 v5, s4, v0\n";
  for (i64 index = -30; const u64 scaled : run(start + "v_ashrrev_i64 v[2:3], 29, v[4:5]", 30))
    EXPECT_EQ(i64(scaled), 8 * index++);
  for (u32 index = -30; const u64 scaled : run(start + "v_lshrrev_b64 v[2:3], 29, v[4:5]", 30))
    EXPECT_EQ(scaled, 8 * u64{index++});
}

TEST_F(Control, M0KeepsWhatTheIndexingInstructionsPutThere) {
  const std::string code = R"(
    s_mov_b32 m0, 0x1100
    s_set_gpr_idx_idx s4
    v_mov_b32 v2, m0
    s_set_gpr_idx_mode gpr_idx(SRC1)
    v_mov_b32 v3, m0)";
  EXPECT_THAT(run(code, 7), Each(0x2107'0000'1107));
}

TEST_F(Control, APairMayComeFromAChainOfAnyLength) {
  constexpr std::string_view kCode = R"(
    v_mov_b32 v2, v0
    v_mov_b32 v3, s4
    .rept {}
    v_and_or_b32 v3, v3, -2, 2
    v_and_or_b32 v3, v3, -3, 1
    .endr
    v_lshlrev_b64 v[2:3], 1, v[2:3])";
  EXPECT_TRUE(is_translated(fmt::format(kCode, 16'000)));
  for (u64 lane = 0; const u64 value : run(fmt::format(kCode, 200), 6)) EXPECT_EQ(value, 2 * (0x5'0000'0000 + lane++));
}

// Each sum uses the last one twice, so there are 2^50 ways back to the first.
TEST_F(Control, WideSumsMayShareTheirTerms) {
  const std::string code = R"(
    v_mov_b32 v2, v0
    v_mov_b32 v3, s4
    v_mov_b32 v4, s4
    v_mov_b32 v5, v0
    .rept 50
    v_add_co_u32 v6, vcc, v4, v2
    v_addc_co_u32 v7, vcc, v5, v3, vcc
    v_add_co_u32 v2, vcc, v6, v2
    v_addc_co_u32 v3, vcc, v7, v3, vcc
    .endr
    v_xor_b32 v2, 1, v2)";
  for (u64 lane = 0; const u64 value : run(code, 5)) {
    u64 sum = u64{5} << 32 | lane;
    for (u32 i = 0; i < 50; ++i) sum += sum + (lane << 32 | 5);
    EXPECT_EQ(value, sum ^ 1) << lane;
    ++lane;
  }
}

// As compilers unroll `is_on = is_on ? x != i : x == 63 - i`.
TEST_F(Control, MasksMayShareTheirParts) {
  std::string code = R"(
    v_lshlrev_b32 v6, 3, v0
    global_load_dword v6, v6, s[0:1]
    v_add_u32 v6, v6, v0
    v_cmp_lt_u32 s[8:9], 9, v6)";
  for (u32 i = 0; i < 50; ++i)
    code += fmt::format(R"(
      v_cmp_ne_u32 s[10:11], {}, v6
      v_cmp_eq_u32 s[12:13], {}, v6
      s_and_b64 s[10:11], s[10:11], s[8:9]
      s_andn2_b64 s[12:13], s[12:13], s[8:9]
      s_or_b64 s[8:9], s[10:11], s[12:13])",
                        i, 63 - i);
  for (u32 x = 2; const u64 value : run(code + "\nv_cndmask_b32 v2, 0, 1, s[8:9]\nv_mov_b32 v3, 0", 2)) {
    bool is_on = x > 9;
    for (u32 i = 0; i < 50; ++i) is_on = is_on ? x != i : x == 63 - i;
    EXPECT_EQ(value, is_on) << x;
    ++x;
  }
}

}  // namespace
}  // namespace wavetank::test
