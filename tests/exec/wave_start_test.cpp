// What compiled kernels find at their start on each generation, and the registers that they are granted.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/bits.h"
#include "base/error.h"
#include "binary/kernel_descriptor.h"
#include "exec/kernel.h"
#include "exec/observer.h"
#include "gpu.h"
#include "support/gpu_inputs.h"

namespace wavetank::test {
namespace {

using testing::ElementsAre;

std::vector<u64> compile(Gpu& gpu, const std::string& source, GpuInputs::Strings flags = {}) {
  const Processor& processor = *gpu.device.arch.processor;
  if (gpu.lanes != processor.default_wave_size()) flags.emplace_back("-mwavefrontsize64");
  GpuInputs inputs;
  return gpu.load_file(inputs.opencl(source, std::string(processor.name), flags));
}

TEST(CompiledKernels, KnowTheirPlaceInTheGrid) {
  constexpr const char* kSource = R"(
    #define ID(kind) (uint3)(__builtin_amdgcn_##kind##_id_x(), __builtin_amdgcn_##kind##_id_y(), __builtin_amdgcn_##kind##_id_z())
    kernel void k(global uint* out, uint x, uint y, uint z) {
      const uint3 at = ID(workgroup) * (uint3)(x, y, z) + ID(workitem);
      out[(at.z * 8 + at.y) * 64 + at.x] += 1 + at.x + at.y * 100 + at.z * 10000;
    })";
  for (const std::string& target : targets_between()) {
    Gpu gpu(1, target);
    // Where arguments can be preloaded, they are.
    const u64 kernel = compile(gpu, kSource, {"-mllvm", "-amdgpu-kernarg-preload-count=4"})[0];
    const std::span<u32> out = gpu.allocate<u32>(64 * 8 * 6), arguments = gpu.allocate<u32>(8);
    for (const Dim3& size : {Dim3{32, 2, 3}, Dim3{16, 4, 2}, Dim3{7, 3, 5}, Dim3{64, 1, 1}}) {
      std::ranges::fill(out, 0);
      std::ranges::copy(std::array{u32(address_of(out)), u32(address_of(out) >> 32), size[0], size[1], size[2]},
                        arguments.begin());
      Launch launch = gpu.prepare(kernel, address_of(arguments));
      launch.grid = {64, 8, 6};
      launch.workgroup = size;
      gpu.finish(launch);
      for (u32 i = 0; i < out.size(); ++i)
        ASSERT_EQ(out[i], 1 + i % 64 + i / 64 % 8 * 100 + i / 512 * 10000) << target << " in workgroups of " << size[0];
    }
  }
}

// From gfx12 the two share a register, and the compiler masks off only what the kernel has asked for.
TEST(CompiledKernels, FindNoTraceOfAnAxisThatTheyDoNotUse) {
  constexpr const char* kSource = R"(
    kernel void only_y(global uint* out) { __sync_fetch_and_add(out + (__builtin_amdgcn_workgroup_id_y() < 2), 1); }
    kernel void only_z(global uint* out) { __sync_fetch_and_add(out + (__builtin_amdgcn_workgroup_id_z() < 2), 1); })";
  for (const char* target : {"gfx90a", "gfx1200", "gfx1250"}) {
    Gpu gpu(1, target);
    const std::span<u32> out = gpu.allocate<u32>(2);
    const std::span<u64> arguments = gpu.allocate<u64>(1);
    arguments[0] = address_of(out);
    for (const u64 kernel : compile(gpu, kSource)) {
      std::ranges::fill(out, 0);
      Launch launch = gpu.prepare(kernel, address_of(arguments));
      launch.grid = {1, 3, 3};
      launch.workgroup = {1, 1, 1};
      gpu.finish(launch);
      EXPECT_THAT(out, ElementsAre(3, 6)) << target;
    }
  }
}

TEST(Gfx12, RefusesAGridWhoseIdsDoNotFitSixteenBits) {
  Gpu gpu(1, "gfx1200");
  Launch launch = gpu.prepare({""}, 0);
  launch.workgroup = {1, 1, 1};
  for (const size_t axis : {1, 2}) {
    launch.grid = {1, 1, 1};
    launch.grid[axis] = 65536;
    gpu.finish(launch);
    ++launch.grid[axis];
    EXPECT_THAT([&] { gpu.start(launch); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("only 65536 along y and z")));
  }
}

TEST(CompiledKernels, GetMoreThanSixteenUserRegistersOnGfx1250) {
  std::string parameters, sum = "0";
  for (int i = 0; i < 27; ++i) {
    parameters += fmt::format(", uint a{}", i);
    sum = fmt::format("({}) * 3 + a{}", sum, i);
  }
  Gpu gpu(1, "gfx1250");
  const u64 kernel = compile(gpu, fmt::format("kernel void k(global uint* out{}) {{ *out = {}; }}", parameters, sum),
                             {"-mllvm", "-amdgpu-kernarg-preload-count=29"})[0];
  ASSERT_EQ(KernelDescriptor(*gpu.device.arch.processor, {host_pointer(kernel), 64}).field("user_sgpr_count"), 31);
  const std::span<u32> arguments = gpu.allocate<u32>(32);
  *reinterpret_cast<u32**>(arguments.data()) = &arguments[31];
  u32 expected = 0;
  for (u32 i = 0; i < 27; ++i) expected = expected * 3 + (arguments[2 + i] = i * i + 1);
  gpu.finish(gpu.prepare(kernel, address_of(arguments)));
  EXPECT_EQ(arguments[31], expected);
}

// LLVM 22's code generator writes a count of 32 as 0, but its assembler gets it right.
TEST(Gfx1250, HasThirtyTwoUserRegisters) {
  Gpu gpu(1, "gfx1250");
  const std::span<u32> arguments = gpu.allocate<u32>(32);
  arguments[29] = 7;
  gpu.finish(gpu.prepare({"v_mov_b32 v0, 0\nv_mov_b32 v1, s31\nglobal_store_b32 v0, v1, s[0:1]",
                          "user_sgpr_kernarg_preload_length=30 user_sgpr_count=32"},
                         address_of(arguments)));
  EXPECT_EQ(arguments[0], 7);
}

TEST(CompiledKernels, UseAllBanksOfGfx1250sRegisters) {
  constexpr u32 kValues = 900;
  constexpr const char* kSource = R"(
    __attribute__((reqd_work_group_size(32, 1, 1))) kernel void k(global volatile float* data) {
      local volatile float shared[32];
      const uint lane = __builtin_amdgcn_workitem_id_x();
      float values[900];
      _Pragma("unroll") for (int i = 0; i < 900; ++i) values[i] = data[i * 32 + lane];
      _Pragma("unroll") for (int i = 0; i < 900; i += 3) {
        shared[lane] = values[i];
        values[i] = __builtin_fmaf(shared[lane], values[899 - i], values[i + 1]);
      }
      _Pragma("unroll") for (int i = 0; i < 900; ++i) data[i * 32 + lane] = values[899 - i];
    })";
  Gpu gpu(1, "gfx1250");
  const u64 kernel = compile(gpu, kSource)[0];
  ASSERT_GT(KernelDescriptor(*gpu.device.arch.processor, {host_pointer(kernel), 64}).vgprs(), 768);
  const std::span<f32> data = gpu.allocate<f32>(kValues * 32);
  const std::span<u64> arguments = gpu.allocate<u64>(1);
  arguments[0] = address_of(data);
  for (u32 i = 0; i < data.size(); ++i) data[i] = f32(i % 997);
  std::vector<f32> values(data.begin(), data.end());
  Launch launch = gpu.prepare(kernel, address_of(arguments));
  launch.lds_bytes = 128;
  gpu.finish(launch);

  for (u32 lane = 0; lane < 32; ++lane) {
    const auto at = [&](u32 i) -> f32& { return values[i * 32 + lane]; };
    for (u32 i = 0; i < kValues; i += 3) at(i) = at(i) * at(kValues - 1 - i) + at(i + 1);
    for (u32 i = 0; i < kValues; ++i) ASSERT_EQ(data[i * 32 + lane], at(kValues - 1 - i)) << i;
  }
}

TEST(RegisterBanks, AreInModeAndAnImmediateWriteToModeSetsThem) {
  Gpu gpu(1, "gfx1250");
  const std::span<u32> out = gpu.allocate<u32>(3);
  // Results go to bank 2. Then the write to MODE leaves first sources in bank 2, and results in bank 0.
  gpu.finish(gpu.prepare({R"(
    v_mov_b32 v1, 1
    v_mov_b32 v0, 0
    s_set_vgpr_msb 0x80
    v_mov_b32 v1, 2
    s_getreg_b32 s4, hwreg(1, 12, 8)
    s_setreg_imm32_b32 hwreg(1, 0, 2), 0x8000
    v_mov_b32 v2, v1
    s_set_vgpr_msb 0
    v_mov_b32 v3, s4
    global_store_b32 v0, v1, s[0:1]
    global_store_b64 v0, v[2:3], s[0:1] offset:4)",
                          "next_free_vgpr=528"},
                         address_of(out)));
  EXPECT_THAT(out, ElementsAre(1, 2, 2));
}

TEST(DynamicRegisters, AreGrantedOnRequest) {
  for (const char* target : {"gfx1200", "gfx1250"}) {
    Gpu gpu(1, target);
    const std::span<u32> out = gpu.allocate<u32>(3);
    const u64 kernel = gpu.load({{R"(
      s_alloc_vgpr 2000
      s_cselect_b32 s4, 1, 0
      s_alloc_vgpr 128
      s_cselect_b32 s5, 1, 0
      v_mov_b32 v0, 0
      v_mov_b32 v100, s4
      v_mov_b32 v101, s5
      global_store_b64 v0, v[100:101], s[0:1])",
                                  "next_free_vgpr=16"}})[0];
    const std::optional<Fault> fault = gpu.run(gpu.prepare(kernel, address_of(out)));
    EXPECT_TRUE(fault && fault->kind == Fault::Kind::kBadRegister) << "unless the descriptor allows it, they are not";

    // The assembler has no directive for it.
    KernelDescriptor descriptor(*gpu.device.arch.processor, {host_pointer(kernel), KernelDescriptor::kSize});
    descriptor.set_field("enable_dynamic_vgpr", 1);
    std::ranges::copy(descriptor.bytes(), host_pointer(kernel));
    gpu.finish(gpu.prepare(kernel, address_of(out)));
    EXPECT_THAT(out.first(2), ElementsAre(0, 1)) << target;
  }
}

TEST(WorkitemIds, AreSetWhereAnObserverWantsNoRamps) {
  struct Asking : Observer {
    Needs needs() const override { return wanted; }
    Needs wanted;
  } observer;
  for (const Observer::Needs& needs : {Observer::Needs{.rows = true}, Observer::Needs{.original_instructions = true}}) {
    observer.wanted = needs;
    Gpu gpu;
    const std::span<u32> out = gpu.allocate<u32>(128);
    Launch launch = gpu.prepare({"v_lshlrev_b32 v1, 2, v0\nglobal_store_dword v1, v0, s[0:1]"}, address_of(out));
    observe_kernel(*launch.kernel, {&observer});
    launch.grid[0] = launch.workgroup[0] = 128;
    gpu.finish(launch);
    for (u32 i = 0; i < out.size(); ++i) ASSERT_EQ(out[i], i);
  }
}

}  // namespace
}  // namespace wavetank::test
