#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using test::Outcome;
using test::run_wavetank;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSource = R"(
__attribute__((noinline)) __device__ double determinant(double a, double b, double c, double d) {
  return a * b - c * d;
}
__global__ void solve(double* p, int n) {
  for (int i = thread_index(); i < n; i += 64) p[i] = p[i + 1] / determinant(p[0], p[1], p[2], p[3]);
}
__global__ void fill(int* p) { *p = 1; }
)";

// Instruction lines without their comments, and without the padding between functions.
std::vector<std::string> instructions_in(const std::string& listing, std::string_view comment) {
  std::vector<std::string> found;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || !std::isspace(line[0]) || line.find(comment) == std::string::npos) continue;
    line.erase(line.find_last_not_of(' ', line.find(comment) - 1) + 1).erase(0, line.find_first_not_of(" \t"));
    if (line != "s_nop 0" && line != "s_code_end") found.push_back(line);
  }
  return found;
}

TEST(Disasm, PrintsWhatLlvmObjdumpDoes) {
  const struct {
    const char *why, *target;
    std::vector<std::string> flags;
  } cases[] = {
      {"the usual", "gfx90a", {}},
      {"lane masks depend on the wave size", "gfx1030", {"-mwavefrontsize64"}},
      {"pairs", "gfx1201", {}},
      {"a generic processor", "gfx11-generic", {}},
      {"functions that have no symbol", "gfx942", {"-Xoffload-linker", "--strip-all"}},
  };
  test::GpuInputs inputs;
  for (const auto& c : cases) {
    const std::string path = inputs.hip_code_object(kSource, c.target, c.flags);
    const Outcome outcome = run_wavetank({"disasm", path});
    EXPECT_EQ(outcome.status, 0) << c.why << outcome.err;
    std::vector<std::string> objdump = {"llvm-objdump-22", "-d", path};
    if (c.target == std::string_view("gfx1030")) objdump.emplace_back("--mattr=+wavefrontsize64");
    const std::vector<std::string> expected = instructions_in(test::run_tool(objdump), "//");
    EXPECT_GT(expected.size(), 30U) << c.why;
    EXPECT_EQ(instructions_in(outcome.out, ";"), expected) << c.why;
  }
}

TEST(Disasm, ShowsSourceLinesAndOnlyMatchingFunctions) {
  test::GpuInputs inputs;
  const Outcome outcome =
      run_wavetank({"disasm", "--match", "^determ", inputs.hip_code_object(kSource, "gfx90a", {"-g"})});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("; determinant(double, double, double, double)\n_Z11determinantdddd:\n"),
                                 ContainsRegex("\\.hip:3\n[^;]*v_mul_f64"), Not(HasSubstr("solve"))));
}

TEST(Disasm, GoesOnAfterBytesThatCrashLlvm) {
  const struct {
    const char *why, *target, *before_end, *after_end, *shown;
  } cases[] = {
      {"in its decoder", "gfx942", ".long 0xd03459a4, 0x43fd46ff, 0", "", ".long 0xd03459a4"},
      {"in its printer", "gfx1030", ".long 0x1e9e62f9, 0xd4f7c317, 0, 0", "", ".long 0x1e9e62f9"},
      {"a literal that the code ends before", "gfx90a", "", ".long 0x7e0002ff", ".long 0x7e0002ff"},
      {"no crash, but LLVM 15 wrote it and LLVM 22 refuses it", "gfx1030", ".long 0xd4f10000, 0x0002230f", "",
       "v_cmpx_lt_u64_e64 v[15:16], v[17:18]"},
      {"less than a dword", "gfx90a", "", ".byte 1, 2", ".byte 0x01, 0x02"},
  };
  test::GpuInputs inputs;
  for (const auto& c : cases) {
    const std::string assembly =
        fmt::format(".type f,@function\nf:\n{0}\n{0}\ns_endpgm\n{1}\n", c.before_end, c.after_end);
    const Outcome outcome = run_wavetank({"disasm", inputs.assemble(assembly, c.target, {"-c"})});
    EXPECT_EQ(outcome.status, 0) << c.why << outcome.err;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(c.shown), HasSubstr("s_endpgm"))) << c.why;
  }
}

TEST(Disasm, RefusesByNameAProcessorThatLlvmCannotPrint) {
  test::GpuInputs inputs;
  const std::string good = inputs.hip_code_object(kSource, "gfx942");
  std::string relabelled = test::read_file(good);
  relabelled[48] = 0x40;  // The machine ID in e_flags.
  for (const auto& [name, path] : {std::pair{"gfx700", inputs.hip_code_object(kSource, "gfx700")},
                                   {"gfx940", inputs.write("relabelled", relabelled)}}) {
    const Outcome outcome = run_wavetank({"disasm", path, good});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(fmt::format("LLVM cannot disassemble code for {}", name)));
    EXPECT_THAT(outcome.out, HasSubstr("v_div_fixup_f64")) << "the other file is still printed";
  }
}

TEST(Fma, ReportsOneContractionAndNoneWhenItIsOff) {
  test::GpuInputs inputs;
  for (const auto& [flag, contracted] : {std::pair{"-ffp-contract=fast", 1}, {"-ffp-contract=off", 0}}) {
    const std::string path = inputs.hip_object(kSource, {"gfx90a", "gfx1100"}, {"-g", flag});
    const Outcome outcome = run_wavetank({"fma", "--json", "--target", "gfx1100", "--match", "solve", path});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const nlohmann::json kernels = nlohmann::json::parse(outcome.out).at("kernels");
    ASSERT_EQ(kernels.size(), 1U);
    const nlohmann::json& kernel = kernels[0];
    EXPECT_EQ(kernel.at("name"), "solve(double*, int)");
    EXPECT_EQ(kernel.at("target"), "gfx1100");
    EXPECT_EQ(kernel.at("division"), 5) << "two refinements of the reciprocal, and a residual";
    EXPECT_EQ(kernel.at("sqrt"), 0);
    EXPECT_EQ(kernel.at("library"), 0);
    EXPECT_EQ(kernel.at("other"), contracted);
    ASSERT_EQ(kernel.at("sites").size(), contracted);
    if (contracted != 0) EXPECT_EQ(kernel["sites"][0].at("line"), 3);
  }
}

TEST(Fma, ListsSourceLinesOrSaysHowToGetThem) {
  test::GpuInputs inputs;
  EXPECT_THAT(run_wavetank({"fma", inputs.hip_code_object(kSource, "gfx90a", {"-g"})}).out,
              AllOf(ContainsRegex("solve +gfx90a +5 +0 +0 +1\n"), ContainsRegex("\\.hip:3 +1 +1 +determinant\n"),
                    Not(HasSubstr("no debug information"))));
  EXPECT_THAT(run_wavetank({"fma", inputs.hip_code_object(kSource, "gfx90a")}).out, HasSubstr("no debug information"));
}

TEST(Fma, RefusesAProcessorThatItCannotDecode) {
  test::GpuInputs inputs;
  const Outcome outcome = run_wavetank({"fma", inputs.hip_code_object(kSource, "gfx700")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("cannot decode instructions for gfx700"));
}

}  // namespace
}  // namespace wavetank
