// The scalar unit: arithmetic, EXEC, hardware registers and control flow.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>

#include "lane_model.h"

namespace wavetank::test {
namespace {

template <typename T>
WithFlag<T> nonzero(T value) {
  return {value, value != 0};
}

template <typename T>
WithFlag<T> overflows(i128 exact) {
  return {T(exact), T(exact) != exact};
}

// Builds a value from what `bit` says of each place.
template <typename T>
T from_each_bit(const std::function<bool(u32)>& bit) {
  T value = 0;
  for (u32 at = 0; at < sizeof(T) * 8; ++at) value |= T(bit(at)) << at;
  return value;
}

// A field that runs off the top is filled as a shift would fill it.
template <typename T>
WithFlag<T> bit_field_of(T a, u32 at, u32 width) {
  const i128 shifted = i128{a} >> at % (sizeof(T) * 8);
  return nonzero(from_each_bit<T>([&](u32 bit) {
    return bit < width ? shifted >> bit & 1 : std::is_signed_v<T> && width > 0 && (shifted >> (width - 1) & 1);
  }));
}

// clang-format off
template <typename T>
std::vector<Model> of_both_widths() {
  using Signed = std::make_signed_t<T>;
  static constexpr u32 kBits = sizeof(T) * 8;
  std::vector<Model> models = {
      {"s_mov_b", [](T a) { return a; }},
      {"s_cselect_b", [](T a, T b, bool scc) { return scc ? a : b; }},
      {"s_cmov_b", [](T a, T old, bool scc) { return scc ? a : old; }, kAccumulates},
      {"s_not_b", [](T a) { return nonzero(~a); }},
      {"s_and_b", [](T a, T b) { return nonzero(a & b); }},
      {"s_or_b", [](T a, T b) { return nonzero(a | b); }},
      {"s_xor_b", [](T a, T b) { return nonzero(a ^ b); }},
      {"s_nand_b", [](T a, T b) { return nonzero(~a | ~b); }},
      {"s_nor_b", [](T a, T b) { return nonzero(~a & ~b); }},
      {"s_xnor_b", [](T a, T b) { return nonzero(~a ^ b); }},
      {"s_andn2_b", [](T a, T b) { return nonzero(a & ~b); }},
      {"s_orn2_b", [](T a, T b) { return nonzero(a | ~b); }},
      {"s_lshl_b", [](T a, u32 by) { return nonzero(a << by % kBits); }},
      {"s_lshr_b", [](T a, u32 by) { return nonzero(a >> by % kBits); }},
      {"s_ashr_i", [](Signed a, u32 by) { return nonzero(a >> by % kBits); }},
      {"s_bfe_u", [](T a, u32 field) { return bit_field_of(a, field, field >> 16 & 127); }},
      {"s_bfe_i", [](Signed a, u32 field) { return bit_field_of(a, field, field >> 16 & 127); }},
      {"s_bfm_b", [](u32 width, u32 at) { return ((T{1} << width % kBits) - 1) << at % kBits; }},
      {"s_brev_b", [](T a) { return from_each_bit<T>([a](u32 at) { return a >> (kBits - 1 - at) & 1; }); }},
      {"s_bitset0_b", [](u32 at, T old) { return old & ~(T{1} << at % kBits); }, kAccumulates},
      {"s_bitset1_b", [](u32 at, T old) { return old | T{1} << at % kBits; }, kAccumulates},
      {"s_bitcmp0_b", [](T a, u32 at) { return !has_lane(a, at % kBits); }},
      {"s_bitcmp1_b", [](T a, u32 at) { return has_lane(a, at % kBits); }},
      {"s_bcnt0_i32_b", [](T a) { return nonzero(kBits - __builtin_popcountg(a)); }},
      {"s_bcnt1_i32_b", [](T a) { return nonzero(__builtin_popcountg(a)); }},
      {"s_ff0_i32_b", [](T a) { return __builtin_ctzg(~a, -1); }},
      {"s_ff1_i32_b", [](T a) { return __builtin_ctzg(a, -1); }},
      {"s_flbit_i32_b", [](T a) { return __builtin_clzg(a, -1); }},
      {"s_wqm_b", [](T a) { return nonzero(from_each_bit<T>([a](u32 at) { return a >> at / 4 * 4 & 15; })); }},
      {"s_quadmask_b", [](T a) { return nonzero(from_each_bit<T>([a](u32 at) { return at < kBits / 4 && (a >> at * 4 & 15); })); }},
      {"s_cmp_eq_u", [](T a, T b) { return a == b; }},
      {"s_cmp_lg_u", [](T a, T b) { return a != b; }},
  };
  for (Model& model : models) model.instruction += std::to_string(kBits);
  return models;
}

std::vector<Model> arithmetic() {
  return {
      {"s_add_u32", [](u32 a, u32 b) { return overflows<u32>(i128{a} + b); }},
      {"s_sub_u32", [](u32 a, u32 b) { return overflows<u32>(i128{a} - b); }},
      {"s_add_i32", [](i32 a, i32 b) { return overflows<i32>(i128{a} + b); }},
      {"s_sub_i32", [](i32 a, i32 b) { return overflows<i32>(i128{a} - b); }},
      {"s_addc_u32", [](u32 a, u32 b, bool scc) { return overflows<u32>(i128{a} + b + scc); }},
      {"s_subb_u32", [](u32 a, u32 b, bool scc) { return overflows<u32>(i128{a} - b - scc); }},
      {"s_lshl1_add_u32", [](u32 a, u32 b) { return overflows<u32>(i128{a} * 2 + b); }},
      {"s_lshl2_add_u32", [](u32 a, u32 b) { return overflows<u32>(i128{a} * 4 + b); }},
      {"s_lshl3_add_u32", [](u32 a, u32 b) { return overflows<u32>(i128{a} * 8 + b); }},
      {"s_lshl4_add_u32", [](u32 a, u32 b) { return overflows<u32>(i128{a} * 16 + b); }},
      {"s_mul_i32", [](u32 a, u32 b) { return a * b; }},
      {"s_mul_hi_u32", [](u32 a, u32 b) { return u32(i128{a} * b >> 32); }},
      {"s_mul_hi_i32", [](i32 a, i32 b) { return u32(i128{a} * b >> 32); }},
      {"s_min_u32", [](u32 a, u32 b) { return WithFlag<u32>{std::min(a, b), a < b}; }},
      {"s_min_i32", [](i32 a, i32 b) { return WithFlag<i32>{std::min(a, b), a < b}; }},
      {"s_max_u32", [](u32 a, u32 b) { return WithFlag<u32>{std::max(a, b), a > b}; }},
      {"s_max_i32", [](i32 a, i32 b) { return WithFlag<i32>{std::max(a, b), a > b}; }},
      {"s_abs_i32", [](i32 a) { return nonzero(u32(std::abs(i64{a}))); }},
      {"s_absdiff_i32", [](u32 a, u32 b) { return nonzero(u32(std::abs(i64{i32(a - b)}))); }},
      {"s_sext_i32_i8", [](u32 a) { return i32(a << 24) >> 24; }},
      {"s_sext_i32_i16", [](i16 a) { return i32{a}; }},
      {"s_flbit_i32", [](i32 a) { return a == 0 || a == -1 ? -1 : __builtin_clrsb(a) + 1; }},
      {"s_flbit_i32_i64", [](i64 a) { return a == 0 || a == -1 ? -1 : __builtin_clrsbl(a) + 1; }},
      {"s_bitreplicate_b64_b32", [](u32 a) { return from_each_bit<u64>([a](u32 at) { return a >> at / 2 & 1; }); }},
      {"s_pack_ll_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | b << 16; }},
      {"s_pack_lh_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff0000); }},
      {"s_pack_hl_b32_b16", [](u32 a, u32 b) { return a >> 16 | b << 16; }},
      {"s_add_nc_u64", [](u64 a, u64 b) { return a + b; }},
      {"s_sub_nc_u64", [](u64 a, u64 b) { return a - b; }},
      {"s_mul_u64", [](u64 a, u64 b) { return a * b; }},
      {"s_pack_hh_b32_b16", [](u32 a, u32 b) { return a >> 16 | (b & 0xffff0000); }},
      {"s_addk_i32 s0, 0xfffe", [](i32 a) { return overflows<i32>(i128{a} - 2); }, kAccumulates},
      {"s_mulk_i32 s0, 0xfffd", [](u32 a) { return a * -3; }, kAccumulates},
      {"s_cmovk_i32 s0, 0x8000", [](i32 old, bool scc) { return scc ? -0x8000 : old; }, kAccumulates},
  };
}

// 0xffff is -1 to the signed forms of s_cmpk, and 65535 to the unsigned.
template <typename T>
void add_comparisons(std::vector<Model>& models, const std::string& type) {
  const auto add = [&]<typename Compare>(const std::string& name, Compare /*compare*/) {
    models.push_back({"s_cmp_" + name + type, [](T a, T b) { return Compare()(a, b); }});
    models.push_back({"s_sext_i32_i8 s16, s2 ; s_lshr_b32 s16, s16, " + std::to_string(std::is_signed_v<T> ? 0 : 16) +
                          " ; s_cmpk_" + name + type + " s16, 0xffff",
                      [](u32 a) { return std::is_signed_v<T> ? Compare()(i8(a), -1) : Compare()(u32(i8(a)) >> 16, 0xffffu); }});
  };
  add("eq_", std::equal_to());
  add("lg_", std::not_equal_to());
  add("lt_", std::less());
  add("le_", std::less_equal());
  add("gt_", std::greater());
  add("ge_", std::greater_equal());
}
// clang-format on

TEST(Scalar, OperationsMatchTheirModels) {
  std::vector<Model> models = arithmetic();
  for (const Model& model : of_both_widths<u32>()) models.push_back(model);
  for (const Model& model : of_both_widths<u64>()) models.push_back(model);
  add_comparisons<u32>(models, "u32");
  add_comparisons<i32>(models, "i32");
  check_scalar_models(models);
}

TEST(Scalar, ChangesOfExec) {
  constexpr const char* kGiven = "s[2:3]=0xa exec=0xc";
  run_translated_cases({
      {"and", "s_and_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=8 scc=1"},
      {"or", "s_or_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=0xe scc=1"},
      {"xor", "s_xor_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=6 scc=1"},
      {"nand", "s_nand_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=-9 scc=1"},
      {"nor", "s_nor_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=-15 scc=1"},
      {"xnor", "s_xnor_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=-7 scc=1"},
      {"n1 inverts the source", "s_andn1_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=4 scc=1"},
      {"n2 inverts EXEC", "s_andn2_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=2 scc=1"},
      {"orn1", "s_orn1_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=-3 scc=1"},
      {"orn2", "s_orn2_saveexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=0xc exec=-5 scc=1"},
      {"wrexec gives the new mask", "s_andn1_wrexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=4 exec=4 scc=1"},
      {"in both forms", "s_andn2_wrexec_b64 s[0:1], s[2:3]", kGiven, "s[0:1]=2 exec=2 scc=1"},
      {"the source may be the result", "s_and_saveexec_b64 s[2:3], s[2:3]", kGiven, "s[2:3]=0xc exec=8 scc=1"},
      {"SCC says that no lane is left", "s_and_saveexec_b64 s[0:1], 0", "scc=1 exec=5", "s[0:1]=5 exec=0 scc=0"},
  });
  run_translated_cases(
      {
          {"all 64 lanes are saved", "s_and_saveexec_b64 s[0:1], 0", "scc=1", "s[0:1]=-1 exec=0 scc=0"},
          {"each half can be written", "s_mov_b32 exec_hi, 1 ; s_mov_b32 vcc_hi, 2", "",
           "exec=0x1ffffffff vcc=0x200000000"},
      },
      {"gfx90a", "gfx1100 wave64"});
}

TEST(Scalar, ChangesOfExecsLowHalf) {
  // Each is a truth table, with a bit for 2 * source + EXEC.
  const std::pair<std::string, u32> operations[] = {
      {"and_save", 0b1000},  {"or_save", 0b1110},   {"xor_save", 0b0110},   {"nand_save", 0b0111},
      {"nor_save", 0b0001},  {"xnor_save", 0b1001}, {"andn1_save", 0b0010}, {"andn2_save", 0b0100},
      {"orn1_save", 0b1011}, {"orn2_save", 0b1101}, {"andn1_wr", 0b0010},   {"andn2_wr", 0b0100}};
  std::vector<WaveState> waves;
  for (const char* given : {"s2=0xa exec=0x50000000c", "s2=0 exec=0x500000000 scc=1", "s2=-1"})
    assign(waves.emplace_back(), given);
  std::vector<Snippet> snippets;
  for (const auto& [name, table] : operations) {
    snippets.push_back(modelled(fmt::format("s_{}exec_b32 s0, s2", name), waves, [&](WaveState& wave) {
      const u32 exec = from_each_bit<u32>(
          [&](u32 at) { return has_lane(table, 2 * has_lane(wave.s[2], at) + has_lane(wave.exec, at)); });
      wave.s[0] = name.ends_with("_wr") ? exec : u32(wave.exec);
      wave.exec = wave.exec >> 32 << 32 | exec;
      wave.scc = exec != 0;
    }));
  }
  run_translated(snippets);
}

TEST(Scalar, Operands) {
  run_translated_cases({
      {"movk extends the sign", "s_movk_i32 s0, 0x8001", "", "s0=0xffff8001"},
      {"an inline integer is as wide as its operand", "s_mov_b64 s[0:1], -16 ; s_mov_b32 s2, -16", "",
       "s[0:1]=-16 s2=-16"},
      {"so is an inline float", "s_mov_b64 s[0:1], 0.5 ; s_mov_b32 s2, -4.0", "", "s[0:1]=0.5 s2=-4.0f"},
      {"an unsigned literal extends with zeros", "s_mov_b64 s[0:1], 0x80000000", "", "s[0:1]=0x80000000"},
      {"a signed one with its sign", "s_ashr_i64 s[0:1], -0x80000000, 4", "", "s[0:1]=-0x8000000 scc=1"},
      {"SCC is a source", "s_mov_b32 s0, src_scc", "scc=1", "s0=1"},
      {"M0 indexes a source", "s_movrels_b32 s0, s2 ; s_movrels_b64 s[8:9], s[2:3]", "m0=2 s4=7,8", "s0=7 s8=7,8"},
      {"or a result", "s_movreld_b32 s0, 5 ; s_movreld_b64 s[8:9], -1", "m0=2", "s2=5 s10=-1,-1"},
      {"out of range reads s0 and writes nothing", "s_movrels_b32 s1, s2 ; s_movreld_b32 s2, 5", "m0=1000 s0=9",
       "s1=9"},
  });
}

TEST(Scalar, SourcesOfSomeGenerations) {
  run_translated_cases(
      {
          {"whether masks are empty", "s_mov_b32 s1, src_vccz ; s_mov_b32 s2, src_execz", "vcc=0x100000000 exec=0",
           "s1=0,1"},
      },
      with_lanes(64, some_targets_between(Gfx::k9, Gfx::k103)));
  run_translated_cases(
      {
          {"an aperture spans 4 GiB",
           "s_mov_b64 s[16:17], src_shared_base ; s_mov_b64 s[18:19], src_shared_limit ; s_xor_b64 s[0:1], s[16:17], "
           "s[18:19]",
           "", "s[0:1]=0xffffffff scc=1"},
      },
      {"gfx90a", "gfx1100", "gfx1250"});
}

TEST(Scalar, HardwareRegisters) {
  run_translated_cases({
      {"a field of MODE is read", "s_getreg_b32 s0, hwreg(1, 4, 4)", "mode=0x3a5", "s0=0xa"},
      {"and written", "s_setreg_imm32_b32 hwreg(1, 2, 2), 0xff", "", "mode=0x3fc"},
      {"a new rounding mode holds at once",
       "v_add_f32 v0, 1.0, v2 ; s_setreg_b32 hwreg(1, 0, 2), s0 ; v_add_f32 v1, 1.0, v2", "s0=1 v2=1.0e-20f",
       "v0=1.0f v1=0x3f800001 mode=0x3f1"},
      {"the shader clock advances",
       "s_memtime s[16:17] ; 1: s_memtime s[18:19] ; s_cmp_eq_u64 s[16:17], s[18:19] ; s_cbranch_scc1 1b", "scc=1",
       "scc=0"},
      {"so does the real one",
       "s_memrealtime s[16:17] ; 1: s_memrealtime s[18:19] ; s_cmp_eq_u64 s[16:17], s[18:19] ; s_cbranch_scc1 1b",
       "scc=1", "scc=0"},
  });
  run_translated_cases(
      {
          {"STATUS has SCC, EXECZ and VCCZ",
           "s_getreg_b32 s0, hwreg(HW_REG_STATUS, 0, 1) ; s_getreg_b32 s1, hwreg(HW_REG_STATUS, 9, 2)", "scc=1",
           "s0=1 s1=2"},
          {"older compilers find the apertures in SH_MEM_BASES",
           "s_getreg_b32 s16, hwreg(HW_REG_SH_MEM_BASES, 16, 16) ; s_getreg_b32 s17, hwreg(HW_REG_SH_MEM_BASES, 0, 16) "
           "; "
           "s_lshl_b64 s[16:17], s[16:17], 16 ; s_mov_b64 s[18:19], src_shared_base ; s_mov_b64 s[20:21], "
           "src_private_base "
           "; "
           "s_sub_u32 s0, s16, s19 ; s_sub_u32 s1, s17, s21",
           "", "s0=0,0"},
      },
      some_targets_between(Gfx::k9, Gfx::k90a));
  run_cases({{"the first wave is in the first place", "s_getreg_b32 s0, hwreg(HW_REG_HW_ID, 0, 16)", "", "s0=0"}});
}

TEST(Scalar, ConditionalBranches) {
  const std::pair<const char*, bool (*)(const WaveState&)> branches[] = {
      {"s_branch", [](const WaveState&) { return true; }},
      {"s_cbranch_scc0", [](const WaveState& wave) { return wave.scc == 0; }},
      {"s_cbranch_scc1", [](const WaveState& wave) { return wave.scc == 1; }},
      {"s_cbranch_vccz", [](const WaveState& wave) { return (wave.vcc & wave.exec) == 0; }},
      {"s_cbranch_vccnz", [](const WaveState& wave) { return (wave.vcc & wave.exec) != 0; }},
      {"s_cbranch_execz", [](const WaveState& wave) { return wave.exec == 0; }},
      {"s_cbranch_execnz", [](const WaveState& wave) { return wave.exec != 0; }},
      {"s_cbranch_cdbgsys", [](const WaveState&) { return false; }},
      {"s_cbranch_cdbguser", [](const WaveState&) { return false; }},
      {"s_cbranch_cdbgsys_or_user", [](const WaveState&) { return false; }},
      {"s_cbranch_cdbgsys_and_user", [](const WaveState&) { return false; }},
  };
  // VCC is within EXEC, so that their product leaves out just the half that a wave of 32 lanes ignores.
  std::vector<WaveState> waves;
  for (const char* given : {"exec=0", "scc=1", "vcc=1 exec=1", "vcc=0x100000000 exec=0x100000000"})
    assign(waves.emplace_back(), given);
  std::vector<Snippet> snippets;
  for (const auto& [name, is_taken] : branches)
    snippets.push_back(modelled(fmt::format("{} 1f ; s_mov_b32 s0, 1 ; 1:", name), waves, [is_taken](WaveState& wave) {
      if (!is_taken(wave)) wave.s[0] = 1;
    }));
  run_translated(snippets);
}

TEST(Scalar, ControlFlow) {
  run_translated_cases({
      {"a loop outlasts many turns", "1: s_add_u32 s0, s0, 1 ; s_cmp_lt_u32 s0, 1000000 ; s_cbranch_scc1 1b", "s0=0",
       "s0=1000000"},
      {"lanes leave a loop one by one",
       "1: v_add_co_u32 v0, s[16:17], 2, v0 ; v_cmpx_lt_u32 s[16:17], v0, v1 ; s_cbranch_execnz 1b ; s_mov_b64 exec, "
       "-1",
       "v0=0 v1=lane*2", "v0=lane*2 v0@0=2"},
      {"a call returns",
       "s_call_b64 s[30:31], 1f ; s_mov_b32 s1, s0 ; s_branch 2f ; 1: s_mov_b32 s0, 7 ; s_setpc_b64 s[30:31] ; 2:", "",
       "s0=7,7"},
      {"getpc gives the next address, and a call may overwrite its own target",
       "s_getpc_b64 s[30:31] ; s_add_u32 s30, s30, 16 ; s_swappc_b64 s[30:31], s[30:31] ; s_mov_b32 s1, s0 ; s_branch "
       "2f ; "
       "s_mov_b32 s0, 7 ; s_setpc_b64 s[30:31] ; 2:",
       "", "s0=7,7"},
      {"both sides of a fork run, and the join restores no more than the last",
       "s_cbranch_i_fork s[8:9], 1f ; v_mov_b32 v0, 1 ; s_branch 2f ; 1: v_mov_b32 v0, 2 ; 2: s_cbranch_join s10 ; "
       "s_mov_b64 s[2:3], 0",
       "s[8:9]=6 s10=0 exec=0x3f", "v0=1 v0@1=2,2 s[0:1]=0x39 s2=0,0 exec=0x39"},
      {"a fork that all lanes take is a branch",
       "s_getpc_b64 s[16:17] ; s_add_u32 s16, s16, 12 ; s_cbranch_g_fork exec, s[16:17] ; "
       "s_mov_b32 s0, 1 ; s_cbranch_join s10",
       "s10=0", ""},
      {"VSKIP skips vector instructions only",
       "s_setvskip s0, 3 ; v_mov_b32 v0, 1 ; global_store_dword v[0:1], v0, off ; s_mov_b32 s1, 1 ; "
       "s_getreg_b32 s2, hwreg(HW_REG_MODE, 28, 1) ; s_setvskip 0, 0 ; v_mov_b32 v1, 1",
       "s0=8", "s1=1 s2=1 v1=1"},
      {"a clear bit skips nothing", "s_setvskip s0, 2 ; v_mov_b32 v0, 1", "s0=8", "v0=1"},
      {"a kill ends the wave", "s_mov_b32 s0, 1 ; s_setkill 1", "", ""},
      {"as does this", "s_mov_b32 s0, 1 ; s_endpgm_saved", "", ""},
      {"a debug trap goes on", "s_trap 3 ; s_mov_b32 s0, 1", "", "s0=1"},
  });
}

TEST(Scalar, WaitsAndHintsChangeNothing) {
  // clang-format off
  constexpr const char* kInstructions[] = {
      "s_waitcnt 0", "s_waitcnt_vmcnt null, 0", "s_waitcnt_vscnt null, 0", "s_waitcnt_lgkmcnt null, 0",
      "s_waitcnt_expcnt null, 0", "s_waitcnt_depctr 0", "s_wait_idle", "s_wait_event 0", "s_wait_loadcnt 0",
      "s_wait_storecnt 0", "s_wait_dscnt 0", "s_wait_loadcnt_dscnt 0", "s_wait_storecnt_dscnt 0", "s_wait_kmcnt 0",
      "s_wait_expcnt 0", "s_wait_samplecnt 0", "s_wait_bvhcnt 0", "s_wait_asynccnt 0", "s_wait_tensorcnt 0",
      "s_wait_xcnt 0", "s_nop 3", "s_delay_alu 1", "s_clause 1", "s_sleep 1", "s_sleep_var s1", "s_wakeup",
      "s_setprio 2", "s_setprio_inc_wg 1", "s_inst_prefetch 1", "s_icache_inv", "v_pipeflush", "s_version 4",
      "s_incperflevel 1", "s_decperflevel 1", "s_ttracedata", "s_ttracedata_imm 1", "s_sethalt 0", "s_setkill 0",
      "s_barrier", "s_sendmsg sendmsg(MSG_INTERRUPT)"};
  // clang-format on
  std::vector<Snippet> snippets;
  for (const std::string instruction : kInstructions)
    snippets.push_back(
        modelled(instruction + " ; s_mov_b32 s0, 1", {WaveState()}, [](WaveState& wave) { wave.s[0] = 1; }));
  run_translated(snippets);
}

}  // namespace
}  // namespace wavetank::test
