#include <gtest/gtest.h>

#include "integer_models.h"

namespace wavetank::test {
namespace {

TEST(VectorIntegers, MatchTheirModels) { check_vector_models(integer_models()); }

TEST(VectorIntegers, MatchThemOnRamps) {
  std::vector<Model> models;
  for (const Model& model : integer_models())
    if (has_ramp_form(model)) models.push_back(model);
  for (const Model& model : comparison_models("v_cmp"))
    if (!model.function.sources[0].is_float && model.function.sources[0].bytes > 2 &&
        model.instruction.starts_with("v_cmp_l"))
      models.push_back(model);
  check_models_on_ramps(models);
}

TEST(VectorComparisons, MatchTheirModels) {
  std::vector<Model> models = comparison_models("v_cmp");
  for (const Model& model : comparison_models("v_cmpx")) models.push_back(model);
  check_vector_models(models, WaveState().mode, 8);
}

TEST(VectorIntegers, OperationsWithOperandsOfTheirOwnKind) {
  run_translated_cases({
      {"all ones count the lanes below", "v_mbcnt_lo_u32_b32 v0, -1, 0 ; v_mbcnt_hi_u32_b32 v0, -1, v0", "", "v0=lane"},
      {"the low half counts for all high lanes", "v_mbcnt_lo_u32_b32 v0, s0, 10", "s0=0x80000005",
       "v0=13 v0@0=10,11,11 "
       "v0@3=12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12,12"},
      {"the high half counts for no low lane", "v_mbcnt_hi_u32_b32 v0, s0, 0", "s0=0xe0000000", "v0=0 v0@62=1,2"},
      {"a swap leaves inactive lanes", "v_swap_b32 v0, v1", "v0=1 v1=lane exec=0xf0f0", "v0=lane v1=1"},
      {"four masked sums slide along the bytes", "v_mqsad_u32_u8 v[8:11], v[0:1], v2, v[4:7]",
       "v[0:1]=0x0807060504030201 v2=0x01000101 v4=10,20,30,40", "v8=14,27,40,53"},
      {"and they saturate", "v_mqsad_u32_u8 v[8:11], v[0:1], v2, v[4:7] clamp", "v[0:1]=0 v2=2 v4=-1,-2,-3,0",
       "v8=-1,-1,-1,2"},
      {"4-bit elements are looked up", "v_perm_pk16_b4_u4 v[0:1], v2, s0, v[4:5]",
       "s0=0x89abcdef v2=0x01234567 v[4:5]=0x0123456789abcd0f", "v[0:1]=0xfedcba98765432f0"},
      {"6-bit ones cross dwords", "v_perm_pk16_b6_u4 v[0:2], v2, v[0:1], v[4:5]",
       "v[0:1]=0xc0000001 v2=0xa8000000 v[4:5]=0xf000050000000f51 exec=6", "v0=0x4106a0c0,0x30410410,0xa8104104"},
      {"8-bit ones fill four", "v_perm_pk16_b8_u4 v[0:3], v[6:7], v[8:9], v[4:5]",
       "v[8:9]=0x1716151413121110 v[6:7]=0x2f2e2d2c2b2a2928 v[4:5]=0x0123456789abcdef",
       "v0=0x2c2d2e2f,0x28292a2b,0x14151617,0x10111213"},
      {"these do nothing", "v_nop ; ds_nop", "", ""},
      {"no exception is ever pending", "v_clrexcp", "", ""},
  });
}

}  // namespace
}  // namespace wavetank::test
