#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <fstream>

#include "gpu.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using enum Fault::Kind;

// Only the second wave of workgroup (1, 2, 0) goes on, in lanes 5 and up, with its work-item's x in v1. s[0:1] is one
// page of memory, and s[4:5] is code.
constexpr const char* kOneWaveGoesOn = R"(
  s_getpc_b64 s[8:9]
  s_mov_b64 flat_scratch, s[2:3]
  s_lshl4_add_u32 s4, s5, s4
  s_cmp_eq_u32 s4, 0x21
  s_cselect_b64 exec, exec, 0
  s_mov_b64 s[4:5], s[8:9]
  v_and_b32 v1, 0x3ff, v0
  v_cmpx_le_u32 vcc, 0x405, v0
  s_cbranch_execnz 1f
  s_endpgm
1:
)";

TEST(Faults, SayWhatHappenedAndWhere) {
  const struct {
    const char* code;  // The last line is at fault.
    Fault::Kind kind;
    const char* message;
    u32 x = 5;  // The first active lane, unless one lane is to blame.
  } cases[] = {
      {"v_lshlrev_b32 v2, 2, v1\nglobal_load_dword v3, v2, s[0:1] offset:3900", kBadAccess,
       "read of 4 bytes from unmapped", 49},
      {"v_lshlrev_b32 v2, 3, v1\nglobal_store_dwordx2 v2, v[0:1], s[0:1] offset:3588", kBadAccess,
       "write of 8 bytes to unmapped", 63},
      {"v_sub_u32 v2, 30, v1\nglobal_load_ubyte v3, v2, s[0:1]", kBadAccess, "read of 1 byte from unmapped", 31},
      {"global_load_ubyte v3, v1, s[0:1] offset:-6", kBadAccess, "read of 1 byte from unmapped"},
      {"v_lshlrev_b64 v[2:3], 0, 16\nflat_load_dword v3, v[2:3]", kBadAccess, "from unmapped address 0x10"},
      {"global_store_byte v1, v1, s[4:5]", kBadAccess, "write of 1 byte to read-only"},
      {"v_lshlrev_b32 v2, 7, v1\nglobal_atomic_add v2, v1, s[0:1]", kBadAccess, "write of 4 bytes to unmapped", 32},
      {"v_lshlrev_b32 v2, 2, v1\nglobal_atomic_add_x2 v2, v[0:1], s[0:1]", kMisalignedAtomic,
       "not aligned to its size"},
      {"s_mov_b64 s[2:3], -1\ns_mov_b32 s3, 0x27fac\nv_lshlrev_b32 v2, 8, v1\nbuffer_load_dword v3, v2, s[0:3], 0 "
       "offen",
       kBadAccess, "unmapped", 16},
      {"s_load_dwordx4 s[8:11], s[0:1], 0xff8", kBadAccess, "read of 16 bytes from unmapped"},
      {"s_store_dword s0, s[4:5], 0x0", kBadAccess, "read-only"},
      {"v_lshlrev_b32 v2, 2, v1\nscratch_store_dword v2, v1, off", kScratchOverflow,
       "at offset 64 of the work-item's private memory, which has 64 bytes", 16},
      {"v_mov_b32 v2, -4\nscratch_load_dword v3, v2, off", kScratchOverflow, "at offset -4"},
      {"s_setpc_b64 s[0:1]", kBadJump, "not in any loaded code"},
      {".long 0xffffffff", kUndecodable, "undecodable instruction for gfx90a"},
      {"image_load v0, v0, s[0:7] dmask:0x1", kUnsupported, "image_load, an image instruction"},
      {"s_rfe_b64 s[0:1]", kUnsupported, "s_rfe_b64"},
      {"v_mad_u32_u16 v0, v1, v1, v1 op_sel:[0,0,0,1]", kUnsupported, "op_sel on a result"},
      {"v_mad_u32_u16 v0, v1, v1, v1 op_sel:[0,0,1,0]", kUnsupported, "op_sel on a source"},
      {"v_alignbit_b32 v0, v1, v1, v1 op_sel:[1,0,0,0]", kUnsupported, "op_sel on a source"},
      {"s_sethalt 1", kTrap, "a halt"},
      {"s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)", kUnsupported, "messages other than MSG_INTERRUPT"},
      {"s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS)", kUnsupported, "reads of hardware register 3"},
      {"s_setreg_b32 hwreg(HW_REG_STATUS), s0", kUnsupported, "writes of hardware register 2"},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 12, 1), 1", kUnsupported, "turns on exceptions"},
      {"s_mov_b32 s2, 4\ntbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_NUM_FORMAT_FLOAT]", kUnsupported,
       "buffer format"},
      {"v_mov_b32_e32 v64, v0", kBadRegister, "use of v64, beyond the 64 vector registers"},
      {"v_accvgpr_write_b32 a32, v0", kBadRegister, "use of a32"},
      {"s_trap 2", kTrap, "a failed assert"},
      {"s_trap 7", kTrap, "trap 7"},
  };
  std::vector<KernelText> texts;
  for (const auto& c : cases)
    texts.push_back({std::string(kOneWaveGoesOn) + c.code,
                     "user_sgpr_flat_scratch_init=1 system_sgpr_workgroup_id_y=1 system_vgpr_workitem_id=1"});
  Gpu gpu(2);
  const std::vector<u64> kernels = gpu.load(texts);
  const u64 page = address_of(gpu.allocate<u8>(kPageBytes));

  for (size_t i = 0; i < kernels.size(); ++i) {
    const std::string code = cases[i].code, last_line = code.substr(code.rfind('\n') + 1);
    for (const std::string& level : host_levels()) {
      SCOPED_TRACE(fmt::format("{} on {}", last_line, level));
      Launch launch = gpu.prepare(kernels[i], page, level);
      launch.workgroup = {64, 2, 1};
      launch.grid = {128, 8, 1};
      launch.scratch_bytes = 64;
      const std::optional<Fault> fault = gpu.run(launch);
      ASSERT_TRUE(fault);
      EXPECT_EQ(fault->kind, cases[i].kind);
      EXPECT_THAT(fault->message, HasSubstr(cases[i].message));
      EXPECT_EQ(fault->access.has_value(), cases[i].kind == kBadAccess);
      const WavePosition& where = fault->where;
      EXPECT_EQ(where.descriptor_address, kernels[i]);
      EXPECT_THAT(where.instruction, StartsWith(last_line.substr(0, last_line.find(' '))));
      EXPECT_EQ(fmt::format("{} {} {} {:#x}", fmt::join(where.workgroup, ","), where.wave,
                            fmt::join(where.workitem, ","), where.exec),
                fmt::format("1,2,0 1 {},1,0 0xffffffffffffffe0", cases[i].x));
    }
  }
}

TEST(Faults, ComeFromInstructionsThatAreThereToBeIllegal) {
  Gpu gpu(1, "gfx1100");
  for (const u64 kernel : gpu.load({{"v_illegal"}, {"s_code_end"}}))
    EXPECT_THAT(gpu.run(gpu.prepare(kernel)).value_or(Fault{}).message, HasSubstr("there to be illegal"));
}

TEST(Faults, APairNeedsAWaveOf32) {
  // v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2, which the assembler refuses too.
  const KernelText pair{".long 0xca100101, 0x00000102\nglobal_store_b64 v2, v[0:1], s[0:1]"};
  Gpu gpu(1, "gfx1100 wave64");
  EXPECT_THAT(gpu.run(gpu.prepare(pair)).value_or(Fault{}).message, HasSubstr("VOPD pair in a wave of 64"));
}

TEST(Faults, AreRaisedOnlyByWhatRuns) {
  Gpu gpu;
  gpu.finish(gpu.prepare({R"(
    s_mov_b64 exec, 0
    global_store_dword v[0:1], v0, off
    global_atomic_add v[0:1], v0, off
    scratch_load_dword v0, v1, off
    s_cbranch_execz 1f
    image_load v0, v0, s[0:7] dmask:0x1
    .long 0xffffffff
  1:)"}));
}

TEST(Faults, HostMemoryIsReachedOnlyUnderXnack) {
  for (const bool xnack : {false, true}) {
    Gpu gpu(1, xnack ? "gfx90a:xnack+" : "gfx90a:xnack-");
    u8* const not_given = gpu.reserve(kPageBytes);
    const u64 kernel = gpu.load({{"global_store_byte v0, v0, s[0:1]"}})[0], address = reinterpret_cast<u64>(not_given);
    EXPECT_EQ(gpu.run(gpu.prepare(kernel, address)).has_value(), !xnack);
    EXPECT_EQ(not_given[9], xnack ? 9 : 0);

    const std::optional<Fault> fault = gpu.run(gpu.prepare(kernel, address + kPageBytes));
    ASSERT_TRUE(fault && fault->access) << "the process itself cannot touch that page";
    EXPECT_EQ(fault->access->address, address + kPageBytes);
    EXPECT_EQ(fault->access->size, 1);
    EXPECT_EQ(fault->access->access, Access::kWrite);
  }
}

TEST(Faults, AKernelThatWasUnloadedDoesNotRun) {
  Gpu gpu;
  const u64 kernel = gpu.load({{""}})[0];
  const Launch launch = gpu.prepare(kernel);
  const Region code = *gpu.memory.nearest(kernel + *reinterpret_cast<const i64*>(kernel + 16));
  gpu.memory.remove(code.begin, code.size);
  const std::optional<Fault> fault = gpu.run(launch);
  ASSERT_TRUE(fault);
  EXPECT_THAT(fault->message, HasSubstr("unloaded"));
}

TEST(Faults, TheHostRunningOutOfMemoryIsOne) {
  Gpu gpu;
  Launch launch = gpu.prepare({"s_barrier"});
  gpu.finish(launch);  // Starts the worker.
  launch.grid = launch.workgroup = {1024, 1, 1};
  launch.scratch_bytes = 131056;  // 128 MiB in all.

  u64 pages_in_use = 0;
  std::ifstream("/proc/self/statm") >> pages_in_use;
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit tight{pages_in_use * kPageBytes + (4 << 20), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  const std::optional<Fault> fault = gpu.run(launch);
  setrlimit(RLIMIT_AS, &before);
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind, kOutOfMemory);
}

}  // namespace
}  // namespace wavetank::test
