#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/types.h"
#include "check/planted.h"
#include "support/gpu_inputs.h"

namespace wavetank::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSource = R"(extern "C" __global__ void counted(volatile int* data, int zero) {
  __shared__ volatile int shared[2048];
  int storage[8];
  const auto own = (volatile __attribute__((address_space(5))) int*)storage;
  const unsigned t = thread_index();
  data[t] = 1;              // neighbours
  data[t * 16] = 1;         // far apart
  data[zero] = 1;           // all the same
  shared[t] = 1;            // different banks
  shared[t * 32] = 1;       // one bank
  shared[t / 32 + zero] = 1;  // one dword
  own[3] = 1;               // fixed place
  own[t % 8] = 1;           // indexed
  if (t < 16)
    data[t + 64] = 2;       // a quarter
  if (zero != 0)
    data[t + 128] = 3;      // never, and <script>
}
extern "C" __global__ void unused(int* data) {
  data[0] = 4;              // not launched
}
)";

u32 line_of(std::string_view comment) {
  return 1 + std::ranges::count(kSource.substr(0, kSource.find(fmt::format("// {}", comment))), '\n');
}

class Profiles : public testing::TestWithParam<const char*> {
 protected:
  // Three workgroups of 64.
  Outcome launch(const std::string& code, std::vector<std::string> options) const {
    options.insert(options.begin(), {"launch", code, "counted", "--grid", "3", "--block", "64", "--arg",
                                     "out:" + inputs / "out.npy" + ":i32:1024", "--arg", "0"});
    return run_wavetank(options);
  }
  json report() const { return json::parse(read_file(inputs / "profile.json")); }

  GpuInputs inputs;
};

INSTANTIATE_TEST_SUITE_P(Targets, Profiles, testing::Values("gfx90a", "gfx1100"),
                         [](const auto& target) { return std::string(target.param); });

TEST_P(Profiles, CountWhatEachLineDoes) {
  const u64 lanes = GetParam() == std::string_view("gfx90a") ? 64 : 32, waves = 3 * 64 / lanes;
  const Outcome outcome = launch(inputs.hip_code_object(kSource, GetParam(), {"-g"}),
                                 {"--profile", inputs / "profile.json", "--threads", "2"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("counted (1 x)"));
  const json kernel = report().at("kernels").at(0);
  EXPECT_EQ(kernel.at("launches"), 1);

  const struct {
    const char *line, *key;
    u64 count;
  } rows[] = {
      {"neighbours", "global_bytes", 3 * 64 * 4},
      {"neighbours", "global_segments", 3 * 4},
      {"neighbours", "fewest_global_segments", 3 * 4},
      {"far apart", "global_segments", 3 * 64},
      {"far apart", "fewest_global_segments", 3 * 4},
      {"all the same", "global_segments", waves},
      {"all the same", "fewest_global_segments", waves},
      {"different banks", "lds_passes", 3 * 2},
      {"different banks", "lds_conflicts", 0},
      {"one bank", "lds_conflicts", 3 * 2 * 31},
      {"one dword", "lds_conflicts", 0},
      {"fixed place", "spill_bytes", 3 * 64 * 4},
      {"indexed", "scratch_bytes", 3 * 64 * 4},
      {"indexed", "spill_bytes", 0},
      {"a quarter", "global_bytes", 3 * 16 * 4},
  };
  std::map<u32, json> lines;
  for (const json& line : kernel.at("lines")) lines[line.at("line")] = line;
  for (const auto& row : rows) EXPECT_EQ(lines[line_of(row.line)][row.key], row.count) << row.line << ": " << row.key;
  const json& quarter = lines[line_of("a quarter")];
  EXPECT_EQ(quarter.at("active_lanes").get<u64>() * lanes, quarter.at("all_lanes").get<u64>() * 16);
  EXPECT_FALSE(lines.contains(line_of("never")));
}

TEST_P(Profiles, CountEachInstructionOnceForEachWave) {
  const std::string code = inputs.hip_code_object(R"(extern "C" __global__ void counted(float* data, int zero) {
    const unsigned t = thread_index();
    data[t] = data[t + 64] / data[t + 128] + zero;
  })",
                                                  GetParam());
  const std::string listing = run_tool({"llvm-objdump-22", "-d", code});
  const std::string_view body = std::string_view(listing).substr(0, listing.find("s_endpgm"));
  const u64 instructions = std::ranges::count(body.substr(body.find("<counted>:")), '\n');
  const Outcome outcome = launch(code, {"--profile", inputs / "profile.json"});
  EXPECT_EQ(report().at("kernels").at(0).at("instructions"),
            instructions * (GetParam() == std::string_view("gfx90a") ? 3 : 6));
  EXPECT_THAT(outcome.err, HasSubstr("build with -g"));
}

TEST_P(Profiles, GiveCoverageThatGenhtmlAccepts) {
  for (const char* level : {"-O0", "-O2"}) {
    launch(inputs.hip_code_object(kSource, GetParam(), {"-g", level}), {"--profile", inputs / "lines.INFO"});
    const std::string coverage = read_file(inputs / "lines.INFO");
    for (const auto& [line, workitems] :
         {std::pair("indexed", 192), {"a quarter", 48}, {"never", 0}, {"not launched", 0}})
      EXPECT_THAT(coverage, HasSubstr(fmt::format("\nDA:{},{}\n", line_of(line), workitems))) << level << ": " << line;
  }
  EXPECT_THAT(run_tool({"genhtml", "-o", inputs / "pages", inputs / "lines.INFO"}), HasSubstr("lines......:"));
}

TEST_P(Profiles, ShowSourceAsText) {
  const std::string code = inputs.hip_code_object(kSource, GetParam(), {"-g"});
  launch(code, {"--profile", inputs / "profile.html"});
  const std::string page = read_file(inputs / "profile.html");
  EXPECT_THAT(page, HasSubstr(fmt::format(R"(-{}" class="never">)", line_of("never"))));
  EXPECT_THAT(page, HasSubstr("// never, and &lt;script>"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
}

TEST(ProfilesOfRuns, AddUpTheirProcesses) {
  const PlantedKernels kernels("reports.hip", "gfx90a");
  const TempFolder folder;
  const auto busiest = [&](const PlantedKernels::Strings& names) {
    kernels.run({"--profile", folder / "profile.json", "--match", "many_times"}, names);
    const json all = json::parse(read_file(folder / "profile.json")).at("kernels");
    EXPECT_EQ(all.size(), 1);
    return all.at(0);
  };
  const json once = busiest({"many_times_bug", "once_bug"}), twice = busiest({"many_times_bug", "many_times_bug"});
  EXPECT_EQ(twice.at("launches"), 6);
  EXPECT_EQ(twice.at("instructions"), 2 * once.at("instructions").get<u64>());
}

TEST(ProfilesOfRuns, AreWrittenEvenIfNoKernelRan) {
  const TempFolder folder;
  const Outcome outcome = run_wavetank({"run", "--profile", folder / "profile.json", "--", "true"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("no kernel ran"));
  EXPECT_EQ(json::parse(read_file(folder / "profile.json")).at("kernels"), json::array());
  EXPECT_EQ(run_wavetank({"run", "--profile", folder / "missing/profile.json", "--", "true"}).status, 2);
}

}  // namespace
}  // namespace wavetank::test
