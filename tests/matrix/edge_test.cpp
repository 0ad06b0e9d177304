#include <gmock/gmock.h>

#include "trial.h"

namespace wavetank::test {
namespace {

// Each dword of an operand is the same in every lane, and so is each of D's first register.
struct Case {
  const char *why, *code;
  u32 a, b, c, d;
  u32 other = 0;  // Positions or scales.
};

void run(const std::string& target, const std::vector<Case>& cases) {
  std::vector<Trial> trials;
  for (const Case& c : cases) {
    Trial& trial = trials.emplace_back(Trial{.code = c.code, .uses_agprs = target == "gfx908"});
    trial.before.fill(kA, kB - kA, c.a);
    trial.before.fill(kB, kC - kB, c.b);
    trial.before.fill(kC, kPositions - kC, c.c);
    trial.before.fill(kPositions, kSpare - kPositions, c.other);
    trial.check = [c, lanes = lanes_of(target)](const Registers& after) -> std::string {
      Registers expected = after;
      for (u32 lane = 0; lane < lanes; ++lane) expected.lanes[lane][kD] = c.d;
      const std::string wrong = differences(after, expected);
      return wrong.empty() ? "" : c.why + (": " + wrong);
    };
  }
  run_trials(trials, target);
}

constexpr u32 kOne = 0x3f80'0000, kHalfOnes = 0x3c00'3c00, kBf16Ones = 0x3f80'3f80, kNan = 0xffc0'0000;
constexpr u32 kTwoToThe24 = 0x4b80'0000;

TEST(MatrixEdges, OnlyGfx90aFlushesNarrowFactors) {
  const char* const code = "v_mfma_f32_4x4x4f16 v[64:67], v[0:1], v[16:17], v[32:35]";
  run("gfx908", {{"4 × 2^-24", "v_mfma_f32_4x4x4f16 a[64:67], v[0:1], v[16:17], a[32:35]", 0x0001'0001, kHalfOnes, 0,
                  0x3480'0000}});
  run("gfx90a", {{"a factor", code, 0x0001'0001, kHalfOnes, 0, 0},
                 {"C", code, 0, 0, 1, 0},
                 {"a product of bf16", "v_mfma_f32_4x4x2bf16 v[64:67], v0, v16, 0", 0x0080'0080, 0x3f00'3f00, 0, 0},
                 {"f32 is spared", "v_mfma_f32_4x4x1f32 v[64:67], v0, v16, v[32:35]", 1, kOne, 1, 2}});
  run("gfx942", {{"4 × 2^-24", code, 0x0001'0001, kHalfOnes, 0, 0x3480'0000}, {"C", code, 0, 0, 1, 1}});
}

TEST(MatrixEdges, MfmaHeedsTheModeOnlyForF32Factors) {
  run("gfx942", {{"factors are flushed, and C is not",
                  "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0 ; v_mfma_f32_4x4x1f32 v[64:67], v0, v16, v[32:35]", 1,
                  kOne, 1, 1},
                 {"2^24 + 1 rounds to even though the wave rounds up",
                  "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 5 ; v_add_f32 v65, v0, v0 ; "
                  "v_mfma_f32_4x4x1f32 v[64:67], v0, v16, v[32:35]",
                  kOne, kOne, kTwoToThe24, kTwoToThe24},
                 {"and the wave's rounding comes back",
                  "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 5 ; v_mfma_f32_4x4x1f32 v[64:67], v0, v16, v[32:35] ; "
                  "v_add_f32 v64, v0, v32",
                  kOne, kOne, kTwoToThe24, kTwoToThe24 + 1}});
}

TEST(MatrixEdges, SpecialValues) {
  const char* const code = "v_mfma_f32_16x16x16_f16 v[64:67], v[0:1], v[16:17], v[32:35]";
  const char* const sparse = "v_smfmac_f32_16x16x32_f16 v[64:67], v[0:1], v[16:19], v96";
  const char* const bytes = "v_mfma_f32_16x16x32_fp8_bf8 v[64:67], v[0:1], v[16:17], 0";
  run("gfx942", {{"infinity times zero", code, 0x7c00'7c00, 0, 0, kNan},
                 {"there is one NaN", code, 0x7e01'7e02, 0x7e03'7e04, 0x7fc0'0005, kNan},
                 {"a zero is positive", code, 0x8000'8000, kHalfOnes, 0x8000'0000, 0},
                 {"16 ones are not lost on 2^24", code, kHalfOnes, kHalfOnes, kTwoToThe24, kTwoToThe24 + 8},
                 {"infinities that A skips do no harm", sparse, kHalfOnes, 0x7c00'3c00, 0, 0x4180'0000, 0x8888'8888},
                 {"those that it meets do", sparse, kHalfOnes, 0x7c00'3c00, 0, 0x7f80'0000, 0x4444'4444},
                 {"this processor's NaN", bytes, 0x80, 0, 0, kNan}});
  run("gfx950", {{"the same code is -0 here", bytes, 0x80, 0, 0, 0},
                 {"and bf8 has an infinity", bytes, 0x3838'3838, 0x7c, 0, 0x7f80'0000}});
}

TEST(MatrixEdges, SixteenBitSumsAreNarrowedAtEachStep) {
  const char* const halves = "v_wmma_f16_16x16x16_f16 v[64:67], v[0:3], v[16:19], v[32:35]";
  run("gfx1100",
      {{"each pair adds 1 to 2048, which is a tie", "v_wmma_f16_16x16x16_f16 v[64:71], v[0:7], v[16:23], v[32:39]",
        0x3800'3800, kHalfOnes, 0x1234'6800, 0x1234'6800},
       {"each pair adds 3 to 256, of which 2 survive", "v_wmma_bf16_16x16x16_bf16 v[64:71], v[0:7], v[16:23], v[32:39]",
        0x3fc0'3fc0, kBf16Ones, 0x4380, 0x4388},
       {"a denormal C is flushed", "v_wmma_bf16_16x16x16_bf16 v[64:71], v[0:7], v[16:23], v[32:39]", 0, 0, 1, 0}});
  run("gfx1200",
      {{"four products add 2", halves, 0x3800'3800, kHalfOnes, 0x6800'6800, 0x6804'6804},
       {"or 1, which is lost", halves, 0x3400'3400, kHalfOnes, 0x6800'6800, 0x6800'6800},
       {"an overflow", halves, 0x7bff'7bff, kHalfOnes, 0, 0x7c00'7c00},
       {"1/2pi as a bf16 is truncated, and LLVM cannot spell it", ".long 0xcc434040, 0x1be22100", 0, 0, 0, 0x3e22'3e22},
       {"an integer is its bits", "v_wmma_bf16_16x16x16_bf16 v[64:67], v[0:3], v[16:19], 16", 0, 0, 0, 0x0010'0010}});
  run("gfx1250", {{"its own shapes round once", "v_wmma_f16_16x16x32_f16 v[64:67], v[0:7], v[16:23], v[32:35]",
                   0x3400'3400, kHalfOnes, 0x6800'6800, 0x6804'6804}});
}

TEST(MatrixEdges, Fp16OvflKeepsSumsFinite) {
  const char* const code =
      "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1 ; v_wmma_f16_16x16x16_f16 v[64:67], v[0:3], v[16:19], v[32:35]";
  run("gfx1200", {{"an overflow", code, 0xfbff'fbff, kHalfOnes, 0, 0xfbff'fbff},
                  {"a true infinity stays", code, 0x7c00'7c00, kHalfOnes, 0, 0x7c00'7c00}});
}

TEST(MatrixEdges, Scales) {
  constexpr u32 kFp8Ones = 0x3838'3838, kOneHundredTwentyEight = 0x4300'0000;
  const char* const code =
      "v_mfma_scale_f32_16x16x128_f8f6f4 v[64:67], v[0:7], v[16:23], 0, v98, v100 op_sel:[0,1,0] op_sel_hi:[0,0,0]";
  run("gfx950", {{"2^127 and 2^-127 cancel", code, kFp8Ones, kFp8Ones, 0, kOneHundredTwentyEight, 0x00fe},
                 {"a NaN scale spoils zeros too", code, 0, 0, 0, kNan, 0x7fff}});
  run("gfx1250", {{"a scalar's low byte scales all, and the constant 0 nothing",
                   "s_mov_b32 s8, 0x01020380 ; v_wmma_scale_f32_16x16x128_f8f6f4 v[64:71], v[0:15], v[16:31], 0, s8, 0",
                   kFp8Ones, kFp8Ones, 0, 0x4380'0000}});
}

TEST(MatrixEdges, InactiveLanesOfSourcesStayAlive) {
  run("gfx942", {{"v_mov may not spill into the inactive lanes of v0",
                  "s_mov_b64 exec, 1 ; v_mov_b32 v0, 2.0 ; v_mfma_f32_4x4x1f32 v[64:67], v0, v16, 0 cbsz:4 abid:1 ; "
                  "s_mov_b64 exec, -1 ; v_mov_b32 v0, 0",
                  kOne, kOne, 0, kOne}});
}

// Some kernels save loads by leaving the two copies different.
TEST(MatrixEdges, EachHalfOfAGfx11WaveUsesItsOwnCopies) {
  Trial trial{.code = "v_wmma_i32_16x16x16_iu8 v[64:71], v[0:3], v[16:19], 0"};
  Registers expected;
  for (u32 lane = 0; lane < 32; ++lane) {
    trial.before.lanes[lane][kA] = lane < 16 ? 2 : 3;
    trial.before.lanes[lane][kB] = lane < 16 ? 5 : 7;
    expected.lanes[lane] = trial.before.lanes[lane];
    std::fill_n(&expected.lanes[lane][kD], 8, lane < 16 ? 10 : 21);
  }
  trial.check = [&](const Registers& after) { return differences(after, expected); };
  run_trials({trial}, "gfx1100");
}

TEST(MatrixEdges, WhatNoSourceDefinesIsRefused) {
  const struct {
    const char *target, *code, *message;
  } cases[] = {
      {"gfx90a", "v_mfma_f32_16x16x1f32 a[0:15], v0, v1, 0 cbsz:3", "blocks which it lacks"},
      {"gfx90a", "v_mfma_f32_16x16x1f32 a[0:15], v0, v1, 0 cbsz:1 abid:2", "blocks which it lacks"},
      {"gfx90a", "v_mfma_f64_4x4x4f64 a[0:1], v[0:1], v[2:3], 0 blgp:1", "with blgp"},
      {"gfx942", "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0 blgp:1", "with blgp"},
      {"gfx950", "v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[8:15], 0 cbsz:5", "reserved matrix format"},
      {"gfx950", "v_mfma_ld_scale_b32 v0, v1", "v_mfma_ld_scale_b32"},
      {"gfx1100", "v_wmma_i32_16x16x16_iu8 v[8:15], v[0:3], v[4:7], v[8:15] neg_hi:[1,0,0]", "on integers"},
      {"gfx1250", "v_swmmac_f16_16x16x64_f16 v[24:27], v[0:7], v[8:23], v28 index_key:1", "only one set"},
      {"gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4 v[16:23], v[0:15], v[0:15], 0, 5, 0", "constant scale"},
  };
  for (const auto& c : cases) {
    Gpu gpu(1, c.target);
    const std::optional<Fault> fault = gpu.run(gpu.prepare({c.code}));
    ASSERT_TRUE(fault) << c.code;
    EXPECT_THAT(fault->message, testing::HasSubstr(c.message)) << c.code;
  }
}

TEST(MatrixEdges, Gfx908HasAsManyAgprsAsVgprs) {
  Gpu gpu(1, "gfx908");
  const auto faults = [&](const char* code) { return gpu.run(gpu.prepare({code, "next_free_vgpr=16"})).has_value(); };
  EXPECT_FALSE(faults("v_mfma_f32_4x4x1f32 a[12:15], v15, a15, a[0:3]"));
  EXPECT_TRUE(faults("v_mfma_f32_4x4x1f32 a[16:19], v0, v0, a[0:3]"));
  EXPECT_TRUE(faults("v_mfma_f32_4x4x1f32 a[0:3], v16, v0, a[0:3]"));
}

}  // namespace
}  // namespace wavetank::test
