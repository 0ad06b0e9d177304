// How vector instructions find their operands, and what modifiers do to them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/bits.h"
#include "every_target.h"

namespace wavetank::test {
namespace {

TEST(VectorOperands, Constants) {
  run_translated_cases(
      {
          {"an inline float has the operand's format",
           "v_add_f16 v0, 0.5, v4 ; v_add_f32 v1, -2.0, v4 ; v_add_f64 v[2:3], 4.0, v[4:5]", "v0=0 v4=0,0",
           "v0=0.5h v1=-2.0f v[2:3]=4.0"},
          {"1/2pi, as LLVM's table has it",
           "v_add_f16 v0, 0.15915494, v4 ; v_mov_b32 v1, 0.15915494 ; v_add_f64 v[2:3], 0.15915494309189532, v[4:5]",
           "v0=0 v4=0,0", "v0=0x3118 v1=0x3e22f983 v[2:3]=0x3fc45f306dc9c882"},
          {"an inline integer is not converted", "v_add_f32 v0, 3, v4 ; v_add_f64 v[2:3], 64, v[4:5]", "v4=0,0",
           "v0=3 v[2:3]=64"},
          {"it extends to 64 bits", "v_lshrrev_b64 v[0:1], 4, -2", "", "v[0:1]=0xfffffffffffffff"},
          {"an f64 literal is the high half", "v_trunc_f64 v[0:1], 100.0", "", "v[0:1]=100.0"},
          {"also beside other sources", "v_fmac_f64 v[2:3], 100.0, v[2:3]", "v[2:3]=2.0", "v[2:3]=202.0"},
          {"a signed one extends its sign", "v_cmp_eq_i64 vcc, -256, v[0:1]", "v[0:1]=-256", "vcc=-1"},
          {"an unsigned one does not", "v_cmp_eq_u64 vcc, 0xffffff00, v[0:1]", "v[0:1]=0xffffff00", "vcc=-1"},
          {"16-bit literals", "v_add_f16 v0, 0x4248, v2 ; v_add_u16 v1, 0xff00, v2", "v0=0,0,0", "v0=0x4248 v1=0xff00"},
          {"three different scalars", "v_fma_f32 v0, s0, 2.0, 0.5 ; v_fma_f64 v[2:3], 2.0, s[2:3], -0.5",
           "s0=3.0f s[2:3]=3.0", "v0=6.5f v[2:3]=5.5"},
          {"the same scalar twice", "v_mad_u64_u32 v[0:1], vcc, s0, s0, 1", "s0=0x10000 vcc=-1",
           "v[0:1]=0x100000001 vcc=0"},
          {"one constant in two widths", "v_ldexp_f64 v[0:1], 1, 1 ; v_mad_i64_i32 v[2:3], vcc, -1, 2, -1", "",
           "v[0:1]=2 v[2:3]=-3 vcc=-1"},
          {"special registers",
           "v_mov_b32 v0, m0 ; v_mov_b32 v1, exec_lo ; v_mov_b32 v2, vcc_lo ; v_mov_b32 v3, src_scc",
           "m0=5 vcc=6 scc=1", "v0=5,-1,6,1"},
      },
      some_targets_between());
}

TEST(VectorOperands, OverlapsAndMasks) {
  run_translated_cases(
      {
          {"a result overlaps the source's high half", "v_lshlrev_b64 v[2:3], v3, v[2:3]", "v2=0x10000001,4",
           "v2=0x10,0x41"},
          {"a narrow source becomes a wide result", "v_cvt_f64_u32 v[0:1], v0", "v0=3", "v[0:1]=3.0"},
          {"no lanes give an empty mask", "v_cmp_eq_u32 vcc, v0, v0", "exec=0 vcc=-1", "vcc=0"},
          {"EXEC can be the selector", "v_cndmask_b32 v0, 1, 2, exec", "exec=5", "v0=2"},
          {"a 64-bit sum carries", "v_add_co_u32 v0, vcc, v2, v4 ; v_addc_co_u32 v1, vcc, v3, v5, vcc",
           "v2=lane,7,0,0 v4@63=-63", "v0=lane v0@63=0 v1=7 v1@63=8"},
      },
      some_targets_between());
  run_translated_cases(
      {
          {"a mask goes to any pair", "v_cmp_gt_u32 s[2:3], 40, v14", "exec=-2", "s[2:3]=0xfffffffffe"},
          {"it may replace its own source", "v_cmp_gt_u32 s[2:3], s2, v14", "s2=40", "s[2:3]=0xffffffffff"},
          {"or EXEC itself", "v_cmp_gt_u32 exec, 40, v14", "", "exec=0xffffffffff"},
          {"a carry is read and written in one pair", "v_addc_co_u32 v0, s[0:1], -1, 0, s[0:1]", "s[0:1]=0x100000001",
           "v0=-1 v0@0=0 v0@32=0"},
      },
      with_lanes(64, some_targets_between(Gfx::k90a)));
  run_translated_cases(
      {
          {"a narrow mask leaves the next register", "v_cmp_gt_u32 s[2:3], s2, v14", "s2=20", "s2=0xfffff"},
          {"it may be EXEC", "v_cmp_gt_u32 exec, 20, v14", "", "exec=0xfffff"},
          {"so does a narrow carry", "v_addc_co_u32 v0, s[0:1], -1, 0, s[0:1]", "s0=0x10001", "v0=-1 v0@0=0 v0@16=0"},
      },
      {"gfx1100"});
  run_cases({{"until gfx10 v_cmpx writes both", "v_cmpx_gt_u32 s[0:1], 3, v14", "", "s[0:1]=7 exec=7"}});
}

TEST(VectorOperands, Agprs) {
  run_translated_cases(
      {
          {"they are registers of their own",
           "v_accvgpr_write_b32 a0, v1 ; v_accvgpr_write_b32 a31, 9 ; v_accvgpr_read_b32 v2, a0 ; v_accvgpr_read_b32 "
           "v3, a31",
           "v1=lane", "v2=lane v3=9"},
          {"one moves to another", "v_accvgpr_write_b32 a0, v1 ; v_accvgpr_mov_b32 a1, a0 ; v_accvgpr_read_b32 v2, a1",
           "v1=lane", "v2=lane"},
      },
      targets_between(Gfx::k908, Gfx::k950));
  run_cases({{"memory can use them", "ds_read_b64 a[2:3], v1 ; global_store_dwordx2 v[12:13], a[2:3], off",
              "v1=0 lds0=4,5", "mem0=4,5"}});
}

TEST(VectorOperands, RegisterIndexing) {
  run_translated_cases(
      {
          {"the first source",
           "s_set_gpr_idx_on s0, gpr_idx(SRC0) ; v_mov_b32 v0, v1 ; s_set_gpr_idx_off ; v_mov_b32 v2, v1",
           "s0=3 v1=1 v4=lane", "v0=lane v2=1 m0=0x1003"},
          {"the result, in active lanes", "s_set_gpr_idx_on 5, gpr_idx(DST) ; v_mov_b32 v0, v1 ; s_set_gpr_idx_off",
           "v1=1 exec=6", "v5=1 m0=0x8005"},
          {"the other sources",
           "s_set_gpr_idx_on 4, gpr_idx(SRC1,SRC2) ; v_add3_u32 v0, v1, v2, v3 ; s_set_gpr_idx_off",
           "v1=1,2,4,8,16,32,64", "v0=97 m0=0x6004"},
          {"the index and the mode can change",
           "s_set_gpr_idx_on 0, gpr_idx(DST) ; s_set_gpr_idx_idx 2 ; s_set_gpr_idx_mode gpr_idx(SRC0) ; "
           "v_lshlrev_b64 v[0:1], v2, v[6:7] ; s_set_gpr_idx_off",
           "v4=1 v[6:7]=3", "v[0:1]=6 m0=0x1002"},
          {"scalars are not indexed", "s_set_gpr_idx_on 1, gpr_idx(SRC0) ; v_mov_b32 v0, s0 ; s_set_gpr_idx_off",
           "s0=1,2", "v0=1 m0=0x1001"},
          {"out of range reads v0 and writes nothing",
           "s_set_gpr_idx_on s0, gpr_idx(SRC0) ; v_mov_b32 v1, v2 ; s_set_gpr_idx_mode gpr_idx(DST) ; v_mov_b32 v2, 0 "
           "; "
           "s_set_gpr_idx_off",
           "s0=200 v0=7", "v1=7 m0=0x80c8"},
      },
      targets_between(Gfx::k8, Gfx::k950));
}

TEST(Modifiers, SignsScalingAndClamping) {
  run_translated_cases(
      {
          {"abs comes before neg", "v_fma_f32 v0, -|v1|, |v2|, -v3", "v1=-2.0f,-3.0f,1.0f", "v0=-7.0f"},
          {"in f64 they touch the high half", "v_add_f64 v[0:1], -v[2:3], |s[0:1]|", "v[2:3]=0.1 s[0:1]=-0.2",
           "v[0:1]=0.1"},
          {"also where they are a step apart", "v_floor_f64 v[0:1], -|v[2:3]| ; v_ceil_f64 v[4:5], -s[0:1]",
           "v[2:3]=1.1 s[0:1]=1.1", "v[0:1]=-2.0 v[4:5]=-1.0"},
          {"in f16, bit 15", "v_add_f16 v0, -v1, |v2|", "v0=0 v1=1.0h|-1 v2=-4.0h|-1", "v0=3.0h"},
          {"they follow a reversed source", "v_subrev_f32 v0, -v1, v2 ; v_cmp_gt_f32 vcc, v2, -v2", "v1=1.0f,4.0f",
           "v0=5.0f vcc=-1"},
          {"they apply to constants", "v_mul_f32_e64 v0, neg(2.0), v1 ; v_mul_f32_e64 v2, neg(0), v1", "v1=3.0f",
           "v0=-6.0f v2=-0.0f"},
          {"a select has them", "v_cndmask_b32 v0, -v1, |v1|, vcc", "v1=-1.0f v1@1=2.0f vcc=2", "v0=1.0f v0@1=2.0f"},
          {"and the class test", "v_cmp_class_f16 vcc, -v0, v1", "v0=1.0h v1=8", "vcc=-1"},
          {"and conversions, by the source's type", "v_cvt_f32_f16 v0, -v2 ; v_cvt_i32_f64 v1, |v[4:5]|",
           "v2=2.0h v[4:5]=-3.0", "v0=-2.0f v1=3"},
          {"omod scales",
           "v_add_f32 v0, v4, v4 mul:2 ; v_add_f16 v1, v5, v5 mul:4 ; v_add_f64 v[2:3], v[6:7], v[6:7] div:2",
           "mode=0 v1=0 v4=1.5f v5=1.5h v[6:7]=1.5", "v0=6.0f v1=12.0h v[2:3]=1.5"},
          {"it comes before clamp", "v_add_f32 v0, v4, v4 clamp div:2", "mode=0 v4=0.75f", "v0=0.75f"},
          {"clamp keeps 0 to 1", "v_max_f32 v0, v1, v1 clamp", "v1=0.5f v1@0=-1.0f,2.0f,inff,0x7fc00000",
           "v0=0.5f v0@0=0,1.0f,1.0f,0"},
          {"in each type", "v_add_f16 v0, v1, v1 clamp ; v_add_f64 v[2:3], v[4:5], v[4:5] clamp",
           "v0=0 v1=0.75h v[4:5]=0.75", "v0=1.0h v[2:3]=1.0"},
          {"a conversion clamps its result", "v_cvt_f32_u32 v0, v14 clamp", "", "v0=1.0f v0@0=0"},
      },
      some_targets_between());
  run_translated_cases(
      {
          {"omod is ignored in IEEE mode", "v_add_f32 v0, v4, v4 mul:2", "mode=0x200 v4=1.5f", "v0=3.0f"},
          {"and with denormals", "v_add_f32 v0, v4, v4 mul:2", "mode=0x30 v4=1.5f", "v0=3.0f"},
          {"without DX10 clamp a NaN stays", "v_max_f32 v0, v1, v1 clamp", "v1=0x7fc00000 mode=0x2f0", "v0=0x7fc00000"},
      },
      {"gfx90a", "gfx1030"});
}

TEST(Modifiers, HalvesAndPackedForms) {
  run_translated_cases(
      {
          {"op_sel picks halves of sources", "v_mad_u16 v0, v1, v2, v3 op_sel:[1,0,1,0]", "v1=1|2 v2=3|4 v3=50|60",
           "v0=66|0xdead"},
          {"and of the result", "v_fma_f16 v0, -v1, v1, v1 op_sel:[1,0,0,1]", "v1=2.0h|3.0h", "v0=0xbeef|-4.0h"},
          {"with two sources the third bit is the result's", "v_sub_i16 v0, s0, v1 op_sel:[1,1,1]", "s0=0|9 v1=0|2",
           "v0=0xbeef|7"},
          {"a wide result has no half", "v_mad_i32_i16 v0, v1, v1, v1 op_sel:[1,0,0,0]", "v1=2|-1", "v0=0xffff0000"},
          {"packing takes either half", "v_pack_b32_f16 v0, v1, -v1 op_sel:[1,0,0]", "v1=1.0h|2.0h", "v0=2.0h|-1.0h"},
          {"packed sources can be crossed", "v_pk_sub_u16 v0, v1, v2 op_sel:[1,0] op_sel_hi:[0,0]", "v1=10|20 v2=1|2",
           "v0=19|9"},
          {"and negated by half", "v_pk_add_f16 v0, v1, v2 neg_lo:[1,0] neg_hi:[0,1]", "v1=1.0h|2.0h v2=4.0h|8.0h",
           "v0=3.0h|-6.0h"},
          {"a packed constant is in the low half",
           "v_pk_add_f16 v0, v2, 1.0 ; v_pk_add_f16 v1, v2, 1.0 op_sel_hi:[1,0]", "v2=2.0h|4.0h",
           "v0=3.0h|4.0h v1=3.0h|5.0h"},
          {"unless it is a negative integer", "v_pk_add_u16 v0, v2, -2 ; v_pk_add_u16 v1, v2, s0", "v2=5|5 s0=1|2",
           "v0=3|4 v1=6|7"},
          {"a packed shift's count has halves too", "v_pk_lshlrev_b16 v0, 2, v1 op_sel_hi:[0,1]", "v1=1|3", "v0=4|12"},
          {"packed clamp", "v_pk_mul_f16 v0, v1, v2 clamp", "v1=2.0h|2.0h v2=4.0h|-1.0h", "v0=1.0h|0"},
          {"a dot product can negate", "v_dot2_f32_f16 v0, v1, v2, v3 neg_lo:[1,0,1] neg_hi:[0,0,0]",
           "v1=1.0h|-2.0h v2=4.0h|8.0h v3=1.0f", "v0=-21.0f"},
          {"packed f32", "v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7]", "v2=1.0f,2.0f,3.0f,4.0f,5.0f,6.0f",
           "v0=8.0f,14.0f"},
          {"crossed over its own result", "v_pk_mul_f32 v[0:1], v[0:1], v[2:3] op_sel:[1,0] op_sel_hi:[0,1]",
           "v0=1.0f,2.0f,3.0f,4.0f exec=0xff", "v0=6.0f,4.0f"},
          {"the low dword twice, in place", "v_pk_add_f32 v[0:1], v[0:1], v[2:3] op_sel_hi:[0,1]",
           "v0=1.0f,2.0f,3.0f,4.0f", "v0=4.0f,5.0f"},
          {"and clamp", "v_pk_add_f32 v[0:1], v[2:3], v[2:3] clamp", "v2=0.25f,3.0f", "v0=0.5f,1.0f"},
          {"a packed move takes a dword from each source", "v_pk_mov_b32 v[0:1], v[0:1], v[0:1] op_sel:[1,0]", "v0=1,2",
           "v0=2,1"},
          {"as compilers copy a pair", "v_pk_mov_b32 v[0:1], s[0:1], s[0:1] op_sel:[0,1] ; v_pk_mov_b32 v[2:3], -1, -1",
           "s0=1,2", "v0=1,2,-1,-1"},

          {"mixed: f32, low f16 and high f16", "v_fma_mix_f32 v0, v1, v2, v2 op_sel:[0,0,1] op_sel_hi:[0,1,1]",
           "v1=1.5f v2=2.0h|8.0h", "v0=11.0f"},
          {"with signs", "v_fma_mix_f32 v0, -v1, |v2|, -|v2| op_sel_hi:[0,1,1]", "v1=1.5f v2=-2.0h|8.0h", "v0=-5.0f"},
          {"a constant has the source's type", "v_fma_mix_f32 v0, v1, 2.0, 1.0 op_sel_hi:[0,1,0]", "v1=1.5f",
           "v0=4.0f"},
          {"each form keeps the other half", "v_fma_mixlo_f16 v0, v2, v2, v2 ; v_fma_mixhi_f16 v1, v2, v2, v2 clamp",
           "v2=2.0f", "v0=6.0h|0xdead v1=0xbeef|1.0h"},
      },
      targets_between(Gfx::k9));
  run_cases({{"packed f32 takes scalars and signs",
              "v_pk_add_f32 v[0:1], s[0:1], 1.0 op_sel_hi:[1,0] neg_lo:[1,0] neg_hi:[0,1]", "s0=3.0f,5.0f",
              "v0=-2.0f,4.0f"}});
}

struct Part {
  const char* name;
  u32 at, width;
};
constexpr Part kParts[] = {{"BYTE_0", 0, 8},  {"BYTE_1", 8, 8},   {"BYTE_2", 16, 8}, {"BYTE_3", 24, 8},
                           {"WORD_0", 0, 16}, {"WORD_1", 16, 16}, {"DWORD", 0, 32}};

TEST(Sdwa, EverySelection) {
  std::vector<Snippet> snippets;
  const auto add = [&](const std::string& code, const std::function<u32(const u32* v)>& result) {
    snippets.push_back(modelled(code, random_waves(), [result](WaveState& wave) {
      for (u32 lane = 0; lane < kLanes; ++lane)
        if (has_lane(wave.exec, lane)) wave.v[lane][0] = result(wave.v[lane]);
    }));
  };
  for (const Part& part : kParts) {
    const auto of = [part](u32 value) { return bit_field(value, part.at, part.width); };
    add(fmt::format("v_xor_b32_sdwa v0, v1, sext(v2) src0_sel:{0} src1_sel:{0}", part.name),
        [=](const u32* v) { return of(v[1]) ^ sign_extend(of(v[2]), part.width); });
    add(fmt::format("v_subrev_u16_sdwa v0, sext(v1), v2 src0_sel:{}", part.name),
        [=](const u32* v) { return u16(v[2] - sign_extend(of(v[1]), part.width)); });

    const std::string move = fmt::format("v_not_b32_sdwa v0, v1 dst_sel:{} dst_unused:UNUSED_", part.name);
    const u32 mask = low_bits(part.width) << part.at;
    add(move + "PAD", [=](const u32* v) { return ~v[1] << part.at & mask; });
    add(move + "SEXT", [=](const u32* v) { return sign_extend(~v[1], part.width) << part.at; });
    add(move + "PRESERVE", [=](const u32* v) { return (~v[1] << part.at & mask) | (v[0] & ~mask); });
  }
  run_translated(snippets, some_targets_between(Gfx::k8, Gfx::k103));
}

TEST(Sdwa, WithOtherModifiers) {
  run_translated_cases(
      {
          {"signs apply to the selected half",
           "v_add_f16_sdwa v0, -v1, |v1| dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_0",
           "v1=-4.0h|1.0h", "v0=0|3.0h"},
          {"scalars can be selected from", "v_add_u32_sdwa v0, s0, -2 src0_sel:BYTE_2 src1_sel:BYTE_0", "s0=0x030000",
           "v0=0x101"},
          {"a comparison writes any pair", "v_cmp_eq_u32_sdwa s[0:1], v1, v2 src0_sel:BYTE_1 src1_sel:WORD_1",
           "v1=lane*256 v2=9|5 s1=0", "s[0:1]=32"},
          {"clamp comes before the selection",
           "v_add_u16_sdwa v0, v1, v1 clamp dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE", "v1=0x9000", "v0=0xbeef|-1"},
          {"so does omod", "v_cvt_f32_f16_sdwa v0, v1 mul:2 src0_sel:WORD_1", "v1=0|1.5h mode=0", "v0=3.0f"},
          {"a carry is of the whole sum",
           "v_add_co_u32_sdwa v0, vcc, sext(v1), v1 dst_sel:BYTE_0 dst_unused:UNUSED_PAD src0_sel:BYTE_0", "v1=0xff",
           "v0=0xfe vcc=-1"},
          {"a select", "v_cndmask_b32_sdwa v0, v1, v1, vcc src0_sel:WORD_0 src1_sel:WORD_1", "v1=1|2 vcc=1",
           "v0=1 v0@0=2"},
      },
      some_targets_between(Gfx::k9, Gfx::k103));
}

}  // namespace
}  // namespace wavetank::test
