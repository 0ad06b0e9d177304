// Compiled code keeps scratch at fixed offsets to itself, unless something else can reach it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "exec/gpu.h"
#include "exec/prepared_kernel.h"
#include "jit/translator.h"

namespace wavetank::test {
namespace {

// A kernel with scratch. Its code finds 100 plus the work-item's number in v1 and in the first dword of scratch, and
// zero in s10. It leaves its result in v[2:3]. Unless scratch is architected, its resource is in s[0:3] and its address
// in s[6:7].
class ScratchKernel {
 public:
  explicit ScratchKernel(const std::string& code, const std::string& target = "gfx90a", u32 waves = 1)
      : gpu_(1, target, EngineKind::kJit), results_(gpu_.allocate<u64>(waves * gpu_.lanes)) {
    constexpr std::string_view kCode = R"(
      {}
      s_mov_b32 s10, 0
      s_mov_b32 s11, 100
      v_mad_u32_u24 v1, v0, 1, s11
      v_mov_b32 v3, 0
      scratch_store_dword off, v1, s10
      {}
      v_lshlrev_b32 v0, 3, v0
      global_store_dwordx2 v0, v[2:3], s[4:5])";
    const bool is_architected = processor_of(target).has_architected_flat_scratch();
    const char* const start = is_architected ? "s_mov_b64 s[4:5], s[0:1]"
                                             : "s_add_u32 flat_scratch_lo, s6, s9\ns_addc_u32 flat_scratch_hi, s7, 0\n"
                                               "s_add_u32 s0, s0, s9\ns_addc_u32 s1, s1, 0";
    const char* const settings = is_architected ? "enable_private_segment=1"
                                                : "user_sgpr_private_segment_buffer=1 user_sgpr_flat_scratch_init=1 "
                                                  "system_sgpr_private_segment_wavefront_offset=1";
    launch_ = gpu_.prepare({fmt::format(kCode, start, code), settings}, address_of(results_));
    launch_.grid[0] = launch_.workgroup[0] = results_.size();
    launch_.scratch_bytes = 2048;
    launch_.lds_bytes = 16;
  }

  std::span<u64> run() {
    gpu_.finish(launch_);
    return results_;
  }

  struct Treatment {
    bool is_in_rows, is_addressed;

    bool operator==(const Treatment&) const = default;
  };

  Treatment treatment() const {
    Kernel& kernel = *launch_.kernel;
    const jit::KernelSteps steps(kernel, kernel.program.sites_from(kernel.entry));
    for (jit::Lessons lessons;;) {
      jit::Translator translator(kernel, steps, IdLayout::of(launch_.workgroup, gpu_.lanes), lessons);
      if (translator.run()) return {lessons.scratch_in_rows, translator.graph.scratch_is_addressed};
    }
  }

 private:
  Gpu gpu_;
  std::span<u64> results_;
  Launch launch_;
};

// Until the loop is closed, its first store seems to be at a fixed offset.
TEST(Scratch, ThatALoopFilledOutlastsACall) {
  const std::string code = R"(
    1: v_add_u32 v2, s10, v0
    scratch_store_dword off, v2, s10 offset:4
    s_add_u32 s10, s10, 4
    s_cmp_eq_u32 s10, 8
    s_cbranch_scc0 1b
    s_call_b64 s[8:9], 2f
    s_branch 3f
    2: s_setpc_b64 s[8:9]
    3: scratch_load_dwordx2 v[2:3], off, off offset:4)";
  ScratchKernel kernel(code, "gfx942");
  for (u64 lane = 0; const u64 pair : kernel.run()) EXPECT_EQ(pair, 0x4'0000'0000 + lane++ * 0x1'0000'0001);
}

TEST(Scratch, HoldsAValueForEachLaneAtOneFlatAddress) {
  ScratchKernel kernel(R"(
    s_mov_b64 s[8:9], src_private_base
    v_mov_b32 v4, 8
    v_mov_b32 v5, s9
    flat_store_dword v[4:5], v0
    scratch_load_short_d16 v3, off, s10 offset:8
    flat_load_dword v2, v[4:5])");
  for (u64 lane = 0; const u64 value : kernel.run()) EXPECT_EQ(value, lane++ * 0x1'0000'0001);
}

TEST(Scratch, IsNotTakenToBeAddressedByWhatCompilersDo) {
  const struct {
    const char *why, *code;
    bool is_in_rows;
  } cases[] = {
      {"a spill", "buffer_load_dword v2, off, s[0:3], 0\nglobal_atomic_add v3, v2, s[4:5]", true},
      {"a call", "s_swappc_b64 s[30:31], s[20:21]", true},
      {"a private array", "buffer_load_dword v2, v0, s[0:3], 0 offen", false},
  };
  for (const auto& c : cases)
    EXPECT_EQ(ScratchKernel(c.code).treatment(), (ScratchKernel::Treatment{c.is_in_rows, false})) << c.why;
}

// A dword of scratch lies beside the same dword of the other lanes.
constexpr std::string_view kOppositeLane = "v_xor_b32 v4, 63, v0\nv_lshlrev_b32 v4, 2, v4\n";

std::vector<u64> opposite_values() {
  std::vector<u64> values(64);
  std::iota(values.rbegin(), values.rend(), 100);
  return values;
}

TEST(Scratch, MayBeReadByAGlobalAddressThatCameAnyWay) {
  const struct {
    const char *why, *code, *target = "gfx90a";
  } cases[] = {
      {"as it is", "s_mov_b64 s[12:13], s[6:7]"},
      {"from the resource", "s_mov_b32 s12, s0\ns_and_b32 s13, s1, 0xffff"},
      {"from FLAT_SCRATCH", "s_andn2_b64 s[12:13], flat_scratch, 3", "gfx942"},
      {"from a hardware register", "s_getreg_b32 s12, hwreg(20)\ns_getreg_b32 s13, hwreg(21)", "gfx1100 wave64"},
      {"round a loop", R"(
        s_mov_b64 s[14:15], 0
        1: s_mov_b64 s[12:13], s[14:15]
        s_mov_b64 s[14:15], s[6:7]
        s_add_u32 s10, s10, 1
        s_cmp_eq_u32 s10, 2
        s_cbranch_scc0 1b)"},
      {"through the interpreter", R"(
        v_mov_b32 v6, s6
        v_mov_b32 v7, s7
        ds_permute_b32 v6, v3, v6
        ds_permute_b32 v7, v3, v7
        v_readlane_b32 s12, v6, 0
        v_readlane_b32 s13, v7, 0)"},
      {"through memory", R"(
        v_mov_b32 v6, s6
        v_mov_b32 v7, s7
        global_store_dwordx2 v3, v[6:7], s[4:5]
        s_load_dwordx2 s[12:13], s[4:5], 0 glc)"},
      {"through scratch that is too far up for rows", R"(
        v_mov_b32 v6, s6
        v_mov_b32 v7, s7
        scratch_store_dwordx2 off, v[6:7], s10 offset:2000
        scratch_load_dwordx2 v[8:9], off, s10 offset:2000
        v_readfirstlane_b32 s12, v8
        v_readfirstlane_b32 s13, v9)"},
      {"by branching on each bit", R"(
        s_mov_b64 s[12:13], 0
        1: s_bitcmp1_b64 s[6:7], s10
        s_cbranch_scc0 2f
        s_bitset1_b64 s[12:13], s10
        2: s_add_u32 s10, s10, 1
        s_cmp_eq_u32 s10, 64
        s_cbranch_scc0 1b)"},
  };
  for (const auto& c : cases) {
    ScratchKernel kernel(fmt::format("{}\n{}global_load_dword v2, v4, s[12:13]", c.code, kOppositeLane), c.target);
    EXPECT_THAT(kernel.run(), testing::ElementsAreArray(opposite_values())) << c.why;
  }
}

TEST(Scratch, MayBeReachedByAnyKindOfGlobalAccess) {
  const struct {
    const char *why, *code;
  } cases[] = {
      {"an atomic", "global_atomic_add v2, v4, v0, s[6:7] glc"},
      {"an atomic that names FLAT_SCRATCH", "global_atomic_add v2, v4, v0, flat_scratch glc"},
      {"a store", "global_store_dword v4, v1, s[6:7]\nscratch_load_dword v2, off, s10"},
      {"another buffer", R"(
        s_mov_b64 s[12:13], s[6:7]
        s_mov_b32 s14, 256
        s_mov_b32 s15, 0x27fac
        buffer_load_dword v2, v4, s[12:15], 0 offen)"},
  };
  for (const auto& c : cases) {
    ScratchKernel kernel(fmt::format("{}{}", kOppositeLane, c.code));
    EXPECT_THAT(kernel.run(), testing::ElementsAreArray(opposite_values())) << c.why;
  }
}

// Each lane reads the dword that the lane before it then overwrites. The first round opens the direct way.
TEST(Scratch, IsReadByItsGlobalAddressBeforeALaterStore) {
  ScratchKernel kernel(R"(
    v_lshlrev_b32 v4, 2, v0
    s_mov_b32 s11, 0
    1: scratch_store_dword off, v1, s10 offset:4
    global_load_dword v2, v4, s[6:7] offset:252
    scratch_store_dword off, v3, s10 offset:4
    s_add_u32 s11, s11, 1
    s_cmp_eq_u32 s11, 2
    s_cbranch_scc0 1b)");
  for (u64 lane = 0; const u64 value : kernel.run()) EXPECT_EQ(value, 100 + (lane++ + 63) % 64);
}

TEST(Scratch, MayBeReadByAnotherWaveOfTheWorkgroup) {
  const std::string code = R"(
    v_lshrrev_b32 v5, 6, v0
    v_lshlrev_b32 v5, 3, v5
    v_mov_b32 v6, s6
    v_mov_b32 v7, s7
    ds_write_b64 v5, v[6:7]
    s_barrier
    v_xor_b32 v5, 8, v5
    ds_read_b64 v[6:7], v5
    v_and_b32 v4, 63, v0
    v_mad_u64_u32 v[6:7], vcc, v4, 4, v[6:7]
    global_load_dword v2, v[6:7], off
    s_barrier)";
  ScratchKernel kernel(code, "gfx90a", 2);
  for (u64 workitem = 0; const u64 value : kernel.run()) EXPECT_EQ(value, 100 + (workitem++ ^ 64));
}

}  // namespace
}  // namespace wavetank::test
