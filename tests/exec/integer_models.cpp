// These work in 128 bits or bit by bit, so they cannot overflow.
#include "integer_models.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "exec/host_handlers.h"

namespace wavetank::test {
namespace {

template <typename T, bool kClamp>
T fit(i128 exact) {
  return T(kClamp ? std::clamp<i128>(exact, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()) : exact);
}

i128 field(u64 bits, u32 at, u32 width, bool is_signed = false) {
  const i128 value = (i128{bits} >> at) % (i128{1} << width);
  return is_signed && width > 0 && value >> (width - 1) != 0 ? value - (i128{1} << width) : value;
}

i128 dot(u32 a, u32 b, u32 width, bool a_signed, bool b_signed) {
  i128 sum = 0;
  for (u32 at = 0; at < 32; at += width) sum += field(a, at, width, a_signed) * field(b, at, width, b_signed);
  return sum;
}
i128 dot(u32 a, u32 b, u32 width, bool is_signed) { return dot(a, b, width, is_signed, is_signed); }

template <bool kClamp, u32 kWidth, bool kASigned, bool kBSigned>
i32 mixed_dot(u32 a, u32 b, i32 c) {
  return fit<i32, kClamp>(dot(a, b, kWidth, kASigned, kBSigned) + c);
}

i128 sad(u32 a, u32 b, u32 width, bool masked = false) {
  i128 sum = 0;
  for (u32 at = 0; at < 32; at += width)
    if (!masked || field(b, at, width) != 0) sum += std::abs(i64(field(a, at, width) - field(b, at, width)));
  return sum;
}

template <bool kClamp, bool kMasked>
u64 quad_sad(u64 a, u32 b, u64 c) {
  u64 sums = 0;
  for (u32 i = 0; i < 4; ++i)
    sums |= u64{fit<u16, kClamp>(sad(a >> 8 * i, b, 8, kMasked) + field(c, 16 * i, 16))} << 16 * i;
  return sums;
}

// The carry is the first bit that does not fit.
template <typename T, bool kClamp>
WithFlag<T> carried(i128 exact) {
  return {fit<T, kClamp>(exact), (exact >> sizeof(T) * 8 & 1) != 0};
}

// clang-format off
template <bool kC>
std::vector<Model> sums_and_products() {
  return {
      {"v_add_u32", [](u32 a, u32 b) { return fit<u32, kC>(i128{a} + b); }},
      {"v_sub_u32", [](u32 a, u32 b) { return fit<u32, kC>(i128{a} - b); }},
      {"v_subrev_u32", [](u32 a, u32 b) { return fit<u32, kC>(i128{b} - a); }},
      {"v_add_i32", [](i32 a, i32 b) { return fit<i32, kC>(i128{a} + b); }},
      {"v_sub_i32", [](i32 a, i32 b) { return fit<i32, kC>(i128{a} - b); }},
      {"v_add_co_u32", [](u32 a, u32 b) { return carried<u32, kC>(i128{a} + b); }},
      {"v_sub_co_u32", [](u32 a, u32 b) { return carried<u32, kC>(i128{a} - b); }},
      {"v_subrev_co_u32", [](u32 a, u32 b) { return carried<u32, kC>(i128{b} - a); }},
      {"v_addc_co_u32", [](u32 a, u32 b, bool c) { return carried<u32, kC>(i128{a} + b + c); }},
      {"v_subb_co_u32", [](u32 a, u32 b, bool c) { return carried<u32, kC>(i128{a} - b - c); }},
      {"v_subbrev_co_u32", [](u32 a, u32 b, bool c) { return carried<u32, kC>(i128{b} - a - c); }},
      {"v_mul_u32_u24", [](u32 a, u32 b) { return fit<u32, kC>(field(a, 0, 24) * field(b, 0, 24)); }},
      {"v_mul_i32_i24", [](u32 a, u32 b) { return fit<i32, kC>(field(a, 0, 24, true) * field(b, 0, 24, true)); }},
      {"v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(field(a, 0, 24) * field(b, 0, 24) + c); }},
      {"v_mad_i32_i24",
       [](u32 a, u32 b, i32 c) { return fit<i32, kC>(field(a, 0, 24, true) * field(b, 0, 24, true) + c); }},
      {"v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return fit<u32, kC>(i128{a} * b + c); }},
      {"v_mad_i32_i16", [](i16 a, i16 b, i32 c) { return fit<i32, kC>(i128{a} * b + c); }},
      {"v_mad_u64_u32", [](u32 a, u32 b, u64 c) { return carried<u64, kC>(i128{a} * b + c); }},
      {"v_mad_i64_i32", [](i32 a, i32 b, i64 c) { return carried<i64, kC>(i128{a} * b + c); }},
      {"v_mad_nc_u64_u32", [](u32 a, u32 b, u64 c) { return fit<u64, kC>(i128{a} * b + c); }},
      {"v_mad_nc_i64_i32", [](i32 a, i32 b, i64 c) { return fit<i64, kC>(i128{a} * b + c); }},
      {"v_add_nc_u64", [](u64 a, u64 b) { return fit<u64, kC>(i128{a} + b); }},
      {"v_sub_nc_u64", [](u64 a, u64 b) { return fit<u64, kC>(i128{a} - b); }},

      {"v_add_u16", [](u16 a, u16 b) { return fit<u16, kC>(a + b); }},
      {"v_sub_u16", [](u16 a, u16 b) { return fit<u16, kC>(a - b); }},
      {"v_subrev_u16", [](u16 a, u16 b) { return fit<u16, kC>(b - a); }},
      {"v_add_i16", [](i16 a, i16 b) { return fit<i16, kC>(a + b); }, kKeepsHighHalf},
      {"v_sub_i16", [](i16 a, i16 b) { return fit<i16, kC>(a - b); }, kKeepsHighHalf},
      {"v_mad_u16", [](u16 a, u16 b, u16 c) { return fit<u16, kC>(i128{a} * b + c); }, kKeepsHighHalf},
      {"v_mad_i16", [](i16 a, i16 b, i16 c) { return fit<i16, kC>(a * b + c); }, kKeepsHighHalf},
      {"v_mad_legacy_u16", [](u16 a, u16 b, u16 c) { return fit<u16, kC>(i128{a} * b + c); }},
      {"v_mad_legacy_i16", [](i16 a, i16 b, i16 c) { return fit<i16, kC>(a * b + c); }},
      {"v_pk_add_u16", [](u16 a, u16 b) { return fit<u16, kC>(a + b); }, kPacked},
      {"v_pk_sub_u16", [](u16 a, u16 b) { return fit<u16, kC>(a - b); }, kPacked},
      {"v_pk_add_i16", [](i16 a, i16 b) { return fit<i16, kC>(a + b); }, kPacked},
      {"v_pk_sub_i16", [](i16 a, i16 b) { return fit<i16, kC>(a - b); }, kPacked},
      {"v_pk_mad_u16", [](u16 a, u16 b, u16 c) { return fit<u16, kC>(i128{a} * b + c); }, kPacked},
      {"v_pk_mad_i16", [](i16 a, i16 b, i16 c) { return fit<i16, kC>(a * b + c); }, kPacked},

      {"v_dot2_u32_u16", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(dot(a, b, 16, false) + c); }},
      {"v_dot2_i32_i16", [](u32 a, u32 b, i32 c) { return fit<i32, kC>(dot(a, b, 16, true) + c); }},
      {"v_dot4_u32_u8", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(dot(a, b, 8, false) + c); }},
      {"v_dot4_i32_i8", [](u32 a, u32 b, i32 c) { return fit<i32, kC>(dot(a, b, 8, true) + c); }},
      {"v_dot8_u32_u4", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(dot(a, b, 4, false) + c); }},
      {"v_dot8_i32_i4", [](u32 a, u32 b, i32 c) { return fit<i32, kC>(dot(a, b, 4, true) + c); }},
      {"v_dot2c_i32_i16", [](u32 a, u32 b, i32 c) { return fit<i32, kC>(dot(a, b, 16, true) + c); }, kAccumulates},
      {"v_dot4c_i32_i8", [](u32 a, u32 b, i32 c) { return fit<i32, kC>(dot(a, b, 8, true) + c); }, kAccumulates},
      {"v_dot8c_i32_i4", [](u32 a, u32 b, i32 c) { return fit<i32, kC>(dot(a, b, 4, true) + c); }, kAccumulates},
      {"v_dot4_i32_iu8", mixed_dot<kC, 8, false, false>},
      {"v_dot4_i32_iu8 neg_lo:[1,0,0]", mixed_dot<kC, 8, true, false>},
      {"v_dot4_i32_iu8 neg_lo:[1,1,0]", mixed_dot<kC, 8, true, true>},
      {"v_dot8_i32_iu4 neg_lo:[0,1,0]", mixed_dot<kC, 4, false, true>},
      {"v_dot8_i32_iu4 neg_lo:[1,1,0]", mixed_dot<kC, 4, true, true>},

      {"v_sad_u8", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(sad(a, b, 8) + c); }},
      {"v_sad_hi_u8", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(sad(a, b, 8) * 0x10000 + c); }},
      {"v_sad_u16", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(sad(a, b, 16) + c); }},
      {"v_sad_u32", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(sad(a, b, 32) + c); }},
      {"v_msad_u8", [](u32 a, u32 b, u32 c) { return fit<u32, kC>(sad(a, b, 8, true) + c); }},
      {"v_qsad_pk_u16_u8", quad_sad<kC, false>},
      {"v_mqsad_pk_u16_u8", quad_sad<kC, true>},
  };
}
// clang-format on

template <typename T>
T median(T a, T b, T c) {
  return T(i64{a} + b + c - std::min({a, b, c}) - std::max({a, b, c}));
}

template <typename T>
void add_extremes(std::vector<Model>& models, const std::string& type) {
  const auto smaller = [](T a, T b) { return std::min(a, b); };
  const auto larger = [](T a, T b) { return std::max(a, b); };
  const auto smallest = [](T a, T b, T c) { return std::min({a, b, c}); };
  const auto largest = [](T a, T b, T c) { return std::max({a, b, c}); };
  const auto add_min = [](T a, T b, T c) { return std::min(fit<T, true>(i128{a} + b), c); };
  const auto add_max = [](T a, T b, T c) { return std::max(fit<T, true>(i128{a} + b), c); };
  const auto add = [&](const char* name, const Function& function, Quirk quirk = kPlain, const char* modifier = "") {
    models.push_back({fmt::format("v_{}_{}{}", name, type, modifier), function, quirk});
  };
  add("min", smaller);
  add("max", larger);
  if constexpr (sizeof(T) < 8) {
    const Quirk of_three = sizeof(T) == 2 ? kKeepsHighHalf : kPlain;
    add("min3", smallest, of_three);
    add("max3", largest, of_three);
    add("med3", median<T>, of_three);
  }
  if constexpr (sizeof(T) == 4) {
    add("minmax", [](T a, T b, T c) { return std::max(std::min(a, b), c); });
    add("maxmin", [](T a, T b, T c) { return std::min(std::max(a, b), c); });
    add("add_min", add_min);
    add("add_max", add_max, kPlain, " clamp");
  }
  if constexpr (sizeof(T) == 2) {
    add("pk_min", smaller, kPacked);
    add("pk_max", larger, kPacked);
    add("pk_min3", smallest, kPacked);
    add("pk_max3", largest, kPacked);
    add("pk_add_min", add_min, kPacked, " clamp");
    add("pk_add_max", add_max, kPacked);
  }
}

// The union of the terms that the table lists.
template <typename T, u8 kTable>
T from_truth_table(T a, T b, T c) {
  T result = 0;
  for (u32 row = 0; row < 8; ++row)
    if (has_lane(kTable, row)) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

template <typename Byte>
u16 shifted_bytes(i32 a, i32 b, u32 by) {
  return u8(fit<Byte, true>(a >> by % 32)) + 256 * u8(fit<Byte, true>(b >> by % 32));
}

template <int kLeast>
u16 saturated_nibbles(u32 a) {
  u16 result = 0;
  for (u32 i = 0; i < 4; ++i)
    result |= (std::clamp<i128>(field(a, 8 * i, 8, kLeast < 0), kLeast, kLeast + 15) & 15) << 4 * i;
  return result;
}

u32 average_bytes(u32 a, u32 b, u32 c) {
  u32 means = 0;
  for (u32 at = 0; at < 32; at += 8) means |= (field(a, at, 8) + field(b, at, 8) + field(c, at, 1)) / 2 << at;
  return means;
}

// clang-format off
std::vector<Model> products_logic_shifts_and_fields() {
  return {
      {"v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; }},
      {"v_mul_lo_u32", [](u32 a, u32 b) { return a * b; }},
      {"v_mul_lo_u16", [](u16 a, u16 b) { return u16(i128{a} * b); }},
      {"v_pk_mul_lo_u16", [](u16 a, u16 b) { return u16(i128{a} * b); }, kPacked},
      {"v_mul_hi_u32", [](u32 a, u32 b) { return u32(i128{a} * b >> 32); }},
      {"v_mul_hi_i32", [](i32 a, i32 b) { return u32(i128{a} * b >> 32); }},
      {"v_mul_hi_u32_u24", [](u32 a, u32 b) { return u32(field(a, 0, 24) * field(b, 0, 24) >> 32); }},
      {"v_mul_hi_i32_i24", [](u32 a, u32 b) { return u32(field(a, 0, 24, true) * field(b, 0, 24, true) >> 32); }},
      {"v_lerp_u8", average_bytes},
      {"v_mul_u64", [](u64 a, u64 b) { return a * b; }},
      {"v_mad_u32", [](u32 a, u32 b, u32 c) { return a * b + c; }},
      {"v_cvt_i32_i16", [](i16 a) { return i32{a}; }},
      {"v_cvt_u32_u16", [](u16 a) { return u32{a}; }},
      {"v_ashr_pk_i8_i32", shifted_bytes<i8>, kKeepsHighHalf},
      {"v_ashr_pk_u8_i32", shifted_bytes<u8>, kKeepsHighHalf},
      {"v_sat_pk4_i4_i8", saturated_nibbles<-8>},
      {"v_sat_pk4_u4_u8", saturated_nibbles<0>},

      {"v_mov_b32", [](u32 a) { return a; }},
      {"v_cndmask_b32", [](u32 a, u32 b, bool second) { return second ? b : a; }},
      {"v_not_b32", [](u32 a) { return ~a; }},
      {"v_and_b32", [](u32 a, u32 b) { return a & b; }},
      {"v_or_b32", [](u32 a, u32 b) { return a | b; }},
      {"v_xor_b32", [](u32 a, u32 b) { return a ^ b; }},
      {"v_xnor_b32", [](u32 a, u32 b) { return a ^ ~b; }},
      {"v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; }},
      {"v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; }},
      {"v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; }},
      {"v_bfi_b32", [](u32 mask, u32 a, u32 b) { return b ^ ((a ^ b) & mask); }},
      {"v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; }},
      {"v_bitop3_b32 bitop3:0x6b", from_truth_table<u32, 0x6b>},
      {"v_bitop3_b32 bitop3:0xd2", from_truth_table<u32, 0xd2>},
      {"v_bitop3_b16 bitop3:0x1d", from_truth_table<u16, 0x1d>, kKeepsHighHalf},
      {"v_dual_bitop2_b32 bitop3:0x10", [](u32 a, u32 b) { return a & ~b; }},
      {"v_prng_b32", [](u32 a) { return u32(u64{a} * 2 ^ a / 0x8000'0000 * 197); }},
      {"v_mov_b64", [](u64 a) { return a; }},
      {"v_mov_b16", [](u16 a) { return a; }},
      {"v_cndmask_b16", [](u16 a, u16 b, bool second) { return second ? b : a; }},
      {"v_not_b16", [](u16 a) { return u16(~a); }},
      {"v_and_b16", [](u16 a, u16 b) { return u16(a & b); }},
      {"v_or_b16", [](u16 a, u16 b) { return u16(a | b); }},
      {"v_xor_b16", [](u16 a, u16 b) { return u16(a ^ b); }},

      {"v_lshlrev_b16", [](u16 by, u16 a) { return u16(a << by % 16); }},
      {"v_lshrrev_b16", [](u16 by, u16 a) { return u16(a >> by % 16); }},
      {"v_ashrrev_i16", [](u16 by, i16 a) { return i16(a >> by % 16); }},
      {"v_pk_lshlrev_b16", [](u16 by, u16 a) { return u16(a << by % 16); }, kPacked},
      {"v_pk_lshrrev_b16", [](u16 by, u16 a) { return u16(a >> by % 16); }, kPacked},
      {"v_pk_ashrrev_i16", [](u16 by, i16 a) { return i16(a >> by % 16); }, kPacked},
      {"v_lshlrev_b32", [](u32 by, u32 a) { return a << by % 32; }},
      {"v_lshrrev_b32", [](u32 by, u32 a) { return a >> by % 32; }},
      {"v_ashrrev_i32", [](u32 by, i32 a) { return a >> by % 32; }},
      {"v_lshlrev_b64", [](u32 by, u64 a) { return a << by % 64; }},
      {"v_lshrrev_b64", [](u32 by, u64 a) { return a >> by % 64; }},
      {"v_ashrrev_i64", [](u32 by, i64 a) { return a >> by % 64; }},
      {"v_lshl_add_u32", [](u32 a, u32 by, u32 c) { return (a << by % 32) + c; }},
      {"v_lshl_add_u64", [](u64 a, u32 by, u64 c) { return (by % 8 <= 4 ? a << by % 8 : a) + c; }},
      {"v_lshl_or_b32", [](u32 a, u32 by, u32 c) { return a << by % 32 | c; }},
      {"v_add_lshl_u32", [](u32 a, u32 b, u32 by) { return (a + b) << by % 32; }},
      {"v_alignbit_b32", [](u32 high, u32 low, u32 by) { return u32((u64{high} << 32 | low) >> by % 32); }},
      {"v_alignbyte_b32", [](u32 high, u32 low, u32 by) { return u32((u64{high} << 32 | low) >> by % 4 * 8); }},

      {"v_bfe_u32", [](u32 a, u32 at, u32 width) { return u32(field(a, at % 32, width % 32)); }},
      {"v_bfe_i32", [](i32 a, u32 at, u32 width) { return u32(field(i64{a}, at % 32, width % 32, true)); }},
      {"v_bfm_b32", [](u32 width, u32 at) { return u32(field(~0u, 0, width % 32) << at % 32); }},
      {"v_bfrev_b32", [](u32 a) { return __builtin_bitreverse32(a); }},
      {"v_bcnt_u32_b32", [](u32 a, u32 b) { return __builtin_popcount(a) + b; }},
      {"v_ffbl_b32", [](i32 a) { return __builtin_ffs(a) - 1; }},
      {"v_ffbh_u32", [](u32 a) { return __builtin_clzg(a, -1); }},
      {"v_ffbh_i32", [](i32 a) { return a == 0 || a == -1 ? -1 : __builtin_clrsb(a) + 1; }},
  };
}

template <typename T>
std::vector<Model> predicates() {
  std::vector<Model> models = {
      {"f", [](T, T) { return false; }},         {kTypeOf<T>.is_float ? "tru" : "t", [](T, T) { return true; }},
      {"eq", [](T a, T b) { return a == b; }},   {kTypeOf<T>.is_float ? "neq" : "ne", [](T a, T b) { return a != b; }},
      {"lt", [](T a, T b) { return a < b; }},    {"le", [](T a, T b) { return a <= b; }},
      {"gt", [](T a, T b) { return a > b; }},    {"ge", [](T a, T b) { return a >= b; }}};
  if constexpr (kTypeOf<T>.is_float) models.insert(models.end(), {
      {"nlt", [](T a, T b) { return !(a < b); }},         {"nle", [](T a, T b) { return !(a <= b); }},
      {"ngt", [](T a, T b) { return !(a > b); }},         {"nge", [](T a, T b) { return !(a >= b); }},
      {"lg", [](T a, T b) { return a < b || a > b; }},    {"nlg", [](T a, T b) { return !(a < b || a > b); }},
      {"o", [](T a, T b) { return a < b || a >= b; }},    {"u", [](T a, T b) { return !(a < b || a >= b); }}});
  return models;
}
// clang-format on

}  // namespace

std::vector<Model> integer_models() {
  std::vector<Model> models = sums_and_products<false>();
  for (Model& model : sums_and_products<true>()) {
    model.instruction += " clamp";
    models.push_back(model);
  }
  add_extremes<u16>(models, "u16");
  add_extremes<i16>(models, "i16");
  add_extremes<u32>(models, "u32");
  add_extremes<i32>(models, "i32");
  add_extremes<u64>(models, "u64");
  add_extremes<i64>(models, "i64");
  for (const Model& model : products_logic_shifts_and_fields()) models.push_back(model);
  return models;
}

std::vector<Model> comparison_models(const std::string& form) {
  const std::pair<const char*, std::vector<Model>> types[] = {
      {"u16", predicates<u16>()}, {"i16", predicates<i16>()}, {"f16", predicates<f16>()},
      {"u32", predicates<u32>()}, {"i32", predicates<i32>()}, {"f32", predicates<f32>()},
      {"u64", predicates<u64>()}, {"i64", predicates<i64>()}, {"f64", predicates<f64>()}};
  std::vector<Model> models;
  for (const auto& [type, tests] : types)
    for (const Model& test : tests)
      models.push_back({fmt::format("{}_{}_{}", form, test.instruction, type), test.function});
  return models;
}

bool has_ramp_form(const Model& model) {
  return find_host_handlers("baseline")->ramp_operations.contains(model.instruction);
}

}  // namespace wavetank::test
