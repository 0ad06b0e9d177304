#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/report.h"

namespace wavetank::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

int line_of(std::string_view marker) { return marked_line(MISTAKES_SOURCE, marker); }

TEST(Faults, NoneMeansSilenceAndAnEmptyReport) {
  const Reported run = run_reporting({"--", MISTAKES, "none"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "started\nfinished\n");
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.findings, json::array());
}

TEST(Faults, AreReportedWithTheirKindLineAndCause) {
  const struct {
    const char *mistake, *kind, *kernel, *line, *says;
  } cases[] = {
      {"far", "out-of-bounds", "void scatter<1000>(float*, long)", "store",
       "3,999,600 bytes past the end of the device allocation of 400 bytes"},
      {"before", "out-of-bounds", "void scatter<1>(float*, long)", "store", "4 bytes before the device allocation"},
      {"null", "null-pointer", "call(int const*, int*)", "load", "The address is null"},
      // These two fault inside HIP's headers, and the line is still the user's.
      {"host", "host-memory", "add(int*)", "atomic", "ordinary host memory"},
      {"freed", "use-after-free", "add(int*)", "atomic", "12 bytes into the device allocation of 400 bytes"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.mistake);
    const Reported run = run_reporting({"--", MISTAKES, c.mistake});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.out, "started\n") << "what was buffered is kept, and the program goes no further";
    EXPECT_THAT(run.err, HasSubstr(c.kernel));
    EXPECT_THAT(run.err, HasSubstr(c.says));
    EXPECT_THAT(run.err, HasSubstr(fmt::format("// [{}]", c.line)));
    EXPECT_THAT(run.err, Not(HasSubstr("\x1b"))) << "no colour in a file";

    ASSERT_EQ(run.findings.size(), 1U);
    const json& finding = run.findings[0];
    EXPECT_EQ(finding.at("check"), "fault");
    EXPECT_EQ(finding.at("kind"), c.kind);
    EXPECT_EQ(finding.at("kernel"), c.kernel);
    EXPECT_EQ(finding.at("accesses").at(0).at("file"), MISTAKES_SOURCE);
    EXPECT_EQ(finding.at("accesses").at(0).at("line"), line_of(c.line));
  }
}

TEST(Faults, NameTheWorkItemTheInstructionAndTheInlinedStack) {
  const Reported run = run_reporting({"--", MISTAKES, "far"});
  EXPECT_THAT(run.err, HasSubstr("(70, 0, 0) of workgroup (2, 0, 0)"));
  EXPECT_THAT(run.err, HasSubstr("global_store_dword"));
  const json& access = run.findings.at(0).at("accesses").at(0);
  EXPECT_EQ(access.at("workgroup"), json({2, 0, 0}));
  EXPECT_EQ(access.at("workitem"), json({70, 0, 0}));
  ASSERT_EQ(access.at("stack").size(), 2U);
  EXPECT_THAT(access.at("stack")[0].at("function"), HasSubstr("put"));
  EXPECT_EQ(access.at("stack")[1].at("line"), line_of("inlined call"));
}

TEST(Faults, InACalledFunctionShowItsCaller) {
  const json access = run_reporting({"--", MISTAKES, "null"}).findings.at(0).at("accesses").at(0);
  EXPECT_THAT(access.at("symbol"), testing::StartsWith("peek"));
  EXPECT_EQ(access.at("stack").back().at("line"), line_of("call"));
}

TEST(Faults, WithoutDebugInformationSayHowToGetLines) {
  const Reported run = run_reporting({"--", MISTAKES_WITHOUT_LINES, "far"});
  EXPECT_THAT(run.err, HasSubstr("scatter<1000>"));
  EXPECT_THAT(run.err, HasSubstr("build with -g"));
  EXPECT_TRUE(run.findings.at(0).at("accesses").at(0).at("file").is_null());
}

TEST(Faults, AFailedAssertKeepsItsMessage) {
  const Reported run = run_reporting({"--", MISTAKES, "assert"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out + run.err, HasSubstr("`value == 42' failed"));
  EXPECT_EQ(run.findings.at(0).at("kind"), "trap");
  EXPECT_THAT(run.out + run.err, HasSubstr(fmt::format("mistakes.hip:{}:", line_of("assert"))));
  EXPECT_EQ(run.findings.at(0).at("kernel"), "insist(int)");
  const json& access = run.findings.at(0).at("accesses").at(0);
  EXPECT_EQ(access.at("file"), MISTAKES_SOURCE) << "the trap itself is in a function of HIP's that the assert calls";
  EXPECT_EQ(access.at("line"), line_of("assert"));
}

TEST(Faults, HostMemoryIsFineWithXnack) {
  const Outcome run = run_wavetank({"run", "--device", "gfx90a:xnack+", "--", MISTAKES, "host"});
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST(Faults, InChildrenAreMergedAndFailTheRunEvenIfIgnored) {
  const Reported run = run_reporting({"--", "sh", "-c", "$0 far & $0 far; $0 null; wait; exit 0", MISTAKES});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("3 of its processes"));
  ASSERT_EQ(run.findings.size(), 2U);
  for (const json& finding : run.findings) EXPECT_EQ(finding.at("count"), finding.at("kind") == "null-pointer" ? 1 : 2);
}

TEST(Faults, AreSummarisedIfTheProgramHidThem) {
  for (const char* script : {"$0 far 2>/dev/null; exit 0", "$0 far 2>&-; exit 0"}) {
    const Reported run = run_reporting({"--", "sh", "-c", script, MISTAKES});
    EXPECT_EQ(run.status, 1) << script;
    EXPECT_THAT(run.err, HasSubstr(fmt::format("in scatter<1000> at {}:{}", MISTAKES_SOURCE, line_of("store"))));
  }
}

TEST(Faults, AreReportedEvenIfTheProgramThenAborts) {
  const Reported run = run_reporting({"--", "sh", "-c", "ulimit -c 0; $0 far; kill -ABRT $$", MISTAKES});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.findings.size(), 1U);
}

// As in a sandbox that has a /proc of its own.
TEST(Findings, ThatCannotReachRunFailTheirProcess) {
  const auto with = [](const char* option) {
    return run_wavetank(
        {"run", "--check=memory", option, "--", "env", "WAVETANK_JOURNAL=/proc/0/fd/3", MISTAKES, "none"});
  };
  const Outcome leaking = with("--leaks");
  EXPECT_EQ(leaking.status, 1);
  EXPECT_EQ(leaking.out, "started\nfinished\n");
  EXPECT_THAT(leaking.err, HasSubstr("memory:leak"));
  EXPECT_EQ(with("--threads=1").status, 0);
}

TEST(Faults, ExitingWithKernelsInFlightIsNotOne) {
  const Outcome run = run_wavetank({"run", "--", MISTAKES, "no-wait"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.err, "");
}

TEST(Timeout, ShowsWhereEachWaveStands) {
  // A busy machine can take longer than any one limit to reach the kernel.
  Reported run;
  for (int seconds = 2; seconds < 100; seconds *= 3) {
    run = run_reporting({"--timeout", std::to_string(seconds), "--", MISTAKES, "hang"});
    if (run.err.find("with no kernel running") == std::string::npos) break;
  }
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("2 waves waiting at a barrier"));
  EXPECT_THAT(run.err, HasSubstr("waves 1, 2 of workgroup (0, 0, 0)"));
  ASSERT_EQ(run.findings.size(), 2U);
  for (const json& finding : run.findings) {
    EXPECT_EQ(finding.at("kind"), "timeout");
    EXPECT_EQ(finding.at("kernel"), "wait_for_ever(int volatile*)");
    EXPECT_EQ(finding.at("accesses").at(0).at("line"), line_of(finding.at("count") == 2 ? "barrier" : "spin"));
  }
}

TEST(Timeout, OfAnOuterRunHoldsForAnInnerOneWhichStillReports) {
  for (const char* inner_option : {"--threads=1", "--timeout=1000"}) {
    SCOPED_TRACE(inner_option);
    const TempFolder folder;
    Reported run;
    for (int seconds = 1; seconds < 100; seconds *= 3) {
      run = run_reporting({"--timeout", std::to_string(seconds), "--", wavetank_program(), "run", inner_option,
                           "--report", folder / "inner.json", "--", MISTAKES, "hang"});
      if (run.out.find("launched") != std::string::npos) break;
    }
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.findings.dump(), HasSubstr("2 waves waiting at a barrier"));
    EXPECT_THAT(read_file(folder / "inner.json"), HasSubstr("2 waves waiting at a barrier"));
  }
}

TEST(Timeout, IsAFindingWithNoKernelToo) {
  const Reported run = run_reporting({"--timeout", "0.1", "--", "sleep", "100"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.err, "wavetank: stopped sleep after 0.1 s, with no kernel running\n");
  EXPECT_EQ(run.findings.at(0).at("kind"), "timeout");
}

}  // namespace
}  // namespace wavetank::test
