#include "inspect/kernel_resources.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "inspect/advice.h"
#include "inspect/occupancy_curve.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::vector<KernelResources> kernels_in(const std::string& path) {
  const std::string bytes = test::read_file(path);
  return ResourceReader().read(CodeObject(ByteView(bytes.data(), bytes.size())));
}

// Holds `count` values in registers at once.
std::string reverse_kernel(std::string_view name, std::string_view attributes, unsigned count) {
  return fmt::format(R"(
    extern "C" __global__ void {1} {0}(volatile float* start) {{
    #ifdef __GFX6__  // It has no flat addresses.
      auto* data = (__attribute__((address_space(1))) volatile float*)start;
    #else
      auto* data = start;
    #endif
      data += __builtin_amdgcn_workitem_id_x() * {2};
      float held[{2}];
      _Pragma("unroll") for (int i = 0; i < {2}; ++i) held[i] = data[i];
      _Pragma("unroll") for (int i = 0; i < {2}; ++i) data[i] = held[{2} - 1 - i];
    }})",
                     name, attributes, count);
}

std::string lds_kernel(std::string_view attributes, unsigned bytes) {
  return fmt::format(R"(
    extern "C" __global__ void {} tile(char* out) {{
      __shared__ char held[{}];
      held[out[1]] = out[2];
      *out = held[__builtin_amdgcn_workitem_id_x()];
    }})",
                     attributes, bytes);
}

using Remarks = std::map<std::string, std::string>;

// By kernel, from lines such as "k.hip:1:1: remark:     VGPRs: 12 [-Rpass-analysis=kernel-resource-usage]".
std::map<std::string, Remarks> parse_remarks(const std::string& log) {
  std::map<std::string, Remarks> kernels;
  std::string kernel;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    const size_t remark = line.find("remark: ");
    if (remark == std::string::npos) continue;
    const size_t key = line.find_first_not_of(' ', remark + 8), colon = line.find(": ", key);
    const std::string value = line.substr(colon + 2, line.rfind(" [-R") - colon - 2);
    if (line.substr(key).starts_with("Function Name")) {
      kernel = value;
    } else {
      kernels[kernel][line.substr(key, colon - key)] = value;
    }
  }
  return kernels;
}

Remarks as_remarks(const KernelResources& kernel) {
  Remarks remarks{{"TotalSGPRs", std::to_string(kernel.sgprs)},
                  {"VGPRs", std::to_string(kernel.vgprs)},
                  {"ScratchSize [bytes/lane]", std::to_string(kernel.scratch_bytes)},
                  {"Dynamic Stack", kernel.dynamic_stack ? "True" : "False"},
                  {"Occupancy [waves/SIMD]", std::to_string(kernel.occupancy.waves_per_simd)},
                  {"SGPRs Spill", std::to_string(kernel.sgpr_spills)},
                  {"VGPRs Spill", std::to_string(kernel.vgpr_spills)},
                  {"LDS Size [bytes/block]", std::to_string(kernel.lds_bytes)}};
  if (kernel.target.processor->has_agprs()) remarks["AGPRs"] = std::to_string(kernel.agprs);
  return remarks;
}

TEST(KernelResources, EqualClangsRemarksOnEveryGeneration) {
  const std::string source = R"(
    #define __global__ __attribute__((global))
    #define __shared__ __attribute__((shared))
    #define BOUND(least, most) __attribute__((amdgpu_flat_work_group_size(least, most)))
    extern "C" __global__ void idle() {}
    extern "C" __global__ void growing(int* p) { int a[p[0]]; a[p[1]] = 1; *p = a[p[2]]; }
    extern "C" __global__ void scalars() { asm volatile("" ::: "s95"); }
    extern "C" __global__ void BOUND(1, 64) __attribute__((amdgpu_waves_per_eu(1, 2))) held_back() {}
    extern "C" __global__ void accumulators() {
    #if __has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32)
      asm volatile("" ::: "v5", "a9");
    #endif
    })" + lds_kernel("BOUND(1, 128)", 20000) +
                             reverse_kernel("unbounded", "", 140) + reverse_kernel("bounded", "BOUND(1, 256)", 90);
  const test::TempFolder folder;
  const std::string input = folder.write("k.hip", source), output = folder / "k.hsaco";
  const std::pair<std::string, std::string> builds[] = {
      {"gfx600", "-O2"},       {"gfx701", "-O2"},  {"gfx802", "-O2"},
      {"gfx803", "-O2"},       {"gfx900", "-O2"},  {"gfx906", "-O2"},
      {"gfx908", "-O2"},       {"gfx90a", "-O2"},  {"gfx942", "-O2"},
      {"gfx950", "-O2"},       {"gfx1010", "-O2"}, {"gfx1030", "-O2"},
      {"gfx1030", "-mcumode"}, {"gfx1100", "-O2"}, {"gfx1100", "-mwavefrontsize64"},
      {"gfx1150", "-O2"},      {"gfx1201", "-O2"}, {"gfx1250", "-O2"}};
  for (const auto& [target, flag] : builds) {
    SCOPED_TRACE(testing::Message() << target << " " << flag);
    const test::Outcome clang = test::run(
        {"clang++-22", "-nogpuinc", "-nogpulib", "-O2", flag, "--offload-arch=" + target, "--offload-device-only",
         "--no-gpu-bundle-output", "-Rpass-analysis=kernel-resource-usage", input, "-o", output});
    ASSERT_EQ(clang.status, 0) << clang.err;
    auto expected = parse_remarks(clang.err);
    const std::vector<KernelResources> kernels = kernels_in(output);
    ASSERT_EQ(kernels.size(), 8);
    for (const KernelResources& kernel : kernels) {
      EXPECT_THAT(kernel.mismatches, IsEmpty()) << kernel.name;
      EXPECT_EQ(as_remarks(kernel), expected[kernel.symbol]) << kernel.name;
    }
  }
}

class AdviceTest : public testing::Test {
 protected:
  KernelResources compile(const std::string& source, const std::string& target = "gfx942") {
    return kernels_in(inputs.hip_code_object(source, target)).at(0);
  }

  // `directives` are added to the descriptor. Its metadata claims 72 bytes of arguments.
  KernelResources assemble(unsigned vgprs, std::string_view directives, bool with_metadata = true) {
    std::string text = fmt::format(R"(
      .globl work
      .type work, @function
      .p2align 8
      work: s_endpgm
      .rodata
      .p2align 6
      .amdhsa_kernel work
        .amdhsa_next_free_vgpr {}
        .amdhsa_next_free_sgpr 8
        .amdhsa_accum_offset {}
        {}
      .end_amdhsa_kernel)",
                                   vgprs, vgprs, directives);
    if (with_metadata)
      text += fmt::format(R"(
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: work, .symbol: work.kd, .kernarg_segment_size: 72, .kernarg_segment_align: 8, .wavefront_size: 64,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: {},
      .max_flat_workgroup_size: 1024}}
.end_amdgpu_metadata)",
                          vgprs);
    return kernels_in(inputs.assemble(text, "gfx942")).at(0);
  }

  test::GpuInputs inputs;
};

TEST_F(AdviceTest, TheDefaultLaunchBoundIsNamedAsTheCauseOfSpills) {
  const KernelResources capped = compile(reverse_kernel("k", "", 160));
  EXPECT_EQ(capped.vgprs, 128);
  EXPECT_GT(capped.vgpr_spills, 0);
  EXPECT_THAT(advise(capped), ElementsAre(AllOf(HasSubstr("launch bound of 1024"), HasSubstr("256 at a bound of 512"),
                                                HasSubstr("512 at a bound of 256"), HasSubstr("__launch_bounds__(256)"),
                                                HasSubstr("Kokkos::LaunchBounds<256>"))));
  for (const char* bound : {"__launch_bounds__(256)", "__launch_bounds__(64)"}) {
    const KernelResources freed = compile(reverse_kernel("k", bound, 160));
    EXPECT_EQ(freed.vgprs, 162);
    EXPECT_EQ(freed.vgpr_spills, 0);
    EXPECT_LT(rank(capped), rank(freed));
  }
}

TEST_F(AdviceTest, NamesEachOtherCause) {
  const struct {
    std::string source, target, advice;
  } cases[] = {
      {reverse_kernel("k", "__launch_bounds__(64)", 280), "gfx906", "no launch bound helps"},
      {reverse_kernel("k", "__launch_bounds__(256) __attribute__((amdgpu_waves_per_eu(8)))", 100), "gfx942",
       "lower any minimum occupancy"},
      {"__global__ void k(int* p) { volatile int a[99]; a[*p] = 1; }", "gfx942", "local array"},
      {"__global__ void k(void (*call)()) { call(); }", "gfx942", "stack has no known size"},
      {"__global__ void __launch_bounds__(64) __attribute__((amdgpu_waves_per_eu(1, 2))) k() {}", "gfx942",
       "allows 2 of 8 waves"},
  };
  for (const auto& c : cases)
    EXPECT_THAT(advise(compile(c.source, c.target)),
                AllOf(Contains(HasSubstr(c.advice)), Not(Contains(HasSubstr("__launch_bounds__(")))));
  EXPECT_THAT(advise(compile("__global__ void k() {}")), IsEmpty());
}

TEST_F(AdviceTest, TheNextStepOfOccupancyIsExact) {
  // 64 KiB hold three workgroups of 20,000 bytes and four of 16,384, each with a wave on every SIMD.
  EXPECT_THAT(advise(compile(lds_kernel("__launch_bounds__(256)", 20000))),
              ElementsAre(AllOf(HasSubstr("3 of 8 waves"), HasSubstr("16384 or fewer would allow 4"))));
  // 512 registers, granted in eights.
  const std::vector<OccupancyStep> steps{{64, 8}, {72, 7}, {80, 6}, {96, 5}, {128, 4}, {168, 3}, {256, 2}, {512, 1}};
  EXPECT_EQ(OccupancyCurve::by_vgprs(assemble(100, "")).steps(), steps);
  EXPECT_THAT(advise(assemble(100, "")), ElementsAre(HasSubstr("96 or fewer would allow 5")));
}

TEST_F(AdviceTest, AWorkgroupThatTheRegistersCannotHoldIsFlagged) {
  // 132 registers allow three waves on each of four SIMDs.
  EXPECT_THAT(advise(assemble(132, "")), Contains(AllOf(HasSubstr("up to 1024"), HasSubstr("at most 768 work-items"))));
  EXPECT_THAT(advise(assemble(128, "")), Not(Contains(HasSubstr("up to 1024"))));
}

TEST_F(AdviceTest, TheDescriptorMustAgreeWithTheMetadata) {
  EXPECT_THAT(advise(assemble(8, ".amdhsa_kernarg_size 0")), IsEmpty());
  EXPECT_THAT(advise(assemble(8, ".amdhsa_kernarg_size 72")), IsEmpty());
  EXPECT_THAT(advise(assemble(8, ".amdhsa_kernarg_size 64")),
              ElementsAre("The descriptor says 64 bytes of arguments, but the metadata says 72."));
  EXPECT_THAT(advise(assemble(8, ".amdhsa_group_segment_fixed_size 16")), ElementsAre(HasSubstr("16 bytes of LDS")));
}

TEST_F(AdviceTest, WithoutMetadataTheDescriptorServes) {
  const KernelResources kernel = assemble(136, ".amdhsa_group_segment_fixed_size 512", false);
  EXPECT_FALSE(kernel.has_metadata);
  EXPECT_EQ(kernel.vgprs, 136);
  EXPECT_EQ(kernel.lds_bytes, 512);
  EXPECT_EQ(kernel.max_workgroup_size, 768);
  EXPECT_EQ(kernel.occupancy.waves_per_simd, 3);
}

}  // namespace
}  // namespace wavetank
