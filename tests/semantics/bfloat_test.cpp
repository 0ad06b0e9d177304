// bf16 arithmetic against APFloat and the C library.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "exec/lane_model.h"
#include "oracle.h"

namespace wavetank::test {
namespace {

f32 widened(bf16 a) { return value_from<f32>(bits_from(a) << 16); }
bf16 nearest(f64 a) { return value_from<bf16>(code_of_value("bf16", a)); }
template <u32 kRounding = 0>
bf16 fused(f32 a, f32 b, f32 c) {
  return value_from<bf16>(fused_to_bf16(a, b, c, kRounding));
}

template <bool kMax>
bf16 extreme(bf16 a, bf16 b) {
  const f32 x = widened(a), y = widened(b);
  if (std::isunordered(x, y)) return std::isnan(x) ? b : a;
  return (x == y ? std::signbit(x) : x < y) == kMax ? b : a;
}

// NaNs are made alike, since a pair is compared as an integer.
u32 pair_of(const char* format, f32 low, f32 high) {
  const auto code = [&](f32 a) { return code_of_value(format, std::isnan(a) ? 0 : a); };
  return code(low) | code(high) << 16;
}

TEST(Bf16, ArithmeticIgnoresTheMode) {
  const std::string without_nans =
      "v_cmp_o_f32 s[16:17], v2, v2 ; v_cndmask_b32 v16, 0, v2, s[16:17] ; "
      "v_cmp_o_f32 s[16:17], v4, v4 ; v_cndmask_b32 v17, 0, v4, s[16:17] ; ";
  const std::vector<Model> models = {
      {"v_pk_add_bf16", [](bf16 a, bf16 b) { return fused(widened(a), 1, widened(b)); }, kPacked},
      {"v_pk_mul_bf16", [](bf16 a, bf16 b) { return fused(widened(a), widened(b), -0.0f); }, kPacked},
      {"v_pk_fma_bf16", [](bf16 a, bf16 b, bf16 c) { return fused(widened(a), widened(b), widened(c)); }, kPacked},
      {"v_pk_min_num_bf16", extreme<false>, kPacked},
      {"v_pk_max_num_bf16", extreme<true>, kPacked},
      {"v_cvt_f32_bf16", widened},
      {without_nans + "v_cvt_pk_bf16_f32 v0, v16, v17", [](f32 a, f32 b) { return pair_of("bf16", a, b); }},
      {without_nans + "v_cvt_pk_f16_f32 v0, v16, v17", [](f32 a, f32 b) { return pair_of("f16", a, b); }},
  };
  check_vector_models(models, {0x3f0, 0x3cf}, 24, {"gfx950", "gfx1250"});
}

template <u32 kRounding>
void check_mixes() {
  check_vector_models({{"v_fma_mixlo_bf16", fused<kRounding>},
                       {"v_fma_mixlo_bf16 op_sel_hi:[1,1,0]",
                        [](bf16 a, bf16 b, f32 c) { return fused<kRounding>(widened(a), widened(b), c); }},
                       {"v_fma_mix_f32_bf16 op_sel_hi:[1,0,1]",
                        [](bf16 a, f32 b, bf16 c) { return std::fma(widened(a), b, widened(c)); }}},
                      0x3f0 | kRounding << 2, 60, {"gfx1250"});
}

TEST(Bf16, AMixRoundsOnceAsF16Does) {
  check_mixes<0>();
  check_mixes<1>();
  check_mixes<2>();
  check_mixes<3>();
}

f64 flushed(f64 a) { return std::fabs(a) < 0x1p-126 ? a * 0 : a; }

template <f64 (*kFunction)(f64)>
bf16 without_denormals(bf16 a) {
  return nearest(flushed(kFunction(flushed(widened(a)))));
}

// Exact at multiples of half a turn.
bf16 sine_of_turns(f64 turns) {
  const bool is_zero = turns != 0 && std::remainder(turns, 0.5) == 0;
  return nearest(is_zero ? 0 : std::sin(2 * std::numbers::pi * std::remainder(turns, 1)));
}

TEST(Bf16, ApproximationsAreWithinOneUlp) {
  std::vector<Model> models = {
      {"v_rcp_bf16", without_denormals<+[](f64 a) { return 1 / a; }>},
      {"v_sqrt_bf16", without_denormals<::sqrt>},
      {"v_rsq_bf16", without_denormals<+[](f64 a) { return 1 / std::sqrt(a); }>},
      {"v_exp_bf16", without_denormals<::exp2>},
      {"v_log_bf16", without_denormals<::log2>},
      {"v_sin_bf16", [](bf16 a) { return sine_of_turns(widened(a)); }},
      {"v_cos_bf16", [](bf16 a) { return sine_of_turns(0.25 - std::fabs(std::remainder(f64(widened(a)), 1))); }},
      {"v_tanh_bf16", [](bf16 a) { return nearest(std::tanh(f64(widened(a)))); }},
  };
  for (Model& model : models) model.ulps = 1;
  check_vector_models(models, WaveState().mode, 60, {"gfx1250"});
}

TEST(Bf16, SpecialCases) {
  run_cases(
      {
          {"a tiny addend breaks a tie", "v_pk_fma_bf16 v0, v1, v2, v3",
           "v1=0x3f88|0x3f88 v2=0x3f88|0x3f88 v3=0x0001|0x8001", "v0=0x3f91|0x3f90"},
          {"a constant is in the high half", "v_pk_add_bf16 v0, v1, 2.0 ; v_cvt_f32_bf16 v2, 4.0 op_sel:[1,0]",
           "v1=0x3f80|0x3f80", "v0=0x3f80|0x4040 v2=4.0f"},
          {"signs and clamp", "v_pk_mul_bf16 v0, v1, v1 neg_hi:[1,0] clamp ; v_rcp_bf16 v2.h, -v1.h",
           "v1=0x4000|0x4000", "v0=0x3f80|0 v2=0xbeef|0xbf00"},
          {"a mix into the high half", "v_fma_mixhi_bf16 v0, -v1, v2, |v3| op_sel:[1,0,0] op_sel_hi:[1,0,0] clamp",
           "v1=0|0x3f00 v2=1.5f v3=-1.0f", "v0=0xbeef|0x3e80"},
          {"FP16_OVFL", "v_pk_add_bf16 v0, v2, v2 ; v_cvt_pk_bf16_f32 v1, v3, v4",
           "mode=0x8003f0 v2=0xff7f|0x7f80 v3=0x7f7fffff v4=-inff", "v0=0xff7f|0x7f80 v1=0x7f7f|0xff80"},
          {"a NaN stays one, quieted", "v_cvt_pk_bf16_f32 v0, v2, v3 ; v_cvt_pk_f16_f32 v1, v2, v3", "v2=0x7f800001,-1",
           "v0=0x7fc0|0xffff v1=0x7e00|0xffff"},
      },
      "gfx1250");
}

}  // namespace
}  // namespace wavetank::test
