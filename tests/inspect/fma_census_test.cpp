#include "inspect/fma_census.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "base/error.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::map<std::string, KernelFmas> census_of(const std::string& path) {
  const std::string bytes = test::read_file(path);
  std::map<std::string, KernelFmas> by_symbol;
  for (KernelFmas& kernel : count_fmas(CodeObject(ByteView(bytes.data(), bytes.size()))))
    by_symbol[kernel.symbol] = std::move(kernel);
  return by_symbol;
}

// By LLVM's disassembly.
u32 fmas_in(const std::string& path, const std::string& symbol) {
  const std::string text = test::run_tool({"llvm-objdump-22", "--disassemble-symbols=" + symbol, path});
  static const std::regex fma(R"(\b[vs]_(dual_|pk_)?fma)");
  return std::distance(std::sregex_iterator(text.begin(), text.end(), fma), std::sregex_iterator());
}

// Each kernel holds one kind of expansion and nothing else. `i` makes it a vector operation, and 0 a scalar one.
constexpr std::string_view kExpansions = R"(
  #define KERNEL(name, T, expression) extern "C" __global__ void name(T* p, T* __restrict__ q) { \
    const unsigned i = thread_index(); \
    { const T a = p[i], b = p[i + 64]; q[i] = expression; } \
    { const T a = p[0], b = p[1]; q[i + 64] = expression; } }
  KERNEL(division_double, double, a / b)
  KERNEL(division_reciprocal, double, 1 / b)
  KERNEL(division_by_constant, double, a / 3)
  KERNEL(division_float, float, a / b)
  KERNEL(division_half, _Float16, a / b)
  KERNEL(division_long, long, a / b)
  KERNEL(division_short, short, a / b)
  KERNEL(sqrt_double, double, __builtin_sqrt(a))
  KERNEL(sqrt_float, float, __builtin_sqrtf(a))
  KERNEL(library_conversion, double, __builtin_bit_cast(double, long(a)))
  KERNEL(other_double, double, a * b + 3)
  KERNEL(other_half, _Float16, a * b + a)
)";

class FmaExpansions : public testing::TestWithParam<const char*> {};

TEST_P(FmaExpansions, GoToTheOperationThatTheyImplement) {
  test::GpuInputs inputs;
  for (const char* flag : {"-O2", "-O0", "-ffast-math", "-fgpu-flush-denormals-to-zero"}) {
    const std::string path = inputs.hip_code_object(kExpansions, GetParam(), {flag, "-Wno-unused-variable"});
    const auto kernels = census_of(path);
    for (const auto& [symbol, kernel] : kernels) {
      const std::map<std::string, u32> counts = {{"division", kernel.counts.division},
                                                 {"sqrt", kernel.counts.sqrt},
                                                 {"library", kernel.counts.library},
                                                 {"other", kernel.counts.other}};
      EXPECT_EQ(counts.at(symbol.substr(0, symbol.find('_'))), kernel.counts.total()) << symbol << ' ' << flag;
    }
    for (const char* symbol : {"division_double", "sqrt_double"})
      EXPECT_EQ(kernels.at(symbol).counts.total(), fmas_in(path, symbol)) << symbol << ' ' << flag;
  }
}

INSTANTIATE_TEST_SUITE_P(Fma, FmaExpansions,
                         testing::Values("gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"),
                         [](const auto& test) { return test.param; });

TEST(FmaCensus, FindsContractionAmongExpansions) {
  const struct {
    const char *why, *body, *flag;
    u32 contracted;
  } cases[] = {
      {"the classic", "p[i] = a * b - c * d;", "-O2", 1},
      {"results of expansions feed it", "p[i] = (a / b) * __builtin_sqrt(c) + d;", "-O2", 1},
      {"it feeds them", "p[i] = __builtin_sqrt(a * a + b) / (c * c + d);", "-O2", 2},
      {"it looks like a residual", "p[i] = a - b * (a / b);", "-O2", 1},
      {"under fast math it uses the guess itself", "p[i] = c * (a / b) + d;", "-fapprox-func", 1},
      {"and looks like a residual too", "p[i] = 1 - __builtin_sqrt(a) * __builtin_sqrt(b);", "-fapprox-func", 1},
      {"the reciprocal is hoisted out of a loop",
       "_Pragma(\"nounroll\") for (int k = 0; k < n; ++k) p[k] = p[k] / a * p[k + n] + b;", "-fapprox-func", 1},
      {"each side of a branch has a division", "if (a > 0) { p[n] = b / c; } else { p[i] = c / d * a + b; }", "-O2", 1},
      {"values go through the stack", "p[i] = __builtin_sqrt(a / b) * c + d;", "-O0", 1},
  };
  test::GpuInputs inputs;
  for (const auto& c : cases) {
    const std::string source = fmt::format(R"(extern "C" __global__ void k(double* p, int n) {{
      const unsigned i = thread_index();
      const double a = p[i], b = p[i + 64], c = p[i + 128], d = p[i + 192];
      {} }})",
                                           c.body);
    for (const char* target : {"gfx90a", "gfx1100"}) {
      const auto counts = [&](const char* contraction) {
        return census_of(inputs.hip_code_object(source, target, {c.flag, contraction})).at("k").counts;
      };
      const FmaCounts on = counts("-ffp-contract=fast");
      EXPECT_EQ(on.other, c.contracted) << c.why << " on " << target;

      const FmaCounts off = counts("-ffp-contract=off");
      EXPECT_EQ(off.other, 0U) << c.why << " on " << target;
      EXPECT_EQ(off.total(), on.division + on.sqrt) << c.why << " on " << target;
    }
  }
}

TEST(FmaCensus, FollowsValuesThroughSpills) {
  // The steps of a division, each operand of which takes another way.
  test::GpuInputs inputs;
  const std::string path = inputs.assemble(R"(
    .globl k
    .type k,@function
    k:
      v_rcp_f32 v1, s4
      v_accvgpr_write_b32 a7, v1
      scratch_store_dword off, v1, s32 offset:16
      v_writelane_b32 v9, s4, 3
      s_mov_b32 s4, 0
      v_mov_b32 v1, 0
      s_branch later
    last:
      scratch_load_dword v4, off, s32 offset:16
      v_fma_f32 v5, v3, v4, v4
      v_fma_f32 v6, v3, v1, v1
      s_endpgm
    later:
      v_readlane_b32 s5, v9, 3
      v_accvgpr_read_b32 v2, a7
      v_fma_f32 v3, -s5, v2, 1.0
      s_branch last
    .rodata
    .p2align 6
    .amdhsa_kernel k
      .amdhsa_next_free_vgpr 24
      .amdhsa_next_free_sgpr 40
      .amdhsa_accum_offset 12
    .end_amdhsa_kernel)",
                                           "gfx942");
  const FmaCounts counts = census_of(path).at("k").counts;
  EXPECT_EQ(counts.division, 2U);
  EXPECT_EQ(counts.other, 1U) << "v1 no longer holds the estimate";
}

constexpr std::string_view kCalls = R"(
  __attribute__((noinline)) __device__ double leaf(double a) { return a * a + 3; }
  __attribute__((noinline)) __device__ double twice(double a) { return leaf(leaf(a)); }
  extern "C" __global__ void direct(double* p) { *p = twice(*p) + leaf(p[1]); }
  extern "C" __global__ void indirect(double* p, double (*f)(double)) { *p = f(*p); }
)";

TEST(FmaCensus, CountsEachCalledFunctionOnce) {
  test::GpuInputs inputs;
  for (const char* target : {"gfx90a", "gfx1201", "gfx1250"}) {
    const auto kernels = census_of(inputs.hip_code_object(kCalls, target));
    EXPECT_EQ(kernels.at("direct").counts.other, 1U) << target;
    EXPECT_EQ(kernels.at("direct").unfollowed_calls, 0U) << target;
    EXPECT_THAT(kernels.at("direct").sites, ElementsAre(Field(&FmaSite::function, "leaf(double)"))) << target;
    EXPECT_EQ(kernels.at("indirect").counts.total(), 0U) << target;
    EXPECT_EQ(kernels.at("indirect").unfollowed_calls, 1U) << target;
  }
}

TEST(FmaCensus, TellsTheMathsLibraryByItsFrames) {
  test::GpuInputs inputs;
  const std::string source = inputs.write("user.hip", R"(#include <hip/hip_runtime.h>
    extern "C" __global__ void k(double* p) {
      p[0] = sin(p[0]) + exp(p[1]);
      p[1] = fma(p[2], p[3], p[4]);
      p[2] = p[5] * p[6] - p[7] * p[8];
    })");
  for (const char* level : {"-O2", "-O0"}) {
    test::run_tool({"hipcc", "--genco", "--offload-arch=gfx90a", "--no-gpu-bundle-output", level, "-gline-tables-only",
                    source, "-o", inputs / "user.co"});
    const KernelFmas kernel = census_of(inputs / "user.co").at("k");
    EXPECT_GT(kernel.counts.library, 20U) << level;
    EXPECT_THAT(kernel.sites,
                ElementsAre(AllOf(Field(&FmaSite::file, EndsWith("user.hip")), Field(&FmaSite::line, 5U))))
        << level;
  }
}

TEST(FmaCensus, RefusesCodeThatItCannotDecode) {
  test::GpuInputs inputs;
  const std::string path =
      inputs.hip_code_object(R"(__global__ void k() { asm volatile(".long 0xffffffff"); })", "gfx90a");
  EXPECT_THAT([&] { census_of(path); }, ThrowsMessage<Error>(HasSubstr("expected an instruction")));
}

}  // namespace
}  // namespace wavetank
