#include <fmt/core.h>
#include <gmock/gmock.h>

#include "check/planted.h"
#include "support/report.h"

namespace wavetank::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Reports : public testing::Test {
 protected:
  Reported run(PlantedKernels::Strings options, const PlantedKernels::Strings& names) const {
    options.insert(options.end(), {"--check", "memory", "--report", folder / "report.json"});
    Outcome outcome = kernels.run(options, names);
    return {std::move(outcome), report().at("findings")};
  }
  json report() const { return json::parse(read_file(folder / "report.json")); }
  int line_of(std::string_view marker) const { return marked_line(kernels.source(), marker); }

  const TempFolder folder;
  const PlantedKernels kernels{"reports.hip", "gfx90a"};
};

TEST_F(Reports, GiveEachPlaceOnceWithACountAndItsFirstWorkItem) {
  const Reported one = run({"--threads", "1"}, {"many_times_bug", "many_times_bug"});
  EXPECT_EQ(one.status, 1);
  ASSERT_EQ(one.findings.size(), 1U);
  const json& finding = one.findings[0];
  EXPECT_EQ(finding.at("count"), 2 * 3 * 198 * 8 * 4) << "processes, launches, workgroups, lanes and stores";
  EXPECT_EQ(finding.at("kernel"), "many_times_bug");
  const json& access = finding.at("accesses").at(0);
  EXPECT_EQ(access.at("workgroup"), json({2, 0, 0}));
  EXPECT_EQ(access.at("workitem"), json({56, 0, 0}));
  EXPECT_EQ(access.at("line"), line_of("store"));
  EXPECT_EQ(access.at("stack").at(1).at("line"), line_of("call"));
  for (const char* part : {"write of 4 bytes out of bounds", "memory:out-of-bounds, 38,016 times", "array[index] = 1;",
                           "past the end of the device allocation of 4,000 bytes", "allocated on the host",
                           "launcher/main.cpp:", "wavetank: 1 finding\n"}) {
    EXPECT_THAT(one.err, HasSubstr(part));
  }
}

TEST_F(Reports, OfARunUnderARunReachTheOuterOne) {
  const struct {
    const char *outer_check, *inner_check;
    size_t inner_findings;
  } cases[] = {{"memory", "wait", 0}, {"wait", "memory", 1}};
  for (const auto& c : cases) {
    const Outcome outcome = kernels.run(
        {"--check", c.outer_check, "--report", folder / "report.json", "--profile", folder / "profile.json", "--",
         wavetank_program(), "run", "--device", "gfx90a", "--check", c.inner_check, "--report", folder / "inner.json"},
        {"once_bug"});
    EXPECT_EQ(outcome.status, 1) << c.outer_check;
    EXPECT_EQ(report().at("findings").size(), 1U) << c.outer_check;
    EXPECT_EQ(json::parse(read_file(folder / "inner.json")).at("findings").size(), c.inner_findings) << c.outer_check;
    EXPECT_THAT(read_file(folder / "profile.json"), HasSubstr("once_bug")) << c.outer_check;
  }
}

TEST_F(Reports, AreTheSameWithAnyNumberOfThreads) {
  const PlantedKernels::Strings names = {"many_times_bug", "far_away_bug", "once_bug", "misaligned_bug",
                                         "past_the_stack_bug"};
  const Reported one = run({"--threads", "1"}, names);
  EXPECT_EQ(one.findings.size(), 5U);
  for (const char* threads : {"2", "7"}) {
    const Reported other = run({"--threads", threads}, names);
    EXPECT_EQ(other.err, one.err);
    EXPECT_EQ(other.findings, one.findings);
  }
}

TEST_F(Reports, WithoutDebugInformationGiveTheInstruction) {
  const Outcome bare = PlantedKernels("reports.hip", "gfx90a", {"-g0"}).run({"--check", "memory"}, {"once_bug"});
  EXPECT_THAT(bare.err, HasSubstr("s_load_dword"));
  EXPECT_THAT(bare.err, HasSubstr("build with -g"));
}

TEST_F(Reports, KeepToTheKernelsThatMatch) {
  const Reported some = run({"--match", "^on"}, {"many_times_bug", "once_bug", "far_away_bug"});
  ASSERT_EQ(some.findings.size(), 2U);
  EXPECT_EQ(some.findings[0].at("check"), "fault") << "an unchecked kernel still faults";
  EXPECT_EQ(some.findings[1].at("kernel"), "once_bug");
}

TEST_F(Reports, SayWhenNoKernelMatches) {
  const std::string says = "no kernel was checked";
  const Reported mistyped = run({"--match", "onse"}, {"once_bug"});
  EXPECT_EQ(mistyped.status, 0);
  EXPECT_THAT(mistyped.err, HasSubstr(says + ", as none that ran matches 'onse'"));
  EXPECT_THAT(run({"--match", "once"}, {"once_bug", "many_times_bug"}).err, Not(HasSubstr(says)));
  const Outcome nested = kernels.run(
      {"--check", "memory", "--match", "once", "--", wavetank_program(), "run", "--device", "gfx90a"}, {"once_bug"});
  EXPECT_THAT(nested.err, Not(HasSubstr(says)));
}

TEST_F(Reports, ComeAsSarif) {
  run({"--sarif", folder / "log.sarif"}, {"once_bug"});
  const json log = json::parse(read_file(folder / "log.sarif")).at("runs").at(0);
  const json& result = log.at("results").at(0);
  EXPECT_EQ(result.at("ruleId"), "memory/out-of-bounds");
  EXPECT_EQ(log.at("tool").at("driver").at("rules").at(0).at("id"), result["ruleId"]);
  const json& place = result.at("locations").at(0).at("physicalLocation");
  EXPECT_THAT(place.at("artifactLocation").at("uri"), testing::EndsWith("kernels/reports.hip"));
  EXPECT_EQ(place.at("region").at("startLine"), line_of("once"));
  EXPECT_EQ(result.at("relatedLocations").at(0).at("message").at("text"), "allocated on the host");
}

TEST_F(Reports, LeaveOutWhatIsSuppressed) {
  const struct {
    const char* why;
    std::string rule;
    bool suppresses;
  } cases[] = {
      {"by kernel", "memory many_*", true},
      {"by inlined function", "memory:out-of-bounds put", true},
      {"by a caller's line", fmt::format("all kernels/reports.hip:{}", line_of("call")), true},
      {"as people type it", "  Memory:Out-Of-Bounds\treports.hip  # known\r", true},
      {"another kind", "memory:leak *", false},
      {"a pattern is for a whole name", "memory many", false},
      {"and for a whole number", fmt::format("memory reports.hip:{}", line_of("call") / 10), false},
      {"and for a whole file name", "memory ports.hip", false},
  };
  for (const auto& c : cases) {
    const std::string file = folder.write("rules", "\xef\xbb\xbf# Ours.\nwavetank-suppressions 1\n\n" + c.rule + '\n');
    const Reported result = run({"--suppress", file}, {"many_times_bug"});
    EXPECT_EQ(result.status, c.suppresses ? 0 : 1) << c.why;
    EXPECT_EQ(result.err.empty(), c.suppresses) << c.why;
    EXPECT_EQ(report().at("suppressions"),
              json::array({{{"file", file}, {"line", 4}, {"findings", int{c.suppresses}}}}))
        << c.why;
  }
  const Reported stopped = run({"--suppress", folder.write("all", "wavetank-suppressions 1\nall *")}, {"far_away_bug"});
  EXPECT_EQ(stopped.findings.size(), 1U) << "what stopped the program cannot be hidden";
}

TEST(CheckOptions, AreRefusedWithTheCause) {
  const TempFolder folder;
  auto rules = [&, count = 0](std::string_view text) mutable { return folder.write(std::to_string(++count), text); };
  const struct {
    std::vector<std::string> options;
    const char* says;
  } cases[] = {
      {{"--check", "memory,races"}, "no check called 'races'"},
      {{"--check", ","}, "names no check"},
      {{"--leaks"}, "needs --check memory"},
      {{"--check", "all", "--warn", "everything"}, "no warning called 'everything'"},
      {{"--check", "all", "--match", "("}, "not a regular expression"},
      {{"--suppress", folder / "absent"}, "absent: "},
      {{"--suppress", rules("memory *\n")}, ":1: a file of suppressions starts with"},
      {{"--suppress", rules("wavetank-suppressions 2\n")}, ":1: its version is '2'"},
      {{"--suppress", rules("wavetank-suppressions 1\r\n\r\nmemroy *")}, ":3: there is no check called 'memroy'"},
      {{"--suppress", rules("wavetank-suppressions 1\nmemory:leak")}, "needs a pattern"},
      {{"--suppress", rules("wavetank-suppressions 1\nmemory: leak *")}, "with no space"},
  };
  for (auto [arguments, says] : cases) {
    arguments.insert(arguments.begin(), "run");
    arguments.insert(arguments.end(), {"--", "echo", "ran"});
    const Outcome outcome = run_wavetank(arguments);
    EXPECT_EQ(outcome.status, 2) << says;
    EXPECT_THAT(outcome.err, HasSubstr(says));
    EXPECT_THAT(outcome.out, Not(HasSubstr("ran")));
  }
}

TEST(CheckOptions, TakeAnyCaseAndSpacing) {
  const Outcome outcome = run_wavetank({"run", "--check", " Memory, ", "--check", "ALL", "--", "true"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace wavetank::test
