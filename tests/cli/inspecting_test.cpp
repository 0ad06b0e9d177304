// The commands `images`, `extract` and `kernels`, and through them what all reporting commands share.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using test::run_wavetank;
using Strings = std::vector<std::string>;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kCalm = "__global__ void calm(int* to) { *to = 1; }";
constexpr std::string_view kHungry = R"(
  template <typename T> __global__ void hungry_kernel_with_a_name_too_long_for_a_terminal(volatile T* data) {
    data += thread_index() * 160;
    T held[160];
    _Pragma("unroll") for (int i = 0; i < 160; ++i) held[i] = data[i];
    _Pragma("unroll") for (int i = 0; i < 160; ++i) data[i] = held[159 - i];
  }
  template __global__ void hungry_kernel_with_a_name_too_long_for_a_terminal(volatile float*);)";

Strings lines_of(const std::string& text) {
  Strings lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

Strings column(const json& list, const char* key) {
  Strings values;
  for (const json& entry : list) values.push_back(entry.at(key));
  return values;
}

json report(Strings arguments) {
  arguments.emplace_back("--json");
  const test::Outcome outcome = run_wavetank(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out);
}

class InspectingTest : public testing::Test {
 protected:
  std::string two_kernels() { return inputs.hip_code_object(std::string(kCalm) + std::string(kHungry), "gfx942"); }

  // Compilers refuse most odd names, so one of the same length is swapped in afterwards.
  std::string replace_in(const std::string& path, std::string_view from, std::string_view to) {
    std::string bytes = test::read_file(path);
    for (size_t at = 0; (at = bytes.find(from, at)) != std::string::npos;) bytes.replace(at, from.size(), to);
    return inputs.write("renamed", bytes);
  }

  std::string on_terminal(const std::string& environment, const std::string& arguments) {
    const std::string command =
        fmt::format("stty cols 80 -onlcr; TERM=xterm {} '{}' {}", environment, test::wavetank_program(), arguments);
    return test::run_tool({"script", "-qec", command, "/dev/null"});
  }

  test::GpuInputs inputs;
};

TEST_F(InspectingTest, EveryImageOfACompressedLibraryIsListedAndExtracts) {
  const Strings targets{"gfx90a:xnack+", "gfx90a:xnack-"};
  const std::string library = inputs.shared_library(
      "lib.so", {inputs.hip_object(kCalm, targets, {"--offload-compress"}),
                 inputs.hip_object("__global__ void other() {}", {"gfx1100"}, {"--offload-compress"})});
  const json listed = report({"images", library});
  EXPECT_EQ(listed["schema"], 1);
  EXPECT_THAT(run_wavetank({"--version"}).out, HasSubstr(listed["tool"]["commit"]));
  EXPECT_THAT(column(listed["images"], "target"), ElementsAre("gfx90a:xnack+", "gfx90a:xnack-", "gfx1100"));

  const Strings files = lines_of(run_wavetank({"extract", library, "-o", inputs / "new/folder"}).out);
  ASSERT_EQ(files.size(), 3);
  for (size_t i = 0; i < files.size(); ++i) {
    const json& image = listed["images"][i];
    EXPECT_EQ(image["size"], fs::file_size(files[i]));
    EXPECT_EQ(image["kernels"], 1);
    EXPECT_EQ(image["code_object_version"], 6);
    EXPECT_THAT(test::run_tool({"llvm-readelf-22", "--notes", files[i]}), HasSubstr(image["target"]));
  }

  EXPECT_EQ(report({"images", library, "--target", "GFX90A"})["images"].size(), 2);
  EXPECT_THAT(
      column(report({"images", library, "--target", "gfx90a:xnack-", "--target", "gfx1100"})["images"], "target"),
      ElementsAre("gfx90a:xnack-", "gfx1100"));
  EXPECT_THAT(run_wavetank({"images", library, "--target", "gfx906"}).err,
              HasSubstr("only for gfx1100, gfx90a:xnack+"));
}

TEST_F(InspectingTest, ExtractStaysInsideItsFolder) {
  const std::string bundle =
      inputs.hip_object(kCalm, {"gfx90a"}, {"--offload-device-only", "-emit-llvm", "--gpu-bundle-output"});
  const std::string renamed = replace_in(bundle, "amd-amdhsa--gfx90a", "gfx/../../../../up");
  const Strings first = lines_of(run_wavetank({"extract", renamed, "-o", inputs / "out"}).out);
  ASSERT_EQ(first.size(), 1);
  EXPECT_EQ(fs::canonical(first[0]).parent_path(), fs::canonical(inputs / "out"));

  const std::string outside = inputs.write("outside", "kept");
  fs::remove(first[0]);
  fs::create_symlink(outside, first[0]);
  EXPECT_EQ(run_wavetank({"extract", renamed, "-o", inputs / "out"}).status, 0);
  EXPECT_EQ(test::read_file(outside), "kept");
}

TEST_F(InspectingTest, KernelsComeWorstFirstAndCanBeNarrowed) {
  const std::string file = two_kernels();
  const json kernels = report({"kernels", file})["kernels"];
  ASSERT_THAT(column(kernels, "name"), ElementsAre(HasSubstr("terminal<float>(float volatile*)"), "calm(int*)"));
  EXPECT_EQ(kernels[0]["vgprs"], 128);
  EXPECT_EQ(kernels[0]["waves_per_simd"], 4);
  EXPECT_EQ(kernels[0]["limited_by"], "vgprs");
  EXPECT_THAT(kernels[0]["advice"][0], HasSubstr("__launch_bounds__(256)"));
  EXPECT_EQ(kernels[1]["symbol"], "_Z4calmPi");
  EXPECT_EQ(report({"kernels", file, "--top", "1"})["kernels"], json::array({kernels[0]}));
  EXPECT_EQ(report({"kernels", file, "--match", "^calm\\(int"})["kernels"], json::array({kernels[1]}));
}

TEST_F(InspectingTest, OnlyATerminalGetsColourAndCutNames) {
  const std::string file = two_kernels();
  EXPECT_THAT(on_terminal("NO_COLOR=", "kernels " + file), HasSubstr("\x1b[31m"));
  const std::string plain = on_terminal("NO_COLOR=1", "kernels " + file);
  EXPECT_THAT(plain, AllOf(HasSubstr("...  "), Not(HasSubstr("\x1b"))));
  for (const std::string& line : lines_of(plain)) EXPECT_LE(line.size(), 80) << line;
  EXPECT_THAT(run_wavetank({"kernels", file}).out, AllOf(HasSubstr("terminal<float>  "), Not(HasSubstr("\x1b"))));
}

TEST_F(InspectingTest, NamesStayText) {
  constexpr std::string_view kName = "</script><!--\"\x1b[2J\xff";
  const std::string plain(kName.size(), 'z');
  const std::string file = replace_in(inputs.opencl("kernel void " + plain + "(void) {}", "gfx90a"), plain, kName);
  const std::string expected = "</script><!--\"\x1b[2J\uFFFD";
  EXPECT_EQ(report({"kernels", file})["kernels"][0]["name"], expected);
  EXPECT_THAT(run_wavetank({"kernels", file, "--html", inputs / "page.html"}).out, HasSubstr("\\x1b[2J\\xff"));

  const std::string page = test::read_file(inputs / "page.html");
  const size_t start = page.find('>', page.find("<script id=\"data\"")) + 1;
  const json data = json::parse(page.substr(start, page.find('<', start) - start));
  EXPECT_EQ(data["rows"][0]["kernel"]["name"], expected);
}

TEST_F(InspectingTest, ADamagedFileGivesStatus2BesideTheGoodOnesResults) {
  const std::string good = inputs.hip_code_object(kCalm, "gfx90a");
  const std::string cut = inputs.write("cut\x1b", test::read_file(good).substr(0, 1000));
  for (const char* command : {"images", "kernels"}) {
    const test::Outcome outcome = run_wavetank({command, cut, good, "--json"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("cut\\x1b: at offset 0x"), HasSubstr("expected the section headers")));
    const json result = json::parse(outcome.out);
    EXPECT_THAT(column(result[command], "file"), ElementsAre(good));
    EXPECT_EQ(result["errors"].size(), 1);
  }
}

TEST_F(InspectingTest, BadUsageNamesTheCause) {
  const std::string file = inputs.hip_code_object(kCalm, "gfx90a");
  const struct {
    Strings arguments;
    std::string message;
  } cases[] = {
      {{"images", file, "--json", "--target", "gfx9a0"}, "gfx9a0"},
      {{"kernels", file, "--match", "f(int"}, "is not a regular expression"},
      {{"kernels", file, "--html", inputs / "absent/page.html"}, "absent/page.html: No such file"},
      {{"kernels", file, "--html", file}, "is an input"},
      {{"gate", file, "--sarif", file}, "is an input"},
      {{"gate", file, "--write-baseline", file}, "is an input"},
      {{"gate", file, "--max-spills", ""}, "--max-spills: its value is empty"},
      {{"gate", file, "--baseline", ""}, "--baseline: its value is empty"},
      {{"gate", "--baseline=", file, file}, "--baseline: its value is empty"},
      {{"gate", file, "--min-kernels", "0101"}, "it cannot be 101"},
      {{"extract", file, "-o", file}, "cannot make the folder"},
  };
  for (const auto& c : cases) {
    const test::Outcome outcome = run_wavetank(c.arguments);
    EXPECT_EQ(outcome.status, 2) << c.message;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(c.message));
  }
  EXPECT_EQ(test::run({"sh", "-c", "\"$0\" kernels \"$1\" >/dev/full", test::wavetank_program(), file}).status, 2);
}

}  // namespace
}  // namespace wavetank
