// Where each generation's memory ends, what it refuses, and how a wave says that it waits for another workgroup.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "gpu.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The limits are those above which LLVM rejects a stack frame.
TEST(MemoryLimits, OfScratch) {
  const std::pair<const char*, u32> limits[] = {{"gfx803", 131056},  {"gfx942", 131056},   {"gfx1030", 262112},
                                                {"gfx1100", 262136}, {"gfx1200", 2097144}, {"gfx1250", 2097144}};
  for (const auto& [target, limit] : limits) {
    Gpu gpu(1, target);
    Launch launch = gpu.prepare(KernelText{});
    launch.scratch_bytes = limit;
    gpu.finish(launch);
    ++launch.scratch_bytes;
    EXPECT_THAT([&] { gpu.start(launch); }, ThrowsMessage<Error>(HasSubstr(fmt::format("limit is {}", limit))));
  }
}

// Writes the last dword and the one after it, the first through M0, and reads both back.
TEST(MemoryLimits, OfLargeLds) {
  const std::pair<const char*, u32> sizes[] = {{"gfx950", 160 << 10}, {"gfx1250", 320 << 10}};
  for (const auto& [target, size] : sizes) {
    Gpu gpu(1, target);
    const std::span<u32> seen = gpu.allocate<u32>(2);
    Launch launch = gpu.prepare({fmt::format(R"(
        s_mov_b32 exec_lo, 1
        s_mov_b32 exec_hi, 0
        s_mov_b32 m0, {0}
        v_mov_b32 v1, {0}
        v_mov_b32 v2, 7
        ds_write_addtid_b32 v2
        ds_write_b32 v1, v2 offset:4
        ds_read_b64 v[2:3], v1
        global_store_dwordx2 v0, v[2:3], s[0:1])",
                                             size - 4)},
                                address_of(seen));
    launch.lds_bytes = size - 1000;  // Less than a granule short.
    gpu.finish(launch);
    EXPECT_THAT(seen, testing::ElementsAre(7, 0)) << target;
    launch.lds_bytes = size + 1;
    EXPECT_THAT([&] { gpu.start(launch); }, ThrowsMessage<Error>(HasSubstr(fmt::format("the device has {}", size))));
  }
}

TEST(MemoryLimits, FaultsNameTheirCause) {
  using enum Fault::Kind;
  // s[4:7] and s[8:15] are a tensor of 65,535 bytes at address 0, and v[2:3] points at lane 0's private memory.
  const std::string prologue_of_gfx1250 = R"(
      .irp i, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        s_mov_b32 s\i, 0
      .endr
      s_mov_b32 s4, 1
      s_mov_b32 s9, 0xffff0000
      s_mov_b32 s11, 0xffff0000
      v_mov_b32 v2, src_flat_scratch_base_lo
      v_mov_b32 v3, src_flat_scratch_base_hi
  )";
  const struct {
    std::string target, code;
    Fault::Kind kind;
    const char* message;
  } cases[] = {
      {"gfx1030", "ds_add_u32 v0, v0 gds", kUnsupported, "GDS"},
      {"gfx1100", "s_mov_b32 s3, -1\nbuffer_load_b32 v0, off, s[0:3], 0", kUnsupported, "not a buffer"},
      {"gfx1030", "s_mov_b32 s3, 0x7f000\nbuffer_load_format_x v0, off, s[0:3], 0", kUnsupported, "reserved"},
      {"gfx1100", "s_mov_b32 s3, 0x16005\nbuffer_store_format_x v0, off, s[0:3], 0", kUnsupported, "reorders"},
      {"gfx1200", "s_bitset1_b32 s1, 18\ns_mov_b32 s3, 0x56000\nbuffer_load_b32 v0, off, s[0:3], null", kUnsupported,
       "scales the stride"},
      {"gfx1200", "s_mov_b32 m0, 16\nglobal_load_block v[60:91], v0, s[0:1]", kBadRegister, "M0 selects"},
      {"gfx1200", "s_load_u8 s0, s[0:1], 4096", kBadAccess, "read of 1 byte"},
      {"gfx1100", "scratch_load_b32 v0, off, off offset:128", kScratchOverflow, "at offset 128"},
      {"gfx1250", "flat_load_b32 v0, v[2:3] offset:128", kScratchOverflow, "at offset 128"},
      {"gfx1250", "flat_load_b32 v0, v[2:3] offset:0x100000", kUnsupported, "another wave"},
      {"gfx1250", "tensor_load_to_lds s[4:7], s[8:15]", kBadAccess, "from unmapped address 0x0"},
      {"gfx1250", "s_mov_b32 s12, -1\ntensor_load_to_lds s[4:7], s[8:15]", kUnsupported, "more than 16777216 elements"},
      {"gfx1250", "s_mov_b32 s4, 2\ntensor_store_from_lds s[4:7], s[8:15]", kUnsupported, "count above 1"},
  };
  for (const auto& c : cases) {
    Gpu gpu(1, c.target);
    Launch launch = gpu.prepare({(c.target == "gfx1250" ? prologue_of_gfx1250 : "") + c.code},
                                address_of(gpu.allocate<u8>(kPageBytes)));
    launch.scratch_bytes = 128;
    const std::optional<Fault> fault = gpu.run(launch);
    ASSERT_TRUE(fault) << c.code;
    EXPECT_EQ(fault->kind, c.kind) << c.code;
    EXPECT_THAT(fault->message, HasSubstr(c.message)) << c.code;
  }
}

// Workgroup 0 looks for a flag that workgroup 1 sets, and gives up after many turns. One thread runs both, and starts
// the second early only if the first is seen to poll.
TEST(MemoryLimits, PollsLetOtherWorkgroupsStart) {
  const struct {
    const char *target, *load_modifiers, *afterwards;
    bool polls;
  } cases[] = {
      {"gfx803", "glc", "", true},
      {"gfx942", "sc1", "", true},
      {"gfx942", "nt", "buffer_inv sc0", false},
      {"gfx942", "", "buffer_inv sc1", true},
      {"gfx1030", "glc dlc", "", true},
      {"gfx1100", "slc dlc", "buffer_gl0_inv", false},
      {"gfx1100", "", "buffer_gl1_inv", true},
      {"gfx1200", "scope:SCOPE_DEV", "", true},
      {"gfx1200", "th:TH_LOAD_NT", "global_inv scope:SCOPE_SE", false},
      {"gfx1200", "", "global_inv scope:SCOPE_DEV", true},
      {"gfx1250", "", "global_inv scope:SCOPE_SE", true},
      {"gfx1250", "", "flat_load_monitor_b32 v4, v[2:3]", true},
  };
  for (const auto& c : cases) {
    Gpu gpu(1, c.target);
    const std::span<u32> words = gpu.allocate<u32>(1);
    Launch launch = gpu.prepare(
        {fmt::format(R"(
        v_mov_b32 v2, s0
        v_mov_b32 v3, s1
        v_mov_b32 v1, 1
        s_mov_b32 s4, 20000
        s_cmp_eq_u32 {}, 1
        s_cbranch_scc1 2f
      1:
        flat_load_dword v1, v[2:3] {}
        {}
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 1b
        v_lshlrev_b32 v1, 1, v1
      2:
        flat_store_dword v[2:3], v1)",
                     processor_of(c.target).gfx >= Gfx::k12 ? "ttmp9" : "s2", c.load_modifiers, c.afterwards)},
        address_of(words));
    launch.grid[0] *= 2;
    gpu.finish(launch);
    EXPECT_EQ(words[0], c.polls ? 2 : 1) << c.target << ' ' << c.load_modifiers << ' ' << c.afterwards;
  }
}

}  // namespace
}  // namespace wavetank::test
