// Where a mode or a generation changes what a floating-point operation gives.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "every_target.h"

namespace wavetank::test {
namespace {

TEST(Floats, WhatGenerationsChange) {
  run_translated_cases(
      {
          {"the least and greatest keep denormals",
           "v_min_f32 v0, v5, 1.0 ; v_max_f32 v1, v5, 0 ; v_min3_f32 v2, v5, v6, v6 ; "
           "v_max3_f32 v3, v5, v6, 0 ; v_med3_f32 v4, v6, 0, v5",
           "v5=3 v6=4 mode=0x3c0", "v0=3,3,3,4,3"},
          {"an angle of up to 256 turns counts", "v_sin_f32 v0, v2 ; v_cos_f32 v1, v2", "v2=-255.25f", "v0=-1.0f,0"},
          {"a larger one is none", "v_sin_f32 v0, v2 ; v_cos_f32 v1, v2", "v2=256.25f", "v0=0,1.0f"},
      },
      targets_between(Gfx::k8, Gfx::k8));
  run_translated_cases(
      {
          {"omod applies in every mode, and flushes",
           "v_mul_f32 v0, v4, 1.0 mul:2 ; v_mul_f32 v1, v5, 1.0 div:2 ; v_mul_f16 v2, v6, 1.0 mul:4",
           "v4=1.5f v5=0x80800000 v6=-1.5h", "v0=3.0f v1=-0.0f v2=-6.0h|0xdead"},
          {"a signalling NaN loses even if MODE's old IEEE bit is written", "v_max_f32 v0, v1, 1.0",
           "v1=0x7f800001 mode=0x3f0", "v0=1.0f"},
      },
      {"gfx1200", "gfx1250"});
  // The assembler makes each of these the inline constant 2.0.
  constexpr const char* kPairs = "v0=1.0h|1.0h v1=3.0h|4.0h";
  run_cases({{"it is in the low half", "v_pk_fmac_f16 v0, 0x4000, v1", kPairs, "v0=7.0h|1.0h"}}, "gfx1030");
  run_cases({{"it is in both", "v_pk_fmac_f16 v0, 0x40004000, v1", kPairs, "v0=7.0h|9.0h"}}, "gfx1100");
  run_cases({{"one scalar serves both dwords", "v_pk_add_f32 v[0:1], v[2:3], 3.0", "v2=1.0f,2.0f", "v0=4.0f,5.0f"}},
            "gfx1250");
  run_cases(
      {{"an unfused mix can write the high half", "v_mad_mixhi_f16 v0, -v1, v2, |v3| op_sel:[1,0,0] op_sel_hi:[1,0,0]",
        "v1=0|3.0h v2=2.0f v3=-1.0f", "v0=0xbeef|-5.0h"}},
      "gfx900");
}

TEST(Floats, AFusedMixRoundsOnce) {
  constexpr const char* kBoth = "v_fma_mixlo_f16 v0, v1, v2, v3 ; v_fma_mixhi_f16 v0, -v1, v2, -v3";
  run_translated_cases(
      {
          {"as captured on gfx1100 and gfx1201: just below an f16, towards zero", "v_fma_mixlo_f16 v0, v1, v2, v3",
           "mode=0x3fc v1=0x3b333333 v2=0x42b90000 v3=0", "v0=0x340b|0xdead"},
          {"a product just above a tie", kBoth, "v1=0x3f801001 v2=0x3f7fffff v3=0", "v0=0x3c01|0xbc01"},
          {"a tie and an addend that f64 would lose", kBoth, "v1=0x3f801000 v2=1.0f v3=1", "v0=0x3c01|0xbc01"},
          {"unless f32 flushes it", kBoth, "mode=0x3c0 v1=0x3f801000 v2=1.0f v3=1", "v0=0x3c00|0xbc00"},
          {"which the mode of f16 does not", kBoth, "mode=0x330 v1=0x3f801000 v2=1.0f v3=1", "v0=0x3c01|0xbc01"},
          {"a sum below f32's normal numbers rounds up, though f16 flushes its sources", kBoth,
           "mode=0x3b4 v1=0x12000000 v2=0x2c800000 v3=0", "v0=1|0x8000"},
      },
      targets_between(Gfx::k9));
}

TEST(Floats, AnUnfusedMixHasNoF16Denormals) {
  run_cases({{"as a source", "v_mad_mix_f32 v0, v1, 1.0, 0 op_sel_hi:[1,0,0]", "v1=0x3ff", "v0=0"},
             {"as a result", "v_mad_mixlo_f16 v0, v1, 0.5, 0", "v1=0x38800000", "v0=0|0xdead"}},
            "gfx900");
}

// The values are rocjitsu's captures.
TEST(Floats, OmodAtTheEdgeOfTheDenormals) {
  run_translated_cases(
      {
          {"halving keeps the sign", "v_add_f16 v0, v1, v2 div:2", "mode=0 v1=0x8400 v2=0", "v0=0x8000|0xdead"},
          {"these have no denormal results, so it applies",
           "v_rcp_f32 v0, 1.0 mul:2 ; v_rsq_f32 v1, 1.0 mul:2 ; v_cos_f32 v2, 0 mul:2", "mode=0xf0",
           "v0=2.0f,2.0f,2.0f"},
      },
      {"gfx1100", "gfx1200"});
  run_translated_cases(
      {
          {"it rescues no denormal", "v_add_f64 v[0:1], v[2:3], 0 mul:4", "v[2:3]=0x800fffffffffffff", "v[0:1]=0"},
          {"nor one of f16", "v_mul_f16 v0, v1, v2 mul:4", "v1=0x400 v2=0.5h", "v0=0|0xdead"},
      },
      {"gfx1200"});
}

TEST(Floats, TheLegacyFusedFormHasNoDenormals) {
  run_translated_cases(
      {
          {"as a factor", "v_fma_legacy_f32 v0, v1, v2, 0", "v1=1 v2=0x4b000000", "v0=0"},
          {"as an addend", "v_fma_legacy_f32 v0, 0, v1, v2", "v1=inff v2=0x80000001", "v0=0"},
          {"as a result", "v_fma_legacy_f32 v0, v1, 0.5, 0", "v1=0x800000", "v0=0"},
          {"so omod applies", "v_fma_legacy_f32 v0, 1.0, 1.0, 1.0 mul:2", "mode=0xf0", "v0=4.0f"},
      },
      {"gfx1100", "gfx1200"});
}

TEST(Floats, PackingQuietsANan) {
  constexpr const char* kPack = "v_pack_b32_f16 v0, v1, v2";
  run_translated_cases({{"from gfx12, or in IEEE mode", kPack, "v1=0x7c01 v2=0xfd00", "v0=0x7e01|0xff00"}},
                       targets_between(Gfx::k9));
  run_translated_cases({{"not otherwise", kPack, "mode=0xf0 v1=0x7c01 v2=0xfd00", "v0=0x7c01|0xfd00"}},
                       {"gfx90a", "gfx1100"});
}

TEST(Floats, Fp16OverflowSaturatesAllButTrueInfinities) {
  constexpr const char* kGiven = "mode=0x8003f0 v0=0,0 v2=60000.0h|-60000.0h v3=infh|1.0h v4=-70000.0f v5=1 v6=0xffff";
  run_translated_cases(
      {
          {"a sum", "v_add_f16 v0, v2, v2 ; v_add_f16 v1, v2, v3", kGiven, "v0=0x7bff v1=infh"},
          {"each half", "v_pk_mul_f16 v0, v2, v2 op_sel:[1,0] ; v_pk_fma_f16 v1, v2, v3, v2", kGiven,
           "v0=0xfbff|0x7bff v1=infh|0xfbff"},
          {"conversions", "v_cvt_f16_f32 v0, v4 ; v_cvt_f16_u16 v1, v6", kGiven, "v0=0xfbff v1=0x7bff"},
          {"a reciprocal, even of zero", "v_rcp_f16 v0, v5 ; v_rcp_f16 v1, 0", kGiven, "v0=0x7bff,0x7bff"},
          {"the other poles", "v_rsq_f16 v0, -v0 ; v_log_f16 v1, v1", kGiven, "v0=0xfbff,0xfbff"},
          {"powers", "v_exp_f16 v0, v2 ; v_ldexp_f16 v1, v2, v5", kGiven, "v0=0x7bff,0x7bff"},
          {"a mix", "v_fma_mixlo_f16 v0, v4, v4, v4", kGiven, "v0=0x7bff"},
          {"packed conversions", "v_cvt_pk_f16_f32 v0, v4, 1.0", kGiven, "v0=0xfbff|1.0h"},
          {"scalars", "s_add_f16 s0, s2, s2 ; s_cvt_f16_f32 s1, s3", "mode=0x8003f0 s2=60000.0h s3=1.0e9f",
           "s0=0x7bff,0x7bff"},
      },
      {"gfx90a", "gfx950", "gfx1200"});

  Gpu gpu;
  const std::span<u32> result = gpu.allocate<u32>(1);
  gpu.finish(
      gpu.prepare({"v_mov_b32 v1, 0x7bff\nv_add_f16 v1, v1, v1\nv_mov_b32 v0, 0\nglobal_store_dword v0, v1, s[0:1]",
                   "fp16_overflow=1"},
                  address_of(result)));
  EXPECT_EQ(result[0], 0x7bffu) << "as the descriptor asks";
}

TEST(ScalarFloats, SpecialCases) {
  run_translated_cases(
      {
          {"truncation, in any mode", "s_cvt_pk_rtz_f16_f32 s0, s1, s2", "s1=1.9999f s2=-1.0e9f mode=0x3f5",
           "s0=0x3fff|0xfbff"},
          {"each precision flushes by its own mode", "s_add_f32 s0, s2, s2 ; s_add_f16 s1, s2, s2", "s2=1 mode=0x3c0",
           "s0=0,2"},
          {"and the other way", "s_add_f32 s0, s2, s2 ; s_add_f16 s1, s2, s2", "s2=1 mode=0x330", "s0=2,0"},
          {"constants have the operand's type", "s_mul_f32 s0, 2.0, 4.0 ; s_mul_f16 s1, 2.0, 0.5", "", "s0=8.0f,1.0h"},
          {"a function needs no active lane", "v_s_sqrt_f32 s0, |s1| mul:2 ; v_s_rcp_f16 s2, -s3 clamp",
           "exec=0 s1=-9.0f s3=-0.25h", "s0=6.0f s2=1.0h"},
      },
      targets_between(Gfx::k115));
}

// Rounded down, the refined reciprocal is below a third, and no correction brings 3 / 3 up to one.
TEST(Floats, ADivisionSequenceFollowsARoundingModeThatOtherCodeHasSet) {
  const std::string division = R"(
    v_mov_b32 v1, 3.0
    v_div_scale_f32 v2, null, v1, v1, v1
    v_rcp_f32 v3, v2
    v_fma_f32 v4, -v2, v3, 1.0
    v_fmac_f32 v3, v4, v3
    v_div_scale_f32 v4, vcc_lo, v1, v1, v1
    v_mul_f32 v5, v4, v3
    v_fma_f32 v6, -v2, v5, v4
    v_fmac_f32 v5, v6, v3
    v_fma_f32 v2, -v2, v5, v4
    v_div_fmas_f32 v2, v2, v3, v5
    v_div_fixup_f32 v2, v2, v1, v1
    v_lshlrev_b32 v3, 2, v0
    global_store_b32 v3, v2, s[0:1]
  )";
  const std::string find = "s_getpc_b64 s[4:5]\n1: s_add_u32 s4, s4, 2f-1b\ns_addc_u32 s5, s5, 0\n",
                    call = "s_swappc_b64 s[6:7], s[4:5]\n", down = "s_round_mode 2\n";
  const auto function = [](const std::string& body) { return "s_endpgm\n2: " + body + "s_setpc_b64 s[6:7]"; };
  const std::pair<const char*, std::string> cases[] = {
      {"in the same code", down + division},
      {"before twins part", down + "v_readfirstlane_b32 s4, v0\ns_add_u32 s4, s4, 1" + division},
      {"in the caller, between two calls", find + call + down + call + function(division)},
      {"in a function that it calls", find + call + division + function(down)},
  };
  for (const EngineKind engine : {EngineKind::kInterpreter, EngineKind::kJit}) {
    Gpu gpu(1, "gfx1100", engine);
    for (const auto& [where, code] : cases) {
      const std::span<f32> out = gpu.allocate<f32>(64);
      Launch launch = gpu.prepare({code, "float_denorm_mode_32=3"}, address_of(out));
      launch.grid[0] = launch.workgroup[0] = 64;
      gpu.finish(launch);
      EXPECT_EQ(std::ranges::count(out, std::nextafter(1.0f, 0.0f)), 64) << where;
    }
  }
}

}  // namespace
}  // namespace wavetank::test
