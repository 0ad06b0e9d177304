// The commands `diff` and `gate`.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using nlohmann::json;
using test::run_wavetank;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Strings = std::vector<std::string>;

constexpr const char* kCalm = "__global__ void calm(int* to) { *to = 1; }\n";

// Past 128 values, the default launch bound makes it spill.
std::string holding(unsigned count, std::string_view name = "hungry", std::string_view more_parameters = "") {
  return fmt::format(R"(__global__ void {1}(volatile float* data{2}) {{
      data += thread_index() * {0};
      float held[{0}];
      _Pragma("unroll") for (int i = 0; i < {0}; ++i) held[i] = data[i];
      _Pragma("unroll") for (int i = 0; i < {0}; ++i) data[i] = held[{0} - 1 - i];
    }})",
                     count, name, more_parameters);
}

class GateTest : public testing::Test {
 protected:
  std::string build(const std::string& source, const Strings& flags = {}) {
    return inputs.hip_code_object(source, "gfx942", flags);
  }

  std::string baseline_of(const std::string& file, const Strings& options = {}) {
    Strings arguments = {file, "--write-baseline", inputs / "baseline.json"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    EXPECT_THAT(broken_rules(arguments), ElementsAre());
    return inputs / "baseline.json";
  }

  Strings broken_rules(Strings arguments) {
    arguments.insert(arguments.begin(), {"gate", "--json"});
    const test::Outcome outcome = run_wavetank(arguments);
    report = json::parse(outcome.out);
    Strings rules;
    for (const json& violation : report["violations"]) rules.push_back(violation["rule"]);
    EXPECT_EQ(outcome.status, rules.empty() ? 0 : 1) << outcome.err;
    return rules;
  }

  std::string first(const char* key) { return report["violations"].at(0).at(key); }

  test::GpuInputs inputs;
  json report;
};

TEST_F(GateTest, EachLimitFailsOnlyPastItsValue) {
  const std::string file = build(kCalm + holding(160));
  const std::string notes = test::run_tool({"llvm-readelf-22", "--notes", file});
  const auto of_hungry = [&](const std::string& key) { return std::stoi(notes.substr(notes.rfind(key) + key.size())); };
  const struct {
    const char *option, *rule;
    int passing, failing;
  } cases[] = {
      {"--max-spills", "spills", of_hungry(".vgpr_spill_count:"), of_hungry(".vgpr_spill_count:") - 1},
      {"--max-scratch", "scratch", of_hungry(".private_segment_fixed_size:"),
       of_hungry(".private_segment_fixed_size:") - 1},
      {"--min-occupancy", "occupancy", 4, 5},  // 128 of 512 VGPRs.
  };
  for (const auto& c : cases) {
    EXPECT_THAT(broken_rules({file, c.option, std::to_string(c.passing)}), ElementsAre());
    EXPECT_THAT(broken_rules({file, c.option, std::to_string(c.failing)}), ElementsAre(c.rule));
    EXPECT_EQ(first("name"), "hungry(float volatile*)");
    EXPECT_EQ(first("target"), "gfx942");
  }
  EXPECT_THAT(broken_rules({file, "--max-spills", "0", "--match", "calm"}), ElementsAre());
  EXPECT_THAT(broken_rules({file, "--device", "mi300x", "--device", "mi250x"}), ElementsAre("device"));
  EXPECT_THAT(broken_rules({build("__global__ void k(void (*call)()) { call(); }"), "--max-scratch", "99999"}),
              ElementsAre("scratch"));
  EXPECT_THAT(broken_rules({file, "--max-spills", "0", "--target", "gfx90a"}), ElementsAre("missing-kernels"))
      << "checking nothing is no pass";
}

TEST_F(GateTest, OnlyContractedFmasCount) {
  const std::string source = "__global__ void k(double* p) { p[0] = (p[1] * p[2] - p[3] * p[4]) / p[5]; }";
  const std::string fused = build(source), exact = build(source, {"-ffp-contract=off"});
  EXPECT_THAT(broken_rules({exact, "--max-fmas", "0"}), ElementsAre());
  EXPECT_THAT(broken_rules({fused, "--max-fmas", "1"}), ElementsAre());
  EXPECT_THAT(broken_rules({fused, "--max-fmas", "0"}), ElementsAre("fmas"));
  EXPECT_THAT(broken_rules({fused, "--baseline", baseline_of(exact, {"--fmas"})}), ElementsAre("fmas"));
}

TEST_F(GateTest, OnlyRegressionsFailAgainstABaseline) {
  const std::string baseline = baseline_of(build(kCalm + holding(160)));
  const struct {
    const char* why;
    std::string source;
    Strings rules, rules_with_limit;
  } cases[] = {
      {"it gains a parameter", kCalm + holding(160, "hungry", ", int"), {}, {}},
      {"it is renamed", kCalm + holding(160, "greedy"), {}, {}},
      {"it improves", kCalm + holding(150), {}, {}},
      {"it gains a parameter and gets worse",
       kCalm + holding(170, "hungry", ", int"),
       {"spills", "scratch"},
       {"spills"}},
      {"a copy is not accepted with it", kCalm + holding(160) + holding(160, "twin"), {"spills"}, {"spills"}},
  };
  for (const auto& c : cases) {
    const std::string file = build(c.source);
    EXPECT_EQ(broken_rules({file, "--baseline", baseline}), c.rules) << c.why;
    EXPECT_EQ(broken_rules({file, "--baseline", baseline, "--max-spills", "0"}), c.rules_with_limit) << c.why;
    EXPECT_EQ(report["stale"], json::array()) << c.why;
  }
  EXPECT_THAT(broken_rules({build(kCalm), "--baseline", baseline}), ElementsAre());
  EXPECT_EQ(report["stale"].at(0)["name"], "hungry(float volatile*)");
}

TEST_F(GateTest, ATargetThatLostItsKernelsFails) {
  std::string source;
  for (int i = 0; i < 20; ++i)
    source += fmt::format("{}__global__ void k{}(int* p) {{ *p = {}; }}\n", i == 3 ? "#if !(LOST)\n" : "", i, i);
  const auto release = [&](const std::string& lost, const Strings& targets = {"gfx90a", "gfx942"}) {
    return inputs.hip_object(source + "#endif", targets, {"-DLOST=" + lost});
  };
  const std::string whole = release("0"), broken = release("__gfx942__"), baseline = baseline_of(whole);

  EXPECT_THAT(broken_rules({broken}), ElementsAre("missing-kernels"));
  EXPECT_EQ(first("target"), "gfx942");
  EXPECT_EQ(first("message"), "kernels: 3, where gfx90a has 20");
  EXPECT_THAT(broken_rules({broken, "--baseline", baseline}), ElementsAre("missing-kernels", "missing-kernels"));
  EXPECT_THAT(first("message"), HasSubstr("the baseline has 20"));
  EXPECT_THAT(broken_rules({release("1"), "--baseline", baseline}), ElementsAre("missing-kernels", "missing-kernels"))
      << "both lost them";
  EXPECT_THAT(broken_rules({release("0", {"gfx90a"}), "--baseline", baseline}), ElementsAre("missing-kernels"))
      << "a target was dropped";

  EXPECT_THAT(broken_rules({broken, "--baseline", baseline, "--target", "gfx90a"}), ElementsAre());
  EXPECT_THAT(broken_rules({broken, "--min-kernels", "15"}), ElementsAre());
  EXPECT_THAT(broken_rules({broken, "--baseline", baseline_of(broken)}), ElementsAre()) << "the gap was accepted";
  EXPECT_THAT(broken_rules({whole, "--baseline", baseline_of(release("0", {"gfx90a:xnack-", "gfx90a:xnack+"}))}),
              ElementsAre())
      << "one image took the place of two";
}

TEST_F(GateTest, ABadBaselineIsNamedAndAGoodOneIsNeverLost) {
  const std::string file = build(kCalm);
  const std::pair<std::string, const char*> cases[] = {
      {R"({"wavetank_baseline": 2, "kernels": []})", "format version 2"},
      {R"({"kernels": []})", "not a baseline"},
      {R"({"wavetank_baseline": 1, "kernels": [{"symbol": "k", "target": "gfx942", "spills": 1}]})",
       "kernels[0]: unknown key \"spills\""},
      {R"({"wavetank_baseline": 1, "kernels": [{"symbol": "k", "target": "gfx942", "vgprs": "1"}]})", "vgprs must be"},
      {"{\"wavetank_baseline\": 1,\n<<<<<<< HEAD\n", "line 2"},
  };
  for (const auto& [text, message] : cases) {
    const test::Outcome outcome = run_wavetank({"gate", file, "--baseline", inputs.write("bad.json", text)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("bad.json"), HasSubstr(message)));
  }

  const std::string baseline = baseline_of(file), text = test::read_file(baseline);
  EXPECT_EQ(run_wavetank({"gate", file, inputs / "absent", "--write-baseline", baseline}).status, 2);
  EXPECT_EQ(test::read_file(baseline), text);
  EXPECT_THAT(broken_rules({file, "--baseline", inputs.write("windows.json", "\xef\xbb\xbf" + text + "\r\n")}),
              ElementsAre());
}

TEST_F(GateTest, SarifPointsAtTheKernelsSource) {
  const std::string sarif = inputs / "gate.sarif";
  const auto result_for = [&](const std::string& file) {
    broken_rules({file, "--max-spills", "0", "--sarif", sarif});
    const json log = json::parse(test::read_file(sarif));
    EXPECT_EQ(log["version"], "2.1.0");
    const json& result = log["runs"][0]["results"].at(0);
    EXPECT_EQ(log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"].get<int>()]["id"], "spills");
    return result["locations"][0]["physicalLocation"];
  };
  const json with_lines = result_for(build(kCalm + holding(160), {"-gline-tables-only"}));
  EXPECT_THAT(with_lines["artifactLocation"]["uri"].get<std::string>(), testing::EndsWith(".hip"));
  EXPECT_EQ(with_lines["region"]["startLine"], 3) << "its first statement";
  const json without = result_for(inputs.write("a b#.co", test::read_file(build(holding(160)))));
  EXPECT_THAT(without["artifactLocation"]["uri"].get<std::string>(), testing::EndsWith("/a%20b%23.co"));
}

TEST_F(GateTest, DiffListsWhatChanged) {
  const std::string before =
      build(kCalm + holding(100) + holding(8, "old_name") + "__global__ void gone(int* p) { *p = 2; }");
  const std::string after =
      build(kCalm + holding(160) + holding(8, "new_name") + "__global__ void fresh(int* p) { *p = 3; }");
  for (const std::string& old_side : {before, baseline_of(before)}) {
    const test::Outcome outcome = run_wavetank({"diff", old_side, after, "--json"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const json changes = json::parse(outcome.out)["changes"];
    std::map<std::string, json> by_status;
    for (const json& change : changes) by_status[change["status"]] = change;
    EXPECT_EQ(changes.size(), 4);
    EXPECT_EQ(by_status["added"]["name"], "fresh(int*)");
    EXPECT_EQ(by_status["added"]["old"], nullptr);
    EXPECT_EQ(by_status["removed"]["name"], "gone(int*)");
    EXPECT_EQ(by_status["renamed"]["old"]["name"], "old_name(float volatile*)");
    EXPECT_EQ(by_status["changed"]["old"]["vgpr_spills"], 0);
    EXPECT_GT(by_status["changed"]["new"]["vgpr_spills"], 0);
  }
  EXPECT_THAT(run_wavetank({"diff", before, after}).out, HasSubstr("VGPR spills 0 -> "));
  EXPECT_EQ(run_wavetank({"diff", after, after}).out, "Kernels that differ: 0 of 4\n");
  EXPECT_EQ(run_wavetank({"diff", inputs / "absent", after}).status, 2);
  const std::string commented = inputs.write("commented", "// Ours\n" + test::read_file(inputs / "baseline.json"));
  EXPECT_THAT(run_wavetank({"diff", commented, after}).err, HasSubstr("not valid JSON"));
}

TEST_F(GateTest, AFittingDeviceDoesNotHideThatNoKernelWasChecked) {
  const std::string file = build(kCalm), bitcode = inputs.hip_object(kCalm, {"gfx942"}, {"-fgpu-rdc"});
  const auto kNoKernel = ElementsAre("missing-kernels");
  EXPECT_THAT(broken_rules({file, "--device", "gfx942", "--max-spills", "0", "--match", "clam"}), kNoKernel);
  EXPECT_THAT(broken_rules({file, "--device", "gfx942", "--baseline", baseline_of(file), "--target", "gfx906"}),
              kNoKernel);
  EXPECT_THAT(broken_rules({bitcode, "--device", "gfx942", "--max-spills", "0"}), kNoKernel);
  EXPECT_THAT(broken_rules({bitcode, "--device", "gfx942"}), ElementsAre());
}

TEST_F(GateTest, FmasAreNotComparedWithABaselineThatHasNone) {
  const std::string file = build(kCalm), baseline = baseline_of(file);
  for (const Strings& command :
       {Strings{"gate", file, "--baseline", baseline, "--fmas"}, {"diff", baseline, file, "--fmas"}}) {
    const test::Outcome outcome = run_wavetank(command);
    EXPECT_EQ(outcome.status, 2) << command[0];
    EXPECT_THAT(outcome.err, HasSubstr("has no counts of FMAs"));
  }
}

}  // namespace
}  // namespace wavetank
