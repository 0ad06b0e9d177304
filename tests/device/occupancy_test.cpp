#include "device/occupancy.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/process.h"

namespace wavetank {
namespace {

struct Build {
  const char* processor;
  u32 wave_size;
  bool cu_mode = false;
};

// One for each set of register files, wave slots and LDS.
constexpr Build kBuilds[] = {
    {"gfx600", 64},        {"gfx701", 64},        {"gfx803", 64},  {"gfx906", 64},  {"gfx908", 64},
    {"gfx90a", 64},        {"gfx942", 64},        {"gfx950", 64},  {"gfx1010", 32}, {"gfx1010", 64},
    {"gfx1030", 32},       {"gfx1030", 64, true}, {"gfx1100", 32}, {"gfx1100", 64}, {"gfx1101", 32, true},
    {"gfx1102", 32},       {"gfx1150", 32},       {"gfx1151", 32}, {"gfx1201", 32}, {"gfx1250", 32},
    {"gfx11-generic", 32}, {"gfx12-generic", 32},
};

std::string remarks_for(const Build& build, const std::string& source) {
  const test::TempFolder folder;
  std::vector<std::string> command = {"clang-22",
                                      "--target=amdgcn-amd-amdhsa",
                                      std::string("-mcpu=") + build.processor,
                                      "-nogpulib",
                                      "-cl-no-stdinc",
                                      "-O1",
                                      "-S",
                                      "-Rpass-analysis=kernel-resource-usage",
                                      "-fno-caret-diagnostics",
                                      folder.write("k.cl", source),
                                      "-o",
                                      folder / "k.s"};
  if (build.wave_size == 64) command.emplace_back("-mwavefrontsize64");
  if (build.cu_mode) command.emplace_back("-mcumode");
  const test::Outcome clang = test::run(command);
  EXPECT_EQ(clang.status, 0) << clang.err.substr(0, 2000);
  return clang.err;
}

// One for each kernel.
std::vector<u32> numbers_after(const std::string& remarks, std::string_view label) {
  std::vector<u32> numbers;
  for (size_t at = 0; (at = remarks.find(label, at)) != std::string::npos; at += label.size())
    numbers.push_back(std::stoul(remarks.substr(at + label.size(), 16)));
  return numbers;
}

std::vector<KernelDemand> sweep(const Processor& processor, const Build& build) {
  std::vector<KernelDemand> demands;
  const auto add = [&](u32 vgprs, u32 sgprs, u32 lds, u32 least, u32 most) {
    demands.push_back({build.wave_size, vgprs, sgprs, lds, least, most, build.cu_mode});
  };
  for (const u32 vgprs : {24, 25, 33, 49, 64, 65, 73, 84, 85, 96, 97, 121, 128, 129, 169, 193, 256})
    add(vgprs, 1, 0, 1, 64);
  for (const u32 sgprs : {48, 49, 57, 65, 73, 76, 80, 81, 84, 88, 89, 96, 100}) add(1, sgprs, 0, 1, 256);
  // 13,100 bytes fit five times in 64 KiB, but only four times once rounded up to the granule.
  for (const u32 lds : {0u, 1700u, 4096u, 13100u, 21800u, 32768u, max_lds_bytes(processor)})
    for (const auto& [least, most] : {std::pair{1, 64}, {1, 320}, {1, 1024}, {128, 128}, {192, 192}, {768, 768}})
      add(1, 1, lds, least, most);
  return demands;
}

std::string kernel_that_takes(const KernelDemand& demand, size_t number) {
  const std::string lds =
      demand.lds_bytes == 0 ? "" : fmt::format("volatile local char tile[{}]; tile[i] = 1;", demand.lds_bytes);
  return fmt::format(
      R"(kernel __attribute__((amdgpu_flat_work_group_size({}, {}))) void k{}(int i) {{ {} __asm__ volatile("" ::: "v{}", "s{}"); }})",
      demand.min_workgroup_size, demand.max_workgroup_size, number, lds, demand.vgprs - 1, demand.sgprs - 1);
}

TEST(Occupancy, EqualsClangsOnEveryGeneration) {
  for (const Build& build : kBuilds) {
    const Processor& processor = *find_processor(build.processor);
    std::vector<KernelDemand> demands = sweep(processor, build);
    std::string source;
    for (size_t i = 0; i < demands.size(); ++i) source += kernel_that_takes(demands[i], i) + '\n';
    const std::string remarks = remarks_for(build, source);
    const auto vgprs = numbers_after(remarks, " VGPRs: "), sgprs = numbers_after(remarks, "TotalSGPRs: "),
               waves = numbers_after(remarks, "[waves/SIMD]: ");
    ASSERT_EQ(waves.size(), demands.size()) << build.processor;
    for (size_t i = 0; i < demands.size(); ++i) {
      demands[i].vgprs = vgprs[i];
      demands[i].sgprs = sgprs[i];
      EXPECT_EQ(occupancy(processor, demands[i]).waves_per_simd, waves[i])
          << build.processor << " wave" << build.wave_size << ": " << kernel_that_takes(demands[i], i);
    }
  }
}

// A kernel that holds more values than fit uses its whole budget before it spills.
std::string kernel_that_holds(u32 values, u32 bound) {
  return fmt::format(R"(kernel __attribute__((amdgpu_flat_work_group_size(1, {1}))) void k{1}() {{
      float held[{0}];
      _Pragma("unroll") for (int i = 0; i < {0}; ++i) __asm__ volatile("" : "=v"(held[i]));
      _Pragma("unroll") for (int i = 0; i < {0}; ++i) __asm__ volatile("" :: "v"(held[i]));
    }})",
                     values, bound);
}

TEST(Occupancy, TheBudgetIsWhereClangStartsToSpill) {
  for (const Build& build : kBuilds) {
    const Processor& processor = *find_processor(build.processor);
    std::string source;
    std::vector<u32> budgets;
    for (const u32 bound : {320, 768, 1024}) {
      const u32 budget = vgpr_budget(processor, build.wave_size, bound, build.cu_mode);
      EXPECT_GE(max_workgroup_size(processor, build.wave_size, budget, build.cu_mode), bound);
      if (budget >= 256) continue;
      EXPECT_LT(max_workgroup_size(processor, build.wave_size, budget + 1, build.cu_mode), bound);
      source += kernel_that_holds(budget + 4, bound);
      budgets.push_back(budget - (processor.gfx == Gfx::k908));  // It keeps one back for copies between AGPRs.
    }
    EXPECT_EQ(numbers_after(remarks_for(build, source), " VGPRs: "), budgets)
        << build.processor << " wave" << build.wave_size;
  }
}

TEST(Occupancy, NamesWhatLimitsIt) {
  const struct {
    const char* processor;
    KernelDemand demand;
    Occupancy expected;
  } cases[] = {
      {"gfx90a", {.vgprs = 64}, {8, Limit::kNone}},
      {"gfx90a", {.vgprs = 65}, {7, Limit::kVgprs}},
      {"gfx906", {.sgprs = 102}, {7, Limit::kSgprs}},
      {"gfx90a", {.lds_bytes = 32768, .max_workgroup_size = 256}, {2, Limit::kLds}},
      {"gfx906", {.min_workgroup_size = 1024}, {8, Limit::kWorkgroupSize}},
      {"gfx90a", {.vgprs = 8, .granted_vgprs = 176}, {2, Limit::kWavesPerEu}},
  };
  for (const auto& c : cases) {
    const Occupancy found = occupancy(*find_processor(c.processor), c.demand);
    EXPECT_EQ(found.waves_per_simd, c.expected.waves_per_simd) << to_string(c.expected.limited_by);
    EXPECT_EQ(to_string(found.limited_by), to_string(c.expected.limited_by));
  }
}

}  // namespace
}  // namespace wavetank
