// Floating-point dot products against a model in integers, and against sums that were worked out step by step.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>

#include "exec/lane_model.h"
#include "oracle.h"

namespace wavetank::test {
namespace {

// A number is `digits` times 2 to the `place`. Zero has a sign.
struct Term {
  i128 digits = 0;
  int place = 0;
  bool negative = false;

  i128 truncated(int grid) const {
    return place >= grid ? (digits == 0 ? 0 : digits << (place - grid)) : digits >> std::min(grid - place, 120);
  }
  i128 floored(int grid) const {
    const i128 whole = truncated(grid);
    const bool inexact = place < grid && whole << std::min(grid - place, 120) != digits;
    return negative ? -whole - inexact : whole;
  }
};

constexpr int kFarBelow = -1000;

Term term_of(std::string_view format, f64 value) {
  const f64 spacing = spacing_at(format, value);
  return {i128(std::fabs(value) / spacing), std::ilogb(spacing), std::signbit(value)};
}

int exponent_of(std::string_view format, f64 value) {
  return std::ilogb(spacing_at(format, value) / spacing_at(format, 1));
}

f64 flushed(f64 a) { return std::fabs(a) < 0x1p-126 ? a * 0 : a; }

// Not yet rounded. The addend is aligned as if its exponent were at least `least`.
f64 hardware_sum(Gfx gfx, std::string_view a_format, std::string_view b_format, u32 a, u32 b, f64 c, int least) {
  std::vector<Term> products;
  int product_grid = kFarBelow;
  f64 plain = c;
  for (u32 at = 0; at < 32; at += width_of(a_format)) {
    f64 x = value_of_code(a_format, a >> at), y = value_of_code(b_format, b >> at);
    if (gfx == Gfx::k11) x = flushed(x), y = flushed(y);
    plain += x * y;
    if (!std::isfinite(x * y)) continue;
    const Term s = term_of(a_format, x), t = term_of(b_format, y);
    products.push_back({s.digits * t.digits, s.place + t.place, s.negative != t.negative});
    if (x * y != 0) product_grid = std::max(product_grid, exponent_of(a_format, x) + exponent_of(b_format, y) - 24);
  }
  if (!std::isfinite(plain)) return plain;

  if (gfx == Gfx::k11) c = flushed(c);
  const Term addend = term_of("f32", c);
  const int grid = std::max(product_grid, std::max(std::ilogb(c), least) - 26);
  i128 sum = 0;
  if (gfx == Gfx::k11) {
    for (const Term& term : {addend, products[0], products[1]})
      sum += term.negative == addend.negative ? term.truncated(grid) : ~term.truncated(grid);
    return std::ldexp(f64(addend.negative ? -sum : sum), grid);
  }
  for (const Term& product : products) sum += product.floored(product_grid);
  sum = Term{sum < 0 ? -sum : sum, product_grid, sum < 0}.floored(grid);
  if (addend.truncated(grid) != 0 || grid <= least) sum += addend.floored(grid);
  return std::ldexp(f64(sum), grid);
}

template <Gfx kGfx>
f32 to_f32(std::string_view a_format, std::string_view b_format, u32 a, u32 b, f32 c) {
  std::fesetround(FE_TONEAREST);  // Whatever the wave's mode.
  const f64 sum = hardware_sum(kGfx, a_format, b_format, a, b, c, kGfx == Gfx::k11 ? kFarBelow : -126);
  const bool is_flushed = kGfx == Gfx::k11 && std::fabs(f32(sum * 0x1p126)) < 1;
  return is_flushed || f32(sum) == 0 ? 0 : f32(sum);
}

// clang-format off
template <Gfx kGfx> f32 of_f16(u32 a, u32 b, f32 c) { return to_f32<kGfx>("f16", "f16", a, b, c); }
template <Gfx kGfx> f32 of_bf16(u32 a, u32 b, f32 c) { return to_f32<kGfx>("bf16", "bf16", a, b, c); }
// clang-format on

template <Gfx kGfx>
f16 to_f16(u32 a, u32 b, f16 c) {
  const u16 code = code_of_value("f16", hardware_sum(kGfx, "f16", "f16", a, b, c, -14));
  return value_from<f16>(code == 0x8000 ? 0 : code);
}

template <Gfx kGfx>
bf16 to_bf16(u32 a, u32 b, bf16 c) {
  return value_from<bf16>(bits_from(of_bf16<kGfx>(a, b, value_from<f32>(bits_from(c) << 16))) >> 16);
}

// Random bits are seldom alike in size, so this gives the factors exponents near 0 and the addend one near theirs.
std::string on_close_terms(const std::string& instruction) {
  return "v_and_b32 v16, 0x83ff83ff, v2 ; v_or_b32 v16, 0x3c003c00, v16 ; v_and_b32 v17, 0x83ff83ff, v4 ; "
         "v_or_b32 v17, 0x40004000, v17 ; v_and_b32 v18, 0x83ffffff, v6 ; v_or_b32 v18, 0x3c000000, v18 ; " +
         instruction + " v0, v16, v17, v18";
}
template <f32 (*kDot)(u32, u32, f32)>
f32 of_close_terms(u32 a, u32 b, u32 c) {
  return kDot((a & 0x83ff83ff) | 0x3c003c00, (b & 0x83ff83ff) | 0x40004000,
              value_from<f32>((c & 0x83ffffff) | 0x3c000000));
}

template <Gfx kGfx>
std::vector<Model> two_products() {
  return {
      {"v_dot2_f32_f16", of_f16<kGfx>},
      {"v_dot2_f32_bf16", of_bf16<kGfx>},
      {"v_dot2c_f32_f16", of_f16<kGfx>, kAccumulates},
      {"v_dot2c_f32_bf16", of_bf16<kGfx>, kAccumulates},
      {"v_dot2_f16_f16", to_f16<kGfx>},
      {"v_dot2_bf16_bf16", to_bf16<kGfx>},
      {on_close_terms("v_dot2_f32_f16"), of_close_terms<of_f16<kGfx>>},
      {on_close_terms("v_dot2_f32_bf16"), of_close_terms<of_bf16<kGfx>>},
  };
}

TEST(DotProducts, OnGfx11) {
  check_vector_models(two_products<Gfx::k11>(), {0x3f0, 0x30f}, 24, targets_between(Gfx::k11, Gfx::k115));
}

TEST(DotProducts, OnGfx12) {
  std::vector<Model> models = two_products<Gfx::k12>();
  models.insert(models.end(),
                {
                    {"v_dot4_f32_fp8_fp8", [](u32 a, u32 b, f32 c) { return to_f32<Gfx::k12>("fp8", "fp8", a, b, c); }},
                    {"v_dot4_f32_fp8_bf8", [](u32 a, u32 b, f32 c) { return to_f32<Gfx::k12>("fp8", "bf8", a, b, c); }},
                    {"v_dot4_f32_bf8_fp8", [](u32 a, u32 b, f32 c) { return to_f32<Gfx::k12>("bf8", "fp8", a, b, c); }},
                    {"v_dot4_f32_bf8_bf8", [](u32 a, u32 b, f32 c) { return to_f32<Gfx::k12>("bf8", "bf8", a, b, c); }},
                });
  check_vector_models(models, {0x3f0, 0x30f}, 24, targets_between(Gfx::k12));
}

TEST(DotProducts, SpecialCases) {
  constexpr const char* kSmallSum = "v2=2.0h|1.0h v3=4.0h|1.0h v4=-1.0f";
  run_cases(
      {
          {"on a grid of 2^-21, each product of the other sign adds one unit", "v_dot2_f32_f16 v0, v2, v3, v4",
           kSmallSum, "v0=0x41000001"},
          {"neg_hi of the addend is abs", "v_dot2_f32_f16 v0, v2, v3, v4 neg_hi:[0,0,1]", kSmallSum, "v0=10.0f"},
          {"neg reaches both halves", "v_dot2_f16_f16 v0.l, -v2, v3, -1.0", kSmallSum, "v0=-10.0h|0xdead"},
          {"a constant of bf16 fills both halves", "v_dot2_f32_bf16 v0, v2, 2.0, 0", "v2=0x3f80|0x4000", "v0=6.0f"},
          {"one of f16 does in a pair only",
           "v_dot2acc_f32_f16 v0, 2.0, v2 ; v_dual_dot2acc_f32_f16 v1, 2.0, v2 :: v_dual_mov_b32 v4, 0",
           "v0=0,0 v2=1.0h|2.0h", "v0=2.0f,6.0f v4=0"},
      },
      "gfx1100");
  run_cases(
      {
          {"that sum is exact", "v_dot2_f32_f16 v0, v2, v3, v4", kSmallSum, "v0=8.0f"},
          {"a NaN factor has its own NaN",
           "v_dot2_f32_f16 v0, v2, 0, v4 ; v_dot2_f16_f16 v1.l, v2, 0, 0 ; v_dot2_bf16_bf16 v1.h, v2, 0, 0",
           "v2=-1 v4=0x7fc00001", "v0=0xffc00a3d v1=0xfe3d|0xfffd"},
          {"an invalid product comes before the addend's", "v_dot2_f32_f16 v0, v2, 0, v4 ; v_dot2_f32_f16 v1, 0, 0, v4",
           "v2=infh v4=0x7f800001", "v0=0xffc00000,0x7fc00001"},
          {"FP16_OVFL", "v_dot2_f16_f16 v0.l, v2, v2, 0", "mode=0x8003f0 v2=300.0h", "v0=0x7bff|0xdead"},
      },
      "gfx1200");
  run_cases(
      {
          {"products beyond f32 may cancel", "v_dot2_f32_bf16 v0, v2, v3, v4",
           "v2=0x7f00|0xff00 v3=0x7f00|0x7f00 v4=1.5f", "v0=1.5f"},
          {"it accumulates", "v_dot2c_f32_bf16 v0, v2, v3", "v0=1.0f v2=0x4000|0xbf80 v3=0x4040|0x3f00", "v0=6.5f"},
      },
      "gfx950");
}

}  // namespace
}  // namespace wavetank::test
