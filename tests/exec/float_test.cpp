// Floating-point operations against the host's arithmetic and its C library.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <set>

#include "gpu.h"
#include "integer_models.h"

namespace wavetank::test {
namespace {

// Holds every value of every type, and the exact product and sum of f16.
using Real = long double;

template <typename F>
constexpr Real kSmallestNormal = sizeof(F) == 2   ? 0x1p-14L
                                 : sizeof(F) == 4 ? 0x1p-126L
                                                  : 0x1p-1022L;

template <typename F>
F flushed(F x) {
  return std::fabs(Real(x)) < kSmallestNormal<F> ? F(std::copysign(0, Real(x))) : x;
}

// Adding a large number rounds to f16's precision, with no help from the conversions that the executor uses.
template <typename F>
F rounded(Real x) {
  if (sizeof(F) > 2 || !std::isfinite(x)) return F(x);
  const Real large = std::copysign(std::ldexp(1.0L, std::max(std::ilogb(x), -14) + 53), x);
  const Real result = std::copysign(x + large - large, x);
  if (std::fabs(result) <= 65504) return F(f32(result));
  return F(f32(std::isinf(f32(x * 1e100L)) ? x * 1e100L : std::copysign(65504.0L, x)));
}

template <typename F>
F fused(F a, F b, F c) {
  if constexpr (sizeof(F) == 2) return rounded<F>(std::fma(Real(a), Real(b), Real(c)));
  if constexpr (sizeof(F) > 2) return std::fma(a, b, c);
}
// clang-format off
template <typename F> F sum(F a, F b) { return fused<F>(a, 1, b); }
template <typename F> F product(F a, F b) { return sizeof(F) == 2 ? rounded<F>(Real(a) * b) : a * b; }
template <typename F> F unfused(F a, F b, F c) { return flushed(sum(flushed(product(flushed(a), flushed(b))), flushed(c))); }
f32 legacy_product(f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; }
f32 legacy_fused(f32 a, f32 b, f32 c) { return flushed(flushed(a) == 0 || flushed(b) == 0 ? sum<f32>(0, flushed(c)) : fused(a, b, flushed(c))); }
f32 legacy_unfused(f32 a, f32 b, f32 c) { return flushed(flushed(legacy_product(flushed(a), flushed(b))) + flushed(c)); }
// clang-format on

template <typename F>
bool is_signalling(F x) {
  return is_nan_bits(kTypeOf<F>, bits_from(x)) && !has_lane(bits_from(x), sizeof(F) == 2   ? 9
                                                                          : sizeof(F) == 4 ? 22
                                                                                           : 51);
}

u32 quiet_bits(f16 x) { return u32(bits_from(x)) | (is_signalling(x) ? 0x200 : 0); }

// IEEE 754-2008's minNum and maxNum, with -0 below +0. From gfx12 a signalling NaN loses too, as in 754-2019.
template <typename F, bool kMax, bool kSignals = true>
F extreme(F a, F b) {
  if (kSignals && (is_signalling(a) || is_signalling(b))) return F(NAN);
  if (a != a || b != b) return a != a ? b : a;
  if (a == b) return std::signbit(f64(a)) == kMax ? b : a;
  return kMax ? std::max(a, b) : std::min(a, b);
}

// IEEE 754-2019's minimum and maximum.
template <typename F, bool kMax>
F strict_extreme(F a, F b) {
  return std::isunordered(f64(a), f64(b)) ? F(NAN) : extreme<F, kMax>(a, b);
}

template <typename To>
To saturated(Real x) {
  return std::isnan(x) ? 0 : To(std::clamp<Real>(x, std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
}

f32 nan_as_infinity(f32 x) { return std::isnan(x) ? std::copysign(INFINITY, x) : x; }

template <typename To>
u16 normalised(Real x) {
  return saturated<To>(std::rint(std::clamp<Real>(x, -1, 1) * std::numeric_limits<To>::max()));
}

// Adds the type to names that end in "_".
template <typename F>
void add_typed(std::vector<Model>& to, std::vector<Model> models) {
  for (Model& model : models) {
    if (model.instruction.ends_with('_')) model.instruction += fmt::format("f{}", sizeof(F) * 8);
    to.push_back(model);
  }
}

// clang-format off
// What depends on the rounding mode.
std::vector<Model> rounding_operations() {
  return {
      {"v_add_f16", sum<f16>},        {"v_add_f32", sum<f32>},        {"v_add_f64", sum<f64>},
      {"v_mul_f16", product<f16>},    {"v_mul_f32", product<f32>},    {"v_mul_f64", product<f64>},
      {"v_fma_f16", fused<f16>, kKeepsHighHalf},   {"v_fma_f32", fused<f32>},   {"v_fma_f64", fused<f64>},
      {"v_fma_legacy_f16", fused<f16>},
      {"v_fmac_f32", fused<f32>, kAccumulates},    {"v_fmac_f64", fused<f64>, kAccumulates},
      {"v_fmac_f16", fused<f16>, kAccumulates},
      {"v_fmaak_f16 v0, v2, v4, 1.25", [](f16 a, f16 b) { return fused<f16>(a, b, 1.25); }},
      {"v_fmamk_f16 v0, v2, 1.25, v4", [](f16 a, f16 c) { return fused<f16>(a, 1.25, c); }},
      {"v_fmaak_f32 v0, v2, v4, 1.25", [](f32 a, f32 b) { return fused<f32>(a, b, 1.25); }},
      {"v_fmamk_f32 v0, v2, 1.25, v4", [](f32 a, f32 c) { return fused<f32>(a, 1.25, c); }},
      {"v_fmaak_f64 v[0:1], v[2:3], v[4:5], 1.1", [](f64 a, f64 b) { return fused(a, b, 1.1); }},
      {"v_fmamk_f64 v[0:1], v[2:3], 1.25, v[4:5]", [](f64 a, f64 c) { return fused(a, 1.25, c); }},
      {"v_fma_legacy_f32", legacy_fused},          {"v_fmac_legacy_f32", legacy_fused, kAccumulates},
      {"v_sub_f16", [](f16 a, f16 b) { return sum<f16>(a, -b); }},
      {"v_subrev_f16", [](f16 a, f16 b) { return sum<f16>(b, -a); }},
      {"v_sub_f32", [](f32 a, f32 b) { return a - b; }},
      {"v_subrev_f32", [](f32 a, f32 b) { return b - a; }},
      {"v_pk_add_f16", sum<f16>, kPacked},
      {"v_pk_mul_f16", product<f16>, kPacked},
      {"v_pk_fma_f16", fused<f16>, kPacked},
      {"v_pk_fmac_f16", fused<f16>, kPackedAccumulates},
      {"v_ldexp_f16", [](f16 a, i16 e) { return rounded<f16>(std::ldexp(Real(a), std::clamp<int>(e, -99, 99))); }},
      {"v_ldexp_f32", [](f32 a, i32 e) { return f32(std::ldexp(Real(a), e)); }},
      {"v_ldexp_f64", [](f64 a, i32 e) { return f64(std::ldexp(Real(a), e)); }},
      {"v_lshlrev_b32 v16, 4, v4 ; v_ldexp_f64 v[0:1], v[2:3], v16",
       [](f64 a, u32 e) { return f64(std::ldexp(Real(a), i32(e * 16))); }},
      {"v_cvt_f16_f32", [](f32 a) { return rounded<f16>(a); }},
      {"v_cvt_f32_f64", [](f64 a) { return f32(a); }},
      {"v_cvt_f16_i16", [](i16 a) { return rounded<f16>(a); }},
      {"v_cvt_f16_u16", [](u16 a) { return rounded<f16>(a); }},
      {"v_cvt_f32_i32", [](i32 a) { return f32(Real(a)); }},
      {"v_cvt_f32_u32", [](u32 a) { return f32(Real(a)); }},
  };
}

template <typename F, bool kSignals>
void add_extremes(std::vector<Model>& all, Gfx first, Gfx last) {
  static constexpr auto kMin = extreme<F, false, kSignals>, kMax = extreme<F, true, kSignals>;
  const Quirk quirk = sizeof(F) == 2 ? kKeepsHighHalf : kPlain;
  std::vector<Model> models = {{"v_min_", kMin}, {"v_max_", kMax}};
  if (sizeof(F) == 2) models.insert(models.end(), {{"v_pk_min_", kMin, kPacked}, {"v_pk_max_", kMax, kPacked}});
  if (sizeof(F) < 8) models.insert(models.end(), {
      {"v_min3_", [](F a, F b, F c) { return kMin(kMin(a, b), c); }, quirk},
      {"v_max3_", [](F a, F b, F c) { return kMax(kMax(a, b), c); }, quirk}});
  if (sizeof(F) < 8) models.insert(models.end(), {
      {"v_minmax_", [](F a, F b, F c) { return kMax(kMin(a, b), c); }},
      {"v_maxmin_", [](F a, F b, F c) { return kMin(kMax(a, b), c); }}});
  if (sizeof(F) == 2 && !kSignals) models.insert(models.end(), {
      {"v_pk_min3_num_", [](F a, F b, F c) { return kMin(kMin(a, b), c); }, kPacked},
      {"v_pk_max3_num_", [](F a, F b, F c) { return kMax(kMax(a, b), c); }, kPacked}});
  for (Model& model : models) std::tie(model.first, model.last) = std::pair(first, last);
  add_typed<F>(all, models);
}

template <typename F>
void add_strict_extremes(std::vector<Model>& models) {
  static constexpr auto kMin = strict_extreme<F, false>, kMax = strict_extreme<F, true>;
  const auto least = [](F a, F b, F c) { return kMin(kMin(a, b), c); };
  const auto most = [](F a, F b, F c) { return kMax(kMax(a, b), c); };
  add_typed<F>(models, {{"v_minimum_", kMin}, {"v_maximum_", kMax}});
  if (sizeof(F) < 8) add_typed<F>(models, {
      {"v_minimum3_", least},   {"v_minimummaximum_", [](F a, F b, F c) { return kMax(kMin(a, b), c); }},
      {"v_maximum3_", most},    {"v_maximumminimum_", [](F a, F b, F c) { return kMin(kMax(a, b), c); }}});
  if (sizeof(F) == 2) add_typed<F>(models, {
      {"v_pk_minimum_", kMin, kPacked},   {"v_pk_minimum3_", least, kPacked},
      {"v_pk_maximum_", kMax, kPacked},   {"v_pk_maximum3_", most, kPacked}});
}

// What does not.
template <typename F>
void add_exact_operations(std::vector<Model>& models) {
  add_typed<F>(models, {
      {"v_floor_", [](F a) { return F(std::floor(f64(a))); }},
      {"v_ceil_", [](F a) { return F(std::ceil(f64(a))); }},
      {"v_trunc_", [](F a) { return F(std::trunc(f64(a))); }},
      {"v_rndne_", [](F a) { return F(roundeven(f64(a))); }},
  });
  add_extremes<F, true>(models, Gfx::k8, Gfx::k115);
  add_extremes<F, false>(models, Gfx::k12, Gfx::k1250);
  add_strict_extremes<F>(models);
}

std::vector<Model> exact_operations() {
  std::vector<Model> models = {
      {"v_cvt_f32_f16", [](f16 a) { return f32(a); }},
      {"v_cvt_f64_f32", [](f32 a) { return f64(a); }},
      {"v_cvt_f64_i32", [](i32 a) { return f64(a); }},
      {"v_cvt_f64_u32", [](u32 a) { return f64(Real(a)); }},
      {"v_cvt_i16_f16", [](f16 a) { return saturated<i16>(f32(a)); }},
      {"v_cvt_u16_f16", [](f16 a) { return saturated<u16>(f32(a)); }},
      {"v_cvt_i32_f32", [](f32 a) { return saturated<i32>(a); }},
      {"v_cvt_u32_f32", [](f32 a) { return saturated<u32>(a); }},
      {"v_cvt_i32_f64", [](f64 a) { return saturated<i32>(a); }},
      {"v_cvt_u32_f64", [](f64 a) { return saturated<u32>(a); }},
      {"v_cvt_flr_i32_f32", [](f32 a) { return saturated<i32>(std::floor(nan_as_infinity(a))); }},
      {"v_cvt_rpi_i32_f32", [](f32 a) { return saturated<i32>(std::floor(nan_as_infinity(a) + 0.5L)); }},
      {"v_cvt_f32_ubyte0", [](u32 a) { return f32(u8(a)); }},
      {"v_cvt_f32_ubyte1", [](u32 a) { return f32(u8(a >> 8)); }},
      {"v_cvt_f32_ubyte2", [](u32 a) { return f32(u8(a >> 16)); }},
      {"v_cvt_f32_ubyte3", [](u32 a) { return f32(u8(a >> 24)); }},
      {"v_cvt_pk_i16_i32", [](i32 a, i32 b) { return u16(saturated<i16>(a)) | saturated<i16>(b) << 16; }},
      {"v_cvt_pk_u16_u32", [](u32 a, u32 b) { return saturated<u16>(a) | saturated<u16>(b) << 16; }},
      {"v_cvt_pk_i16_f32", [](f32 a, f32 b) { return u16(saturated<i16>(a)) | saturated<i16>(b) << 16; }},
      {"v_cvt_pk_u16_f32", [](f32 a, f32 b) { return saturated<u16>(a) | saturated<u16>(b) << 16; }},
      {"v_sat_pk_u8_i16", [](i32 a) { return u16(saturated<u8>(i16(a)) | saturated<u8>(a >> 16) << 8); }},
      {"v_pack_b32_f16", [](f16 a, f16 b) { return quiet_bits(a) | quiet_bits(b) << 16; }},
  };
  add_exact_operations<f16>(models);
  add_exact_operations<f32>(models);
  add_exact_operations<f64>(models);
  return models;
}

TEST(Floats, InEachRoundingMode) {
  std::vector<Model> models = rounding_operations();
  for (const Model& model : exact_operations()) models.push_back(model);
  // f32 rounds one way while f16 and f64 round another.
  check_vector_models(models, {0x3f0, 0x3f9, 0x3fe, 0x3f7});
}

u32 with_byte(f32 a, u32 byte, u32 into) {
  reinterpret_cast<u8*>(&into)[byte % 4] = saturated<u8>(std::rint(a));
  return into;
}

TEST(Floats, UnfusedAndNormalisingForms) {
  check_vector_models({
      {"v_mad_f32", unfused<f32>},
      {"v_mac_f32", unfused<f32>, kAccumulates},
      {"v_madak_f32 v0, v2, v4, 1.25", [](f32 a, f32 b) { return unfused(a, b, 1.25f); }},
      {"v_madmk_f32 v0, v2, 1.25, v4", [](f32 a, f32 c) { return unfused(a, 1.25f, c); }},
      {"v_mad_f16", unfused<f16>, kKeepsHighHalf},
      {"v_mad_legacy_f16", unfused<f16>},
      {"v_mac_f16", unfused<f16>, kAccumulates},
      {"v_madak_f16 v0, v2, v4, 1.25", [](f16 a, f16 b) { return unfused<f16>(a, b, 1.25); }, kKeepsHighHalf},
      {"v_madmk_f16 v0, v2, 1.25, v4", [](f16 a, f16 c) { return unfused<f16>(a, 1.25, c); }, kKeepsHighHalf},
      {"v_mul_legacy_f32", legacy_product},
      {"v_mad_legacy_f32", legacy_unfused},
      {"v_mac_legacy_f32", legacy_unfused, kAccumulates},
      {"v_mad_mix_f32 op_sel_hi:[1,0,1]", [](f16 a, f32 b, f16 c) { return unfused<f32>(flushed(a), b, flushed(c)); }},
      {"v_mad_mixlo_f16 op_sel_hi:[0,1,0]", [](f32 a, f16 b, f32 c) { return flushed(rounded<f16>(unfused<f32>(a, flushed(b), c))); }, kKeepsHighHalf},
      {"v_mullit_f32", [](f32 a, f32 b, f32 c) { return std::isnan(b) || b <= -FLT_MAX || std::isnan(c) || c <= 0 ? -FLT_MAX : legacy_product(a, b); }},
      {"v_cvt_norm_i16_f16", [](f16 a) { return normalised<i16>(a); }},
      {"v_cvt_norm_u16_f16", [](f16 a) { return normalised<u16>(a); }},
      {"v_cvt_pknorm_i16_f16", [](f16 a, f16 b) { return normalised<i16>(a) | normalised<i16>(b) << 16; }},
      {"v_cvt_pknorm_u16_f16", [](f16 a, f16 b) { return normalised<u16>(a) | normalised<u16>(b) << 16; }},
      {"v_cvt_pknorm_i16_f32", [](f32 a, f32 b) { return normalised<i16>(a) | normalised<i16>(b) << 16; }},
      {"v_cvt_pknorm_u16_f32", [](f32 a, f32 b) { return normalised<u16>(a) | normalised<u16>(b) << 16; }},
      {"v_cvt_pk_u8_f32", with_byte},
      {"v_cvt_pkaccum_u8_f32", with_byte, kAccumulates},
  });
}

template <typename F, bool kIn, bool kOut>
void add_flushing(std::vector<Model>& models) {
  static constexpr auto kRead = [](F x) { return kIn ? flushed(x) : x; };
  static constexpr auto kWrite = [](F x) { return kOut ? flushed(x) : x; };
  add_typed<F>(models, {
      {"v_add_", [](F a, F b) { return kWrite(sum(kRead(a), kRead(b))); }},
      {"v_max_", [](F a, F b) { return kWrite(extreme<F, true>(kRead(a), kRead(b))); }, kPlain, 0, Gfx::k9, Gfx::k115},
      {"v_min_", [](F a, F b) { return kWrite(extreme<F, false>(kRead(a), kRead(b))); }, kPlain, 0, Gfx::k9, Gfx::k115},
      {"v_min_", [](F a, F b) { return kWrite(extreme<F, false, false>(kRead(a), kRead(b))); }, kPlain, 0, Gfx::k12},
      {"v_maximum_", [](F a, F b) { return kWrite(strict_extreme<F, true>(kRead(a), kRead(b))); }},
      {"v_ceil_", [](F a) { return F(std::ceil(f64(kRead(a)))); }},
      {"v_cmp_lt_", [](F a, F b) { return kRead(a) < kRead(b); }},
      {"v_frexp_mant_", [](F a) { int e = 0; return F(std::frexp(f64(kRead(a)), &e)); }},
  });
}
// clang-format on

template <u32 kSingle, u32 kOthers>
void check_denormal_mode() {
  std::vector<Model> models;
  add_flushing<f32, !(kSingle & 1), !(kSingle & 2)>(models);
  add_flushing<f16, !(kOthers & 1), !(kOthers & 2)>(models);
  add_flushing<f64, !(kOthers & 1), !(kOthers & 2)>(models);
  check_vector_models(models, 0x300 | kSingle << 4 | kOthers << 6, 24, {"gfx803", "gfx90a", "gfx1100", "gfx1250"});
}

TEST(Floats, InEachDenormalMode) {
  check_denormal_mode<0, 3>();
  check_denormal_mode<1, 2>();
  check_denormal_mode<2, 1>();
  check_denormal_mode<3, 0>();
}

// Each of these takes the host more than one multiplication.
TEST(Floats, FlushingOnlySourcesOrOnlyResultsSparesWhatLiesBetween) {
  run_translated_cases(
      {
          {"a denormal is scaled up", "v_ldexp_f32 v0, v1, 23 ; v_ldexp_f64 v[2:3], v[4:5], 52",
           "mode=0x350 v1=1 v[4:5]=1", "v0=0x00800000 v[2:3]=0x1.0p-1022"},
          {"a number is scaled down", "v_ldexp_f32 v0, v1, -1 ; v_ldexp_f64 v[2:3], v[4:5], -1",
           "mode=0x3a0 v1=0x00800000 v[4:5]=0x1.0p-1022", "v0=0x00400000 v[2:3]=0x1.0p-1023"},
          {"fmas gives a denormal", "v_div_fmas_f32 v0, v1, 0.5, 0 ; v_div_fmas_f64 v[2:3], v[4:5], 0.5, 0",
           "mode=0x3a0 v1=0x00800000 v[4:5]=0x1.0p-1022", "v0=0x00400000 v[2:3]=0x1.0p-1023"},
          {"also when it scales", "v_div_fmas_f32 v0, v1, 0.5, 0 ; v_div_fmas_f64 v[2:3], v[4:5], 0.5, 0",
           "mode=0x3a0 vcc=-1 v1=0x20800000 v[4:5]=0x1.0p-894", "v0=0x00400000 v[2:3]=0x1.0p-1023"},
          {"unless results are flushed", "v_div_fmas_f32 v0, v1, 0.5, 0 ; v_div_fmas_f64 v[2:3], v[4:5], 0.5, 0",
           "mode=0x350 vcc=-1 v1=0x20800000 v[4:5]=0x1.0p-894", "v0=0 v[2:3]=0"},
      },
      {"gfx90a", "gfx1100"});
}

TEST(Floats, IeeeModeDecidesWhetherASignallingNanWins) {
  run_translated_cases(
      {
          {"it does, quieted", "v_max_f32 v0, v1, 1.0", "v1=0x7f800001", "v0=0x7fc00001"},
          {"it loses outside it", "v_max_f32 v0, v1, 1.0", "v1=0x7f800001 mode=0x1f0", "v0=1.0f"},
      },
      {"gfx803", "gfx90a", "gfx1100"});
}

TEST(Floats, SpecialCases) {
  run_translated_cases({
      {"with a NaN the median is the least", "v_med3_f32 v0, v2, 2.0, 1.0 ; v_med3_f32 v1, 2.0, 1.0, v2",
       "v2=0x7fc00000", "v0=1.0f,1.0f"},
      {"arithmetic keeps a NaN's payload", "v_add_f32 v0, 1.0, v1", "v1=0xff800123", "v0=0xffc00123"},
      {"an invalid operation gives the negative NaN", "v_mul_f32 v0, 0, v1", "v1=inff", "v0=0xffc00000"},
      {"two conversions saturate a NaN by its sign", "v_cvt_flr_i32_f32 v0, v2 ; v_cvt_rpi_i32_f32 v1, v3",
       "v2=0x7fc00000,0xffc00000", "v0=0x7fffffff,0x80000000"},
      {"moves flush nothing", "v_mov_b32 v0, v2 ; v_cndmask_b32 v1, v2, v2, vcc", "v2=1 mode=0", "v0=1,1"},
      {"nor does the class test", "v_cmp_class_f32 vcc, v0, v1", "v0=1 v1=0x80 mode=0", "vcc=-1"},
      {"even of f16", "v_cmpx_class_f16 s[16:17], v0, v1", "v0=0 v0@3=1 v1=0x80 mode=0", "exec=8"},
      {"the other class tests narrow EXEC too",
       "v_cmpx_class_f32 s[16:17], v0, v2 ; v_cmpx_class_f64 s[16:17], v[0:1], v2", "v0=0,0 v0@1=1 v1@2=1 v2=0x40",
       "exec=-7"},
      {"widening follows the source's mode", "v_cvt_f64_f32 v[0:1], v2", "v2=1 mode=0xc0", "v[0:1]=0"},
      {"narrowing follows the result's", "v_cvt_f32_f64 v0, v[2:3]", "v[2:3]=1.0e-40 mode=0xc0", "v0=0"},
      {"f16 keeps denormals that f32 would not", "v_cvt_f16_f32 v0, v2 ; v_cvt_f32_f16 v1, v0",
       "v0=0 v2=0x33800000 mode=0xc0", "v0=1 v1=0x33800000"},
      {"a dot product adds both halves", "v_dot2_f32_f16 v0, v2, v3, v4", "v2=1.5h|-2.0h v3=4.0h|0.25h v4=100.0f",
       "v0=105.5f"},
      {"also to its result", "v_dot2c_f32_f16 v1, v2, v3", "v1=1.0f v2=1.5h|-2.0h v3=4.0h|0.25h", "v1=6.5f"},
      {"fixup gives the sign", "v_div_fixup_f16 v0, v2, v3, v4", "v2=0.5h v3=-2.0h v4=1.0h", "v0=-0.5h|0xdead"},
      {"as does its older form", "v_div_fixup_legacy_f16 v0, v2, v3, v4", "v2=0.5h v3=-2.0h v4=1.0h", "v0=-0.5h"},
      {"and division by zero", "v_div_fixup_f16 v0, v2, 0, v4", "v2=0x7e00 v4=-1.0h", "v0=-infh|0xdead"},
      {"fmas keeps a denormal source in any mode", "v_div_fmas_f32 v0, v1, v2, 0", "v1=0x400000 v2=4.0f mode=0",
       "v0=0x1000000"},
      {"it rounds once when it scales", "v_div_fmas_f64 v[0:1], v[2:3], v[4:5], v[6:7]",
       "vcc=-1 v[2:3]=0x1.0000000000001p-947 v[4:5]=0x1.fffffffffffffp-1 v[6:7]=0x1.0p-895", "v[0:1]=0x8000000000001"},
  });
}

// As LLVM expands a division. `relax` and `restore` go around the steps that need denormals.
std::string division(u32 bytes, const std::string& relax = "s_nop 0", const std::string& restore = "s_nop 0") {
  const auto v = [&](u32 n) { return bytes == 4 ? fmt::format("v{}", n) : fmt::format("v[{}:{}]", n, n + 1); };
  const char* const refinement =
      bytes == 4 ? "v_fma_{t} {e}, -{d}, {r}, 1.0 ; v_fma_{t} {r}, {e}, {r}, {r} ; v_mul_{t} {q}, {n}, {r} ; "
                   "v_fma_{t} {e}, -{d}, {q}, {n} ; v_fma_{t} {q}, {e}, {r}, {q}"
                 : "v_fma_{t} {e}, -{d}, {r}, 1.0 ; v_fma_{t} {r}, {r}, {e}, {r} ; v_fma_{t} {e}, -{d}, {r}, 1.0 ; "
                   "v_fma_{t} {r}, {r}, {e}, {r} ; v_mul_{t} {q}, {n}, {r}";
  // The harness sets the mode from a register, and lowering takes no short cut after that. So this starts another
  // function.
  const std::string code =
      "s_cselect_b32 s22, 1, 0 ; s_getpc_b64 s[20:21] ; s_add_u32 s20, s20, 8 ; s_setpc_b64 s[20:21] ; s_cmp_lg_u32 "
      "s22, 0 ; "
      "s_mov_b64 s[18:19], vcc ; v_div_scale_{t} {d}, s[16:17], {b}, {b}, {a} ; v_rcp_{t} {r}, {d} ; "
      "v_div_scale_{t} {n}, vcc, {a}, {b}, {a} ; " +
      relax + " ; " + refinement + " ; v_fma_{t} {e}, -{d}, {q}, {n} ; " + restore +
      " ; v_div_fmas_{t} {q}, {e}, {r}, {q} ; v_div_fixup_{t} {out}, {q}, {b}, {a} ; s_mov_b64 vcc, s[18:19]";
  using fmt::arg;
  return fmt::format(fmt::runtime(code), arg("t", bytes == 4 ? "f32" : "f64"), arg("out", v(0)), arg("a", v(2)),
                     arg("b", v(4)), arg("d", v(16)), arg("n", v(18)), arg("r", v(20)), arg("e", v(22)),
                     arg("q", v(24)));
}

TEST(Floats, TheDivisionSequenceIsCorrectlyRounded) {
  constexpr u32 kWaves = 600;
  const auto single = [](f32 a, f32 b) { return a / b; };
  const auto twice = [](f64 a, f64 b) { return a / b; };
  // A branch in the middle hides the sequence from any short cut, so that each instruction runs.
  const std::string branch = "s_cbranch_scc0 1f ; 1:";
  check_vector_models(
      {{division(4), single}, {division(8), twice}, {division(4, branch), single}, {division(8, branch), twice}},
      WaveState().mode, kWaves);
}

std::string set_single_denormals(u32 mode) {
  return fmt::format("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), {}", mode);
}

template <u32 kDenormalMode>
void check_division_that_relaxes_its_mode() {
  const auto flushing = [](f32 a, f32 b) {
    const f64 quotient = (kDenormalMode & 1) != 0 ? f64(a) / b : f64(flushed(a)) / flushed(b);
    // A result is flushed if it is still denormal when rounded to 24 bits.
    return (kDenormalMode & 2) == 0 && std::fabs(f32(quotient * 0x1p126)) < 1 ? f32(quotient * 0) : f32(quotient);
  };
  const std::string relax = set_single_denormals(3), restore = set_single_denormals(kDenormalMode);
  check_vector_models(
      {{division(4, relax, restore), flushing}, {division(4, relax + " ; s_cbranch_scc0 1f ; 1:", restore), flushing}},
      0x3c0 | kDenormalMode << 4, 600, some_targets_between());
}

TEST(Floats, TheDivisionSequenceFlushesOnlyItsOperandsAndResult) {
  check_division_that_relaxes_its_mode<0>();
  check_division_that_relaxes_its_mode<1>();
  check_division_that_relaxes_its_mode<2>();
}

// The remainders are denormal, so flushing loses the last correction. The results were worked out in exact fractions.
// LLVM does not relax the mode for f64.
TEST(Floats, ADivisionSequenceThatFlushesItsOwnStepsIsNotCorrectlyRounded) {
  const std::string single = division(4), twice = division(8), flushing = division(4, set_single_denormals(0));
  std::string kept_too_late = division(4, set_single_denormals(3), set_single_denormals(0));
  kept_too_late.insert(kept_too_late.find("v_div_fixup"), set_single_denormals(3) + " ; ");
  run_translated_cases(
      {
          {"f64", twice.c_str(), "mode=0x330 v[2:3]=0x1.3p-969 v[4:5]=0x1.4p-969", "v[0:1]=0x1.e666666666667p-1"},
          {"only results", twice.c_str(), "mode=0x370 v[2:3]=0x1.3p-969 v[4:5]=0x1.4p-969",
           "v[0:1]=0x1.e666666666667p-1"},
          {"f32", single.c_str(), "mode=0x3c0 v2=0x0c900000 v4=0x0ca00000", "v0=0x3f666667"},
          {"after a change of mode", flushing.c_str(), "v2=0x0c900000 v4=0x0ca00000", "v0=0x3f666667 mode=0x3c0"},
          {"the last sum flushes the quotient", kept_too_late.c_str(), "v2=0x00800000 v4=4.0f", "v0=0"},
      },
      {"gfx90a", "gfx1100"});
}

TEST(Floats, ADivisionKeepsTheStepsThatAreReadLater) {
  // 3 / 4 needs no scaling and is exact at every step.
  const std::string single = division(4) + " ; v_mov_b32 v6, v20 ; v_mov_b32 v7, v24 ; v_mov_b32 v8, v18";
  const std::string twice = division(8) + " ; v_mov_b32 v6, v20 ; v_mov_b32 v7, v21";
  const std::string later =
      "v_mov_b32 v20, 9 ; s_mov_b64 exec, 6 ; " + division(4) + " ; s_mov_b64 exec, -1 ; v_mov_b32 v6, v20";
  const std::string other_lane = division(4) + " ; s_mov_b64 exec, 1 ; v_mov_b32 v20, 0 ; v_readlane_b32 s0, v20, 5";
  const std::string in_next_round =
      "v_mov_b32 v20, 0 ; 2: v_mov_b32 v6, v20 ; " + division(4) + " ; s_sub_u32 s0, s0, 1 ; s_cbranch_scc0 2b";
  const std::string flag = division(4).substr(0, division(4).rfind(" ; "));
  const std::string overwritten = division(4, "v_mov_b32 v4, 2.0");
  const std::string doubled = division(4, "s_nop 0", "v_add_f32 v24, v24, v24");
  constexpr const char* kGiven = "v2=3.0f v4=4.0f s0=1";
  run_translated_cases(
      {
          {"the reciprocal, the quotient and the numerator", single.c_str(), kGiven, "v0=0.75f v6=0.25f,0.75f,3.0f"},
          {"in f64", twice.c_str(), "v[2:3]=3.0 v[4:5]=4.0", "v[0:1]=0.75 v[6:7]=0.25"},
          {"after EXEC has widened", later.c_str(), kGiven, "v0@1=0.75f,0.75f v6=9 v6@1=0.25f,0.25f"},
          {"in a lane that is no longer active", other_lane.c_str(), kGiven, "v0=0.75f s0=0.25f exec=1"},
          {"in the next round of a loop", in_next_round.c_str(), kGiven, "v0=0.75f v6=0.25f s0=-1 scc=1"},
          {"the flag of 2^100 / 2^-20", flag.c_str(), "v2=0x71800000 v4=0x35800000", "v0=0x7b800000 vcc=-1"},
          {"it is no division if an operand changes", overwritten.c_str(), kGiven, "v0=0.75f v4=2.0f"},
          {"or the estimate", doubled.c_str(), kGiven, "v0=1.5f"},
      },
      {"gfx90a", "gfx1100"});
}

TEST(Floats, ADivisionHidesNoCopyToARegisterThatDoesNotExist) {
  std::string code = division(8, "v_mov_b32 v99, v2");
  std::ranges::replace(code, ';', '\n');
  Gpu gpu;
  EXPECT_THAT(gpu.run(gpu.prepare({code})).value_or(Fault{}).message, testing::HasSubstr("use of v99"));
}

// Exact at multiples of a quarter turn, where the library's rounded pi would miss the zeros.
Real sine_of_turns(Real turns) {
  const Real reduced = std::remainder(turns, 1.0L);
  if (turns != 0 && (reduced == 0 || std::fabs(reduced) == 0.5L)) return 0;
  return std::sin(2 * std::numbers::pi_v<Real> * reduced);
}

// Most f32 forms have no denormals.
template <typename F>
F approximately(Real (*function)(Real), F a) {
  return sizeof(F) == 4 ? flushed(F(function(flushed(a)))) : rounded<F>(function(a));
}

template <typename F>
void add_approximations(std::vector<Model>& all) {
  // clang-format off
  std::vector<Model> models = {
      {"v_rcp_", [](F a) { return approximately([](Real x) { return 1 / x; }, a); }},
      {"v_sqrt_", [](F a) { return approximately(sqrtl, a); }},
      {"v_rsq_", [](F a) { return approximately([](Real x) { return 1 / std::sqrt(x); }, a); }}};
  if constexpr (sizeof(F) < 8) models.insert(models.end(), {
      {"v_exp_", [](F a) { return approximately(exp2l, a); }},
      {"v_log_", [](F a) { return approximately(log2l, a); }},
      {"v_sin_", [](F a) { return rounded<F>(sine_of_turns(a)); }},
      {"v_cos_", [](F a) { return rounded<F>(sine_of_turns(0.25L - std::fabs(std::remainder(Real(a), 1.0L)))); }}});
  if constexpr (sizeof(F) == 4) models.insert(models.end(), {
      {"v_rcp_iflag_", models[0].function}, {"v_exp_legacy_", models[3].function}, {"v_log_legacy_", models[4].function}});
  if constexpr (sizeof(F) < 8) models.push_back({"v_tanh_", [](F a) { return rounded<F>(std::tanh(Real(a))); }});
  if constexpr (sizeof(F) == 4) models[5].first = models[6].first = Gfx::k9;  // gfx8 takes only small angles.
  // clang-format on
  for (Model& model : models) model.ulps = 1;
  add_typed<F>(all, models);
}

TEST(Floats, ApproximationsAreWithinOneUlp) {
  std::vector<Model> models;
  add_approximations<f16>(models);
  add_approximations<f32>(models);
  add_approximations<f64>(models);
  check_vector_models(models, WaveState().mode, 100);
}

// The scalar instructions that compute what a vector one does.
std::vector<Model> scalar_twins(const std::vector<Model>& vector_models, const std::string& prefix,
                                const std::set<std::string>& stems) {
  std::vector<Model> models;
  for (Model model : vector_models) {
    const std::string name = model.instruction.substr(2, model.instruction.find(' ') - 2);
    if (!stems.contains(name.substr(0, name.rfind('_'))) || name.ends_with("f64") ||
        !model.instruction.starts_with("v_"))
      continue;
    model.instruction = prefix + name;
    models.push_back(model);
  }
  return models;
}

TEST(ScalarFloats, InEachRoundingMode) {
  std::vector<Model> all = rounding_operations();
  for (const Model& model : exact_operations()) all.push_back(model);
  for (const Model& model : comparison_models("v_cmp"))
    if (model.function.sources[0].is_float) all.push_back(model);
  std::vector<Model> models =
      scalar_twins(all, "s_", {"add",     "sub",     "mul",     "fmac",    "min",     "max",     "minimum",
                               "maximum", "floor",   "ceil",    "trunc",   "rndne",   "cvt_i32", "cvt_u32",
                               "cmp_lt",  "cmp_eq",  "cmp_le",  "cmp_gt",  "cmp_lg",  "cmp_ge",  "cmp_o",
                               "cmp_u",   "cmp_nlt", "cmp_neq", "cmp_nle", "cmp_ngt", "cmp_nlg", "cmp_nge"});
  models.insert(models.end(), {
                                  {"s_fmaak_f32 s0, s2, s4, 1.25", [](f32 a, f32 b) { return fused<f32>(a, b, 1.25); }},
                                  {"s_fmamk_f32 s0, s2, 1.25, s4", [](f32 a, f32 c) { return fused<f32>(a, 1.25, c); }},
                                  {"s_cvt_f32_i32", [](i32 a) { return f32(Real(a)); }},
                                  {"s_cvt_f32_u32", [](u32 a) { return f32(Real(a)); }},
                                  {"s_cvt_f16_f32", [](f32 a) { return rounded<f16>(a); }},
                                  {"s_cvt_f32_f16", [](f16 a) { return f32(a); }},
                                  {"s_cvt_hi_f32_f16", [](u32 a) { return f32(value_from<f16>(a >> 16)); }},
                              });
  check_scalar_models(models, {0x3f0, 0x3f9, 0x3fe, 0x3f7});
}

TEST(ScalarFloats, ApproximationsAreWithinOneUlp) {
  std::vector<Model> all;
  add_approximations<f16>(all);
  add_approximations<f32>(all);
  check_scalar_models(scalar_twins(all, "v_s_", {"rcp", "sqrt", "rsq", "exp", "log"}));
}

}  // namespace
}  // namespace wavetank::test
