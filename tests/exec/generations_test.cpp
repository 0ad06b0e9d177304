// What the core of each generation adds: wave sizes, pairs, register halves and banks, relative moves, hardware
// registers.
#include <gmock/gmock.h>

#include "snippet.h"

namespace wavetank::test {
namespace {

std::vector<std::string> with_lanes(u32 lanes, std::vector<std::string> targets) {
  std::erase_if(targets, [&](const std::string& target) { return lanes_of(target) != lanes; });
  return targets;
}

TEST(Generations, RunTheCommonInstructions) {
  run_cases(
      {
          {"a sum", "v_add_f32 v0, v1, v2", "v1=1.5f v2=2.0f", "v0=3.5f"},
          {"inactive lanes stay", "v_mul_u32_u24 v0, 3, v14", "exec=0x00f0f00100f0f001", "v0=lane*3"},
          {"a selection", "v_cndmask_b32 v0, v1, v2, VCC", "v1=1 v2=2 vcc=0xffffffff00000002 exec=3", "v0@0=1,2"},
          {"a branch", "s_cbranch_scc1 1 ; s_mov_b32 s0, 1 ; s_mov_b32 s1, 2", "scc=1", "s1=2"},
      },
      targets_between());
}

TEST(ThirtyTwoLanes, HaveMasksOfOneRegister) {
  run_cases(
      {
          {"a comparison", "v_cmp_gt_u32 s0, 3, v14", "", "s0=7"},
          {"vcc_hi is an ordinary register", "v_cmp_gt_u32 vcc_lo, 3, v14", "vcc=0x500000000", "vcc=0x500000007"},
          {"and no branch looks at it", "s_cbranch_vccz 1 ; s_mov_b32 s0, 1", "vcc=0x500000000", ""},
          {"a carry", "v_add_co_u32 v0, s0, -2, v14 ; v_mov_b32 v0, 0", "", "v0=0 s0=0xfffffffc"},
          {"a comparison of lane numbers that lowering works out",
           "v_mbcnt_lo_u32_b32 v0, -1, 0 ; v_cmp_eq_u32 s0, 4, v0", "", "v0=lane s0=16"},
          {"a comparison of ramps", "v_mov_b32 v0, s2 ; v_cmp_lt_u32 s0, 4, v0 ; ds_read_b32 v0, v0", "s2=8 lds2=9",
           "v0=9 s0=-1"},
          {"v_cmpx leaves VCC alone", "v_cmpx_gt_u32 2, v14", "vcc=5", "exec=3"},
          {"the high half of EXEC turns on no lanes",
           "s_mov_b64 exec, -1 ; v_lshlrev_b32 v0, 2, v14 ; ds_write_b32 v0, v1 offset:896", "v1=0 lds0=1",
           "v0=lane*4"},
          {"even if a comparison writes it", "v_cmp_eq_u32 exec_hi, v14, v14 ; ds_append v0", "", "v0=0 lds0=32"},
          {"an else",
           "s_and_saveexec_b32 s0, s1 ; v_mov_b32 v0, 1 ; s_xor_b32 s0, exec_lo, s0 ; "
           "s_andn2_saveexec_b32 s0, s0 ; v_mov_b32 v0, 2 ; s_or_b32 exec_lo, exec_lo, s0",
           "s1=6 exec=15", "v0@0=2,1,1,2 s0=6 scc=1"},
      },
      with_lanes(32, targets_between()));
}

TEST(Pairs, ReadBeforeEitherHalfWrites) {
  run_cases(
      {
          {"two operations", "v_dual_mul_f32 v0, v1, v2 :: v_dual_lshlrev_b32 v3, 4, v5", "v1=2.0f v2=3.0f v5=1",
           "v0=6.0f v3=16"},
          {"the second reads what the first writes", "v_dual_mov_b32 v0, 7 :: v_dual_add_nc_u32 v1, 1, v0", "v0=1",
           "v0=7 v1=2"},
          {"the first reads what the second writes", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, 7", "v1=3",
           "v0=3 v1=7"},
          {"both", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", "v0=1 v1=2 exec=0xf0f", "v0=2 v1=1"},
          {"both, with accumulators", "v_dual_fmac_f32 v0, v1, v2 :: v_dual_fmac_f32 v1, v0, v3",
           "v0=1.0f v1=2.0f v2=10.0f v3=100.0f", "v0=21.0f v1=102.0f"},
          {"one literal for both", "v_dual_add_f32 v0, 100.0, v2 :: v_dual_mul_f32 v1, 100.0, v3", "v2=1.0f v3=2.0f",
           "v0=101.0f v1=200.0f"},
          {"VCC chooses", "v_dual_cndmask_b32 v0, v2, v3 :: v_dual_mov_b32 v1, 1", "v2=5 v3=6 vcc=2 exec=3",
           "v0@0=5,6 v1=1"},
      },
      with_lanes(32, targets_between(Gfx::k11)));
  run_cases({{"both, in 64 bits", "v_dual_add_f64 v[0:1], v[2:3], v[4:5] :: v_dual_mov_b32 v2, v1",
              "v[0:1]=8.0 v[2:3]=1.0 v[4:5]=2.0", "v[0:1]=3.0 v2=0x40200000"}},
            "gfx1250");
}

TEST(Halves, OfARegisterAreRegistersToo) {
  run_cases(
      {
          {"low from high", "v_add_f16 v0.l, v1.h, v1.l", "v0=1|2 v1=1.0h|2.0h", "v0=3.0h|2"},
          {"high from low", "v_mul_f16 v0.h, v1.l, v0.l", "v0=3.0h|2 v1=2.0h|9", "v0=3.0h|6.0h"},
          {"the long form", "v_add_nc_u16 v0.h, v1.h, v2.h", "v0=1|2 v1=3|4 v2=5|6", "v0=1|10"},
          {"an accumulator is the result's half", "v_fmac_f16 v0.h, v1.l, v1.h", "v0=7|1.0h v1=2.0h|3.0h", "v0=7|7.0h"},
          {"to 32 bits", "v_cvt_f32_f16 v0, v1.h", "v1=1.0h|2.0h", "v0=2.0f"},
          {"a swap", "v_swap_b16 v0.h, v1.l", "v0=1|2 v1=3|4 exec=5", "v0=1|3 v1=2|4"},
          {"a swap within one register", "v_swap_b16 v0.l, v0.h", "v0=1|2", "v0=2|1"},
      },
      targets_between(Gfx::k11));
}

TEST(RelativeMoves, AddM0ToRegisterNumbers) {
  run_cases(
      {
          {"to the source", "v_movrels_b32 v0, v1", "m0=2 v3=7 exec=6", "v0=7"},
          {"to the result", "v_movreld_b32 v1, 9", "m0=3 exec=6", "v4=9"},
          {"to both", "v_movrelsd_b32 v0, v4", "m0=1 v5=8", "v1=8"},
          {"a source past the registers is v0", "v_movrels_b32 v1, v2", "m0=5000 v0=3", "v1=3"},
          {"a result past them is dropped", "v_movreld_b32 v1, 1", "m0=0x1000000", ""},
      },
      targets_with("v_movrels_b32"));
  run_cases(
      {
          {"each has its own field", "v_movrelsd_2_b32 v0, v1", "m0=2|5 v3=4", "v5=4"},
          {"in a swap", "v_swaprel_b32 v0, v1", "m0=2|5 v3=4 v5=6 exec=9", "v3=6 v5=4"},
          {"among scalars", "s_movrelsd_2_b32 s0, s1", "m0=2|5 s3=4", "s5=4"},
      },
      targets_with("v_movrelsd_2_b32"));
}

TEST(SubvectorLoops, RunEachHalfOnce) {
  constexpr const char* kLoop =
      "s_subvector_loop_begin s16, 2f ; 1: v_add_nc_u32 v0, 1, v0 ; s_add_u32 s0, s0, 1 ; s_subvector_loop_end s16, 1b "
      "; 2:";
  run_cases(
      {
          {"both halves", kLoop, "v0=0 s0=0 exec=0x500000003", "v0=1 s0=2"},
          {"the low one", kLoop, "v0=0 s0=0 exec=3", "v0=1 s0=1"},
          {"the high one", kLoop, "v0=0 s0=0 exec=0x500000000", "v0=1 s0=1"},
          {"neither", kLoop, "s0=0 exec=0", ""},
      },
      with_lanes(64, targets_with("s_subvector_loop_begin")));
}

TEST(Modes, HaveInstructionsOfTheirOwn) {
  run_cases(
      {
          {"f32 rounds up", "s_round_mode 1 ; v_add_f32 v0, 1.0, v1", "v1=0x00800000", "v0=0x3f800001 mode=0x3f1"},
          {"f32 flushes", "s_denorm_mode 12 ; v_add_f32 v0, v1, v1", "v1=1", "v0=0 mode=0x3c0"},
      },
      targets_between(Gfx::k10));
}

TEST(HardwareRegisters, OfLaterGenerations) {
  run_cases({{"the SIMD and the wave's place on it", "s_getreg_b32 s0, hwreg(23, 0, 10)", "", "s0=0"},
             {"a compute queue", "s_getreg_b32 s0, hwreg(24, 8, 2)", "", "s0=1"},
             {"EXECZ", "s_getreg_b32 s0, hwreg(2, 9, 1)", "exec=0", "s0=1"}},
            targets_between(Gfx::k10));
  run_cases({{"the first die", "s_getreg_b32 s0, hwreg(HW_REG_XCC_ID)", "scc=1", "s0=0"}},
            targets_between(Gfx::k942, Gfx::k950));
  run_cases(
      {{"SCC has moved", "s_getreg_b32 s0, hwreg(2, 0, 1) ; s_getreg_b32 s1, hwreg(4, 9, 1)", "scc=1", "s0=0 s1=1"},
       {"MODE has no IEEE or clamp bit", "s_getreg_b32 s0, hwreg(1)", "", "s0=0xf0"}},
      targets_between(Gfx::k12));
  run_cases({{"the only wave", "s_get_waveid_in_workgroup s0", "", "s0=0"}}, targets_with("s_get_waveid_in_workgroup"));
  run_cases(
      {{"the registers are not needed again", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) ; s_mov_b32 s0, 1", "", "s0=1"},
       {"a doorbell has ten bits", "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL) ; s_andn2_b32 s0, s0, 0x3ff",
        "", "s0=0"}},
      targets_between(Gfx::k11));
}

TEST(Clocks, OfLaterGenerationsAdvance) {
  // The loop ends only when the clock has moved.
  run_cases({{"real time",
              "s_sendmsg_rtn_b64 s[16:17], sendmsg(MSG_RTN_GET_REALTIME) ; 1: s_sleep 1 ; "
              "s_sendmsg_rtn_b32 s18, sendmsg(MSG_RTN_GET_REALTIME) ; s_cmp_eq_u32 s16, s18 ; s_cbranch_scc1 1b",
              "scc=1", "scc=0"}},
            targets_between(Gfx::k11));
  run_cases(
      {{"cycles",
        "s_getreg_b32 s16, hwreg(29) ; 1: s_getreg_b32 s18, hwreg(29) ; s_cmp_eq_u32 s16, s18 ; s_cbranch_scc1 1b",
        "scc=1", "scc=0"}},
      targets_between(Gfx::k103, Gfx::k12));
  run_cases(
      {{"cycles",
        "s_get_shader_cycles_u64 s[16:17] ; 1: s_monitor_sleep 1 ; s_sleep_var 1 ; s_get_shader_cycles_u64 s[18:19] ; "
        "s_cmp_eq_u64 s[16:17], s[18:19] ; s_cbranch_scc1 1b",
        "scc=1", "scc=0"}},
      "gfx1250");
}

TEST(Gfx1250, HasWideLiteralsAndRelativeJumps) {
  run_cases(
      {
          {"a scalar literal", "s_mov_b64 s[0:1], 0x123456789a", "", "s[0:1]=0x123456789a"},
          {"an f64 literal", "v_add_f64 v[0:1], 0x3fb999999999999a, v[2:3]", "v[2:3]=0.0", "v[0:1]=0.1"},
          {"forwards", "s_add_pc_i64 4 ; s_mov_b32 s0, 1 ; s_mov_b32 s1, 2", "", "s1=2"},
          {"backwards", "s_branch 2 ; s_mov_b32 s0, 1 ; s_branch 1 ; s_add_pc_i64 s[2:3]", "s[2:3]=-12", "s0=1"},
      },
      "gfx1250");
}

}  // namespace
}  // namespace wavetank::test
