#include <gtest/gtest.h>

#include <map>

#include "exec/gpu.h"
#include "exec/observer.h"

namespace wavetank::test {
namespace {

// Notes the address of each lane's first byte.
class Recorder : public Observer, private AccessListener {
 public:
  std::unique_ptr<Weaver> weaver(Kernel& /*kernel*/, const FlowGraph& /*code*/) override {
    struct ToRecorder : Weaver {
      explicit ToRecorder(AccessListener* to) : listener(to) {}
      AccessListener* listener_for(Emitter& /*out*/, size_t /*site*/, const AccessSite& /*access*/) override {
        return listener;
      }
      AccessListener* listener;
    };
    return std::make_unique<ToRecorder>(static_cast<AccessListener*>(this));
  }

  std::map<u32, std::pair<MemorySpace, u64>> by_lane;
  size_t runs = 0;

 private:
  void accessed(Wave& /*wave*/, const WaveAccess& access) override {
    runs += access.runs.size();
    u64 lanes = 0;
    access.for_each_lane([&](u32 lane, u64 address) {
      lanes |= u64{1} << lane;
      EXPECT_TRUE(address >= access.lowest && address + access.bytes <= access.end);
      if (access.data_offset == 0) by_lane[lane] = {access.space, address};
    });
    EXPECT_EQ(lanes, access.lanes);
  }
};

TEST(WaveAccess, GivesEachLanesAddress) {
  constexpr i64 kLeftOut = -1;
  constexpr size_t kAny = 0;
  using enum MemorySpace;
  // v1 starts as four times the lane.
  const struct {
    const char *why, *code;
    MemorySpace space;
    i64 (*offset)(i64 lane);
    size_t runs;
  } cases[] = {
      {"a ramp is one run", "global_load_dword v1, v1, s[0:1] offset:8", kGlobal, [](i64 lane) { return 4 * lane + 8; },
       1},
      {"so is one that descends",
       "v_mad_i32_i24 v1, -8, v0, 0\n v_lshl_add_u32 v1, 10, 6, v1\n"
       "global_store_dword v1, v0, s[0:1]",
       kGlobal, [](i64 lane) { return 640 - 8 * lane; }, 1},
      {"and a uniform address", "v_mov_b32 v1, 12\n global_atomic_add v1, v0, s[0:1]", kGlobal,
       [](i64) -> i64 { return 12; }, 1},
      {"scattered", "v_mul_u32_u24 v1, v0, v1\n global_load_dword v2, v1, s[0:1]", kGlobal,
       [](i64 lane) { return 4 * lane * lane; }, kAny},
      {"inactive lanes", "s_mov_b32 exec_hi, 0\n s_mov_b32 exec_lo, 0xff0f0\n global_load_dword v2, v1, s[0:1]",
       kGlobal, [](i64 lane) { return (i64{0xff0f0} >> lane & 1) != 0 ? 4 * lane : kLeftOut; }, 2},
      {"a flat pointer", "v_mov_b32 v3, s1\n v_or_b32 v2, s0, v0\n flat_load_ubyte v1, v[2:3]", kGlobal,
       [](i64 lane) { return lane; }, 1},
      {"a scalar load", "s_load_dword s4, s[0:1], 16", kGlobal, [](i64 lane) { return lane == 0 ? 16 : kLeftOut; }, 1},
      {"LDS", "ds_write_b32 v1, v0 offset:4", kLds, [](i64 lane) { return 4 * lane + 4; }, 1},
      {"lanes beyond LDS", "ds_read_b32 v2, v1 offset:4056", kLds,
       [](i64 lane) { return lane < 10 ? 4 * lane + 4056 : kLeftOut; }, 1},
      {"a spill", "scratch_store_dword off, v0, off offset:20", kScratch, [](i64) -> i64 { return 20; }, 1},
      {"a private array", "scratch_load_dwordx2 v[2:3], v1, off offset:8", kScratch,
       [](i64 lane) { return 4 * lane + 8; }, 1},
  };
  for (const char* target : {"gfx942", "gfx1100"}) {
    Gpu gpu(1, target);
    const std::span<u32> memory = gpu.allocate<u32>(4096);
    std::vector<KernelText> kernels;
    for (const auto& c : cases) kernels.push_back({std::string("v_lshlrev_b32 v1, 2, v0\n") + c.code});
    const std::vector<u64> descriptors = gpu.load(kernels);
    for (size_t i = 0; const auto& c : cases) {
      Recorder recorder;
      Launch launch = gpu.prepare(descriptors[i++], address_of(memory));
      launch.lds_bytes = 4096;
      launch.scratch_bytes = 512;
      observe_kernel(*launch.kernel, {&recorder});
      gpu.finish(std::move(launch));

      decltype(recorder.by_lane) expected;
      for (u32 lane = 0; lane < gpu.lanes; ++lane) {
        if (c.offset(lane) != kLeftOut)
          expected[lane] = {c.space, (c.space == kGlobal ? address_of(memory) : 0) + c.offset(lane)};
      }
      EXPECT_EQ(recorder.by_lane, expected) << target << ": " << c.why;
      if (c.runs != kAny) EXPECT_EQ(recorder.runs, c.runs) << target << ": " << c.why;
    }
  }
}

// In a wave of 64 it turns half of the lanes off while it loads.
TEST(WaveAccess, OfATransposingLoadHasTheLatestAddress) {
  Gpu gpu(1, "gfx1200 wave64");
  const std::span<u32> memory = gpu.allocate<u32>(64);
  Recorder recorder;
  Launch launch = gpu.prepare({"v_not_b32 v1, v0\n v_lshlrev_b32 v1, 3, v0\n global_load_tr_b64 v2, v1, s[0:1]"},
                              address_of(memory));
  observe_kernel(*launch.kernel, {&recorder});
  gpu.finish(std::move(launch));
  ASSERT_EQ(recorder.by_lane.size(), 32);
  for (const auto& [lane, place] : recorder.by_lane) EXPECT_EQ(place.second, address_of(memory) + u64{8} * lane);
}

}  // namespace
}  // namespace wavetank::test
