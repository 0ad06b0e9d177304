// Two waves of 32 lanes may run as one. Each must end as it does when it runs by itself, in a workgroup of its own.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "snippet.h"

namespace wavetank::test {
namespace {

constexpr u32 kItems = 128, kRecordedVectors = 6, kRecordedScalars = 8;

// v1 to v3 are loaded, and v1 to v6, s4 to s11, VCC and EXEC recorded. Work-items are numbered across workgroups.
std::string recorded(const std::string& code, u32 workgroup_size, Gfx gfx) {
  std::string text = fmt::format(R"(
    v_mad_u32_u24 v0, {}, {}, v0
    v_lshlrev_b32 v20, 6, v0
    global_load_dwordx3 v[1:3], v20, s[0:1]
    .irp i, 4, 5, 6
      v_mov_b32 v\i, 0
    .endr
    .irp i, 4, 5, 6, 7, 8, 9, 10, 11
      s_mov_b32 s\i, \i
    .endr
    s_mov_b32 vcc_lo, 0
    {}
    s_mov_b32 s20, exec_lo
    s_mov_b32 exec_lo, -1
    v_mov_b32 v15, vcc_lo
    v_mov_b32 v16, s20)",
                                 gfx >= Gfx::k12 ? "ttmp9" : "s2", workgroup_size, code);
  for (u32 i = 0; i < kRecordedScalars; ++i)
    text += fmt::format("\nv_mov_b32 v{}, s{}", 1 + kRecordedVectors + i, 4 + i);
  for (u32 i = 0; i < 16; ++i) text += fmt::format("\nglobal_store_dword v20, v{}, s[0:1] offset:{}", 1 + i, 4 * i);
  for (size_t at = 0; (at = text.find(" ; ", at)) != std::string::npos;) text.replace(at, 3, "\n");
  return text;
}

// Waves that run by themselves are checked against models in the other tests.
void expect_as_alone(const std::vector<std::string>& programs, const std::string& target) {
  Gpu gpu(1, target);
  std::vector<KernelText> kernels;
  for (const std::string& code : programs)
    for (const u32 size : {32u, kItems}) kernels.push_back({recorded(code, size, processor_of(target).gfx)});
  const std::vector<u64> descriptors = gpu.load(kernels);
  const std::span<u32> data = gpu.allocate<u32>(kItems * 16);

  for (size_t i = 0; i < programs.size(); ++i) {
    // The twins' inputs are alike in the first round, and differ more and more often in the others.
    for (const u32 odds : {1000, 64, 1}) {
      std::vector<u32> inputs(data.size());
      for (u32 at = 0; at < inputs.size(); ++at)
        inputs[at] = at < 32 * 16 || random_bits() % odds == 0 ? random_bits() % 8 : inputs[at % (32 * 16)];
      std::array<std::vector<u32>, 2> results;
      for (const u32 together : {0, 1}) {
        std::ranges::copy(inputs, data.begin());
        Launch launch = gpu.prepare(descriptors[2 * i + together], address_of(data));
        launch.grid[0] = kItems;
        launch.workgroup[0] = together ? kItems : 32;
        gpu.finish(launch);
        results.at(together).assign(data.begin(), data.end());
      }
      const size_t at = std::ranges::mismatch(results[0], results[1]).in1 - results[0].begin();
      ASSERT_EQ(at, data.size()) << target << ": " << programs[i] << ": word " << at % 16 << " of work-item "
                                 << at / 16;
    }
  }
}

TEST(Twins, EndAsEachWouldAlone) {
  const std::vector<std::string> programs = {
      "v_cmp_lt_u32 s4, v1, v2 ; v_cndmask_b32 v4, v1, v3, s4",
      "v_cmp_lt_u32 s4, v1, v2 ; s_and_b32 s5, s4, 0x00ff00f0 ; s_xor_b32 s6, s5, 7 ; v_cndmask_b32 v4, 1, 2, s6",
      "v_cmp_lt_u32 s4, v1, v2 ; s_bcnt1_i32_b32 s5, s4",
      "v_cmp_eq_u32 s4, 9, v1 ; s_and_b32 s4, s4, exec_lo ; s_cselect_b32 s5, 1, 2",
      "v_cmp_eq_u32 s4, 40, v0 ; s_and_b32 s4, s4, exec_lo ; s_cselect_b32 s5, 1, 2",
      "v_cmp_gt_u32 vcc_lo, 32, v0 ; s_cbranch_vccz 1f ; s_add_u32 s4, s4, 1 ; 1:",
      "v_cmpx_gt_u32 40, v0 ; s_cbranch_execz 1f ; s_add_u32 s4, s4, 1 ; v_mov_b32 v4, 1 ; 1:",
      "1: v_cmpx_ne_u32 0, v1 ; v_add_nc_u32 v1, -1, v1 ; s_add_u32 s4, s4, 1 ; s_cbranch_execnz 1b",
      "v_cmpx_gt_u32 20, v0 ; s_cbranch_execz 1f ; s_mov_b32 s12, 3 ; v_mov_b32 v4, s12 ; 1: s_cmp_eq_u32 0, 0",
      "v_cmpx_gt_u32 20, v0 ; s_cbranch_execz 1f ; v_cmp_eq_u32 s4, 0, v1 ; 1: s_cmp_eq_u32 0, 0",
      "s_cmp_eq_u32 0, 0 ; v_cmpx_gt_u32 20, v0 ; s_cbranch_execz 1f ; s_and_b32 s12, 0, 0 ; 1: s_cselect_b32 s4, 1, 2",
      "v_cmpx_gt_u32 20, v0 ; s_cbranch_execz 1f ; v_writelane_b32 v4, 7, 1 ; 1:",
      "v_add_co_u32 v4, vcc_lo, -4, v1 ; v_add_co_ci_u32 v5, s4, -1, v2, vcc_lo",
      "v_mbcnt_lo_u32_b32 v4, -1, 0 ; v_mbcnt_hi_u32_b32 v5, -1, v4",
      "v_cmpx_lt_u32 2, v1 ; v_mbcnt_lo_u32_b32 v4, exec_lo, 0",
      "v_cmpx_lt_u32 5, v1 ; v_readfirstlane_b32 s4, v2 ; v_readlane_b32 s5, v0, 37",
      ("v_cmp_lt_u32 s4, v1, v2 ; v_writelane_b32 v4, s4, 3 ; v_writelane_b32 v4, 5, 4 ; s_mov_b32 s4, 0 ; "
       "v_readlane_b32 s5, v4, 3"),
      "v_readfirstlane_b32 s4, v1 ; s_and_b32 m0, s4, 3 ; v_movrels_b32 v4, v0",
      "v_lshlrev_b32 v4, 4, v1 ; v_mul_u32_u24 v5, 28, v0 ; ds_bpermute_b32 v6, v5, v4 ; ds_permute_b32 v5, v5, v0",
      ("v_mov_b32_dpp v4, v0 row_shr:1 row_mask:2 ; v_mov_b32_dpp v5, v0 row_xmask:3 row_mask:12 ; v_permlanex16_b32 "
       "v6, v0, s4, s5"),
      "s_mov_b32 vcc_hi, 3 ; v_cmp_lt_u32 vcc_lo, v1, v2 ; s_mov_b32 s4, vcc_hi",
      ("v_cmp_lt_u32 s4, v1, v2 ; s_call_b64 s[12:13], 1f ; s_branch 2f ; 1: v_cndmask_b32 v4, 1, 2, s4 ; s_setpc_b64 "
       "s[12:13] ; 2:"),
      ("v_lshl_add_u32 v4, v0, 2, 8 ; v_cmp_gt_u32 vcc_lo, 32, v0 ; s_cbranch_vccz 1f ; s_nop 0 ; 1: v_add_nc_u32 v5, "
       "4, v4 ; ds_read_b32 v6, v5"),
  };
  for (const char* target : {"gfx1030", "gfx1200"}) expect_as_alone(programs, target);
}

std::string random_instruction() {
  const auto pick = [](std::initializer_list<const char*> choices) {
    return choices.begin()[random_bits() % choices.size()];
  };
  const auto vector = [] { return fmt::format("v{}", 1 + random_bits() % kRecordedVectors); };
  const auto scalar = [] { return random_bits() % 6 == 0 ? "vcc_lo" : fmt::format("s{}", 4 + random_bits() % 5); };
  const auto mask = [&] { return random_bits() % 3 == 0 ? pick({"exec_lo", "-1", "0", "5"}) : scalar(); };
  switch (random_bits() % 12) {
    case 0:
    case 1:
      return fmt::format("v_cmp_{}_u32 {}, {}, {}", pick({"lt", "ne"}), scalar(), vector(), vector());
    case 2:
    case 3:
      return fmt::format("s_{}_b32 {}, {}, {}", pick({"and", "or", "xor", "andn2", "orn2", "cselect"}), scalar(),
                         mask(), mask());
    case 4:
      return fmt::format("s_{}_b32 {}, {}", pick({"mov", "not", "and_saveexec", "or_saveexec", "andn2_saveexec"}),
                         scalar(), mask());
    case 5:
      return fmt::format("s_{}_b32 exec_lo, exec_lo, {}", pick({"or", "or", "xor"}), scalar());
    case 6:
      return fmt::format("v_cndmask_b32 {}, {}, {}, {}", vector(), vector(), vector(), scalar());
    case 7:
      return fmt::format("v_add_co_u32 {}, {}, {}, {}", vector(), scalar(), vector(), pick({"-3", "s9", "v2", "s4"}));
    case 8:
      return fmt::format("s_add_u32 {}, s9, {}", scalar(), pick({"1", "s10", "s10", "s5"}));
    case 9:
      return fmt::format("s_cbranch_{} 1f", pick({"execz", "vccz", "vccnz", "scc1"}));
    case 10:
      return fmt::format("v_dual_mov_b32 v4, {} :: v_dual_cndmask_b32 v5, v4, v1", pick({"v5", "s9", "s6"}));
    default:
      return "1:";
  }
}

TEST(Twins, EndAsEachWouldAloneAfterRandomWorkOnMasks) {
  std::vector<std::string> programs(150, "s_cmp_eq_u32 s4, 4 ; s_mov_b32 s16, 2 ; 2: ");
  for (std::string& program : programs) {
    for (int i = 0; i < 14; ++i) program += random_instruction() + " ; ";
    program += "1: s_sub_u32 s16, s16, 1 ; s_cmp_lg_u32 s16, 0 ; s_cbranch_scc1 2b";
  }
  expect_as_alone(programs, "gfx1100");
}

TEST(Twins, PartSoThatOneCanWaitForTheOther) {
  Gpu gpu(1, "gfx1100");
  const std::span<u32> out = gpu.allocate<u32>(128);
  // The first wave spins until the second has written. Meanwhile the other twins wait at the barrier.
  Launch launch = gpu.prepare({R"(
    v_mov_b32 v1, 0
    ds_store_b32 v1, v1
    s_barrier
    v_cmp_gt_u32 vcc_lo, 32, v0
    s_cbranch_vccz 2f
    1: ds_load_b32 v2, v1
    v_cmp_eq_u32 vcc_lo, 0, v2
    s_cbranch_vccnz 1b
    2: v_cmp_eq_u32 vcc_lo, 32, v0
    s_and_saveexec_b32 s4, vcc_lo
    ds_store_b32 v1, v0
    s_mov_b32 exec_lo, s4
    s_barrier
    ds_load_b32 v2, v1
    v_lshlrev_b32 v0, 2, v0
    global_store_b32 v0, v2, s[0:1])"},
                              address_of(out));
  launch.grid[0] = launch.workgroup[0] = 128;
  launch.lds_bytes = 4;
  gpu.finish(launch);
  EXPECT_THAT(out, testing::Each(32));
}

// Unread moves are dropped from a block that has a division. Until they part, twins read only the copy in s8's pair.
TEST(Twins, KeepAConstantMaskThatIsReadAfterTheyPart) {
  Gpu gpu(1, "gfx1100");
  const std::span<f32> out = gpu.allocate<f32>(64);
  Launch launch = gpu.prepare({R"(
    s_movk_i32 s8, 0
    s_mov_b32 s8, -1
    v_cvt_f32_u32 v1, v0
    v_div_scale_f32 v2, null, 2.0, 2.0, v1
    v_rcp_f32 v3, v2
    v_fma_f32 v4, -v2, v3, 1.0
    v_fmac_f32 v3, v4, v3
    v_div_scale_f32 v4, vcc_lo, v1, 2.0, v1
    v_mul_f32 v5, v4, v3
    v_fma_f32 v6, -v2, v5, v4
    v_fmac_f32 v5, v6, v3
    v_fma_f32 v2, -v2, v5, v4
    v_div_fmas_f32 v2, v2, v3, v5
    v_div_fixup_f32 v2, v2, 2.0, v1
    v_cmp_gt_u32 vcc_lo, 32, v0
    s_cbranch_vccz 1f
    s_nop 0
    1: v_cndmask_b32 v2, -1.0, v2, s8
    v_lshlrev_b32 v0, 2, v0
    global_store_b32 v0, v2, s[0:1])",
                               "float_denorm_mode_32=3"},
                              address_of(out));
  launch.grid[0] = launch.workgroup[0] = 64;
  gpu.finish(launch);
  for (u32 i = 0; i < out.size(); ++i) EXPECT_EQ(out[i], f32(i) / 2) << i;
}

TEST(Twins, AreToldApartInFaultsAndByTheirNumbers) {
  Gpu gpu(1, "gfx1200");
  const std::span<u32> out = gpu.allocate<u32>(128);
  const auto run = [&](const char* code) {
    Launch launch = gpu.prepare({code}, address_of(out));
    launch.grid[0] = launch.workgroup[0] = 128;
    return gpu.run(launch);
  };
  const std::optional<Fault> fault = run("v_cmpx_lt_u32 100, v0\nv_mov_b32 v1, 4096\nglobal_store_b32 v1, v0, s[0:1]");
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->where.workitem[0], 101);
  EXPECT_EQ(fault->where.wave, 3);
  EXPECT_EQ(fault->where.exec, ~0u << 5);

  ASSERT_FALSE(
      run("s_bfe_u32 s4, ttmp8, 0x50019\nv_mov_b32 v1, s4\nv_lshlrev_b32 v0, 2, v0\nglobal_store_b32 v0, v1, s[0:1]"));
  for (u32 i = 0; i < out.size(); ++i) EXPECT_EQ(out[i], i / 32);
}

TEST(Twins, EachHaveTheirOwnSccWhereverItIsAnOperand) {
  Gpu gpu(1, "gfx1100");
  // Each gives lane 0 a seven if SCC is clear, and otherwise zero.
  for (const char* read : {"v_cndmask_b32 v1, 7, 0, src_scc", "buffer_load_u8 v1, off, s[8:11], src_scc offset:256"}) {
    const std::span<u32> out = gpu.allocate<u32>(65);
    out[64] = 7;
    Launch launch = gpu.prepare({fmt::format(R"(
      s_mov_b64 s[8:9], s[0:1]
      s_mov_b32 s10, 260
      s_mov_b32 s11, 0x30016fac
      v_cmp_eq_u32 s4, 40, v0
      s_and_b32 s4, s4, exec_lo
      {}
      v_lshlrev_b32 v0, 2, v0
      global_store_b32 v0, v1, s[0:1])",
                                             read)},
                                address_of(out));
    launch.grid[0] = launch.workgroup[0] = 64;
    gpu.finish(launch);
    EXPECT_EQ(out[0], 7) << read;
    EXPECT_EQ(out[32], 0) << read;
  }
}

}  // namespace
}  // namespace wavetank::test
