// The commands `descriptor`, `devices` and `select`.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using test::run_wavetank;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Strings = std::vector<std::string>;

constexpr std::string_view kKernels = "__global__ void first(int* p) { *p = 1; } __global__ void second() {}";

json json_of(Strings arguments, int status) {
  arguments.emplace_back("--json");
  const test::Outcome outcome = run_wavetank(arguments);
  EXPECT_EQ(outcome.status, status) << outcome.err;
  return json::parse(outcome.out);
}

std::string reasons(const json& report) { return report["devices"][0]["reasons"].dump(); }

class DeviceCommandsTest : public testing::Test {
 protected:
  std::string library(const std::string& name, const Strings& targets, const Strings& flags = {}) {
    fs::create_directories(fs::path(inputs / name).parent_path());
    return inputs.shared_library(name, {inputs.hip_object(kKernels, targets)}, flags);
  }

  test::GpuInputs inputs;
};

TEST_F(DeviceCommandsTest, SetRewritesOnlyTheChosenDescriptor) {
  const std::string before = library("lib.so", {"gfx90a", "gfx1250"}), after = inputs / "after.so";
  const test::Outcome outcome = run_wavetank(
      {"descriptor", before, "--target", "gfx1250", "--match", "second", "--set", "TCP_SPLIT = 0x5", "-o", after});
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  const std::string old_bytes = test::read_file(before), new_bytes = test::read_file(after);
  ASSERT_EQ(old_bytes.size(), new_bytes.size());
  std::vector<int> flipped;
  for (size_t i = 0; i < old_bytes.size(); ++i)
    if (old_bytes[i] != new_bytes[i]) flipped.push_back(old_bytes[i] ^ new_bytes[i]);
  EXPECT_EQ(flipped, std::vector{5 << (18 % 8)});

  const json entry = json_of({"descriptor", after, "--target", "gfx1250", "--match", "second"}, 0)["descriptors"].at(0);
  EXPECT_EQ(entry["symbol"], "_Z6secondv.kd");
  EXPECT_EQ(entry["fields"]["tcp_split"], 5);
  EXPECT_EQ(entry["words"]["tcp_split"], "256 kB of LDS, 192 kB of cache");
  EXPECT_FALSE(entry["fields"].contains("wgp_mode"));
}

TEST_F(DeviceCommandsTest, ARefusedSetWritesNothing) {
  const std::string plain = inputs.hip_code_object(kKernels, "gfx90a"), output = inputs / "out";
  const std::string compressed = inputs.hip_object(kKernels, {"gfx90a"}, {"--offload-compress"});
  const struct {
    std::string file, setting, message;
  } cases[] = {
      {plain, "user_sgpr_count=32", "holds 0 to 31"},
      {plain, "user_sgpr_count=1", "the enabled user SGPRs need"},
      {plain, "kernarg_size=-1", "-1 does not fit"},
      {plain, "kernarg_size=8k", "not a whole number"},
      {plain, "wgp_mode=1", "gfx90a has no field wgp_mode"},
      {plain, "kernarg_size", "expected FIELD=VALUE"},
      {compressed, "tg_split=1", "compressed"},
  };
  for (const auto& c : cases) {
    const test::Outcome outcome = run_wavetank({"descriptor", c.file, "--set", c.setting, "-o", output});
    EXPECT_EQ(outcome.status, 2) << c.setting;
    EXPECT_THAT(outcome.err, HasSubstr(c.message));
    EXPECT_FALSE(fs::exists(output)) << c.setting;
  }
}

TEST_F(DeviceCommandsTest, AnInvalidDescriptorIsAFinding) {
  const std::string file = inputs.hip_code_object(kKernels, "gfx942"), output = inputs / "out";
  const auto errors_after = [&](const std::string& setting, int status) {
    EXPECT_EQ(run_wavetank({"descriptor", file, "--match", "first", "--set", setting, "--force", "-o", output}).status,
              0);
    return json_of({"descriptor", output, "--match", "first"}, status)["descriptors"].at(0)["errors"].dump();
  };
  EXPECT_EQ(errors_after("kernarg_size=0", 0), "[]") << "zero leaves the size unspecified";
  EXPECT_THAT(errors_after("kernarg_size=72", 1), HasSubstr("72 bytes of arguments"));
  EXPECT_THAT(errors_after("user_sgpr_count=0", 1), HasSubstr("user_sgpr_count is 0"));
  EXPECT_THAT(errors_after("kernel_code_entry_byte_offset=-65536", 1), HasSubstr("no code there"));
  // 136 VGPRs leave room for 3 waves on each of 4 SIMDs.
  EXPECT_THAT(errors_after("granulated_workitem_vgpr_count=16", 1), AllOf(HasSubstr("at most 768"), HasSubstr("1024")));
}

TEST_F(DeviceCommandsTest, DevicesReadsItsOwnOutput) {
  const json first = json_of({"devices", "MI300A", "gfx1100"}, 0);
  EXPECT_EQ(first["devices"][0]["num_cu"], 228);
  EXPECT_EQ(json_of({"devices", inputs.write("saved", first.dump())}, 0), first);
  EXPECT_EQ(run_wavetank({"devices", "--flags", "rx 6600", "gfx90a"}).out,
            "--offload-arch=gfx1032 --offload-arch=gfx90a\n");
  EXPECT_THAT(run_wavetank({"devices", R"({"arch": "gfx90a", "name": "a\u001b[2Jb"})"}).out,
              AllOf(HasSubstr("gfx90a"), Not(HasSubstr("\x1b"))));
}

TEST_F(DeviceCommandsTest, TheDevicesOfARunComeBackFromTheRuntimeAndFromRocminfo) {
  const auto described = [](const std::string& device) {
    return json_of({"devices", device, "rx7900xtx"}, 0)["devices"];
  };
  const auto under_run = [](const std::string& device, const Strings& program) {
    Strings command = {test::wavetank_program(), "run", "--device", device, "--device", "rx7900xtx", "--"};
    command.insert(command.end(), program.begin(), program.end());
    return test::run_tool(command);
  };
  json device = {
      {"name", "Small one"},        {"arch", "gfx90a:sramecc-:xnack+"}, {"num_cu", 7},
      {"max_threads_per_cu", 1280}, {"max_threads_per_block", 512},     {"max_shared_memory_per_block", 32768},
      {"memory_bytes", 1 << 30}};
  const std::string saved = inputs.write("node.txt", under_run(device.dump(), {"rocminfo"}));
  EXPECT_EQ(json_of({"devices", saved}, 0)["devices"], described(device.dump()));

  device.update({{"num_chiplets", 3}, {"aspects", {"custom"}}, {"max_threads_per_cu", 1000}});
  EXPECT_EQ(json::parse(under_run(device.dump(), {test::wavetank_program(), "devices", "--json"}))["devices"],
            described(device.dump()));
}

TEST_F(DeviceCommandsTest, RunPicksADeviceThatFitsAndSaysWhyAnotherDoesNot) {
  // Stand-ins for the HIP runtime let the program start on any device, and report which one it was given.
  const std::string stubs = inputs.write("main.c", R"(
      #include <unistd.h>
      int main(int count, char** arguments) { return execv(arguments[1], arguments + 1); }
      void __hipRegisterFatBinary() {} void __hipRegisterFunction() {} void __hipUnregisterFatBinary() {}
      void __hipPopCallConfiguration() {} void hipLaunchKernel() {})");
  const std::string program = inputs / "app";
  test::run_tool({"clang-22", stubs, inputs.hip_object(kKernels, {"gfx1030"}), "-o", program});

  const test::Outcome picked = run_wavetank({"run", "--", program, test::wavetank_program(), "devices", "--flags"});
  EXPECT_EQ(picked.out, "--offload-arch=gfx1030\n");
  EXPECT_EQ(picked.err, "");
  const test::Outcome given = run_wavetank({"run", "--device", "mi250x", "--", program, "/bin/true"});
  EXPECT_EQ(given.status, 0);
  EXPECT_THAT(given.err, AllOf(HasSubstr("app has no image for AMD Instinct MI250X"), HasSubstr("holds gfx1030")));
}

TEST_F(DeviceCommandsTest, SelectNamesTheLibraryThatLacksAnImage) {
  library("deps/libold.so", {"gfx906"});
  const std::string program = library("app", {"gfx90a"}, {"-L" + inputs / "deps", "-lold", "-rpath=$ORIGIN/deps"});
  const json report = json_of({"select", program, "--device", "gfx90a"}, 1);
  EXPECT_EQ(report["devices"][0]["compatible"], false);
  EXPECT_THAT(reasons(report), HasSubstr("deps/libold.so has no image for gfx90a; it holds gfx906"));

  fs::remove(inputs / "deps/libold.so");
  EXPECT_THAT(json_of({"select", program, "--device", "gfx90a"}, 0)["missing_libraries"].dump(),
              HasSubstr("libold.so"));
}

TEST_F(DeviceCommandsTest, SelectFindsTheLibrariesThatTheLoaderDoes) {
  for (const char* folder : {"own", "environment"}) library(std::string(folder) + "/libinner.so", {"gfx906"});
  library("middle/libmiddle.so", {"gfx906"}, {"-L" + inputs / "own", "-linner"});
  const std::string environment = "LD_LIBRARY_PATH=" + inputs / "environment";
  // DT_RPATH goes before the environment and serves indirect dependencies too. DT_RUNPATH does neither.
  for (const char* tags : {"--disable-new-dtags", "--enable-new-dtags"}) {
    const std::string program =
        library("app", {"gfx906"}, {tags, "-L" + inputs / "middle", "-lmiddle", "-rpath=${ORIGIN}/middle:$ORIGIN/own"});
    const test::Outcome outcome =
        test::run({"env", environment, test::wavetank_program(), "select", program, "--device", "mi50", "--json"});
    const json files = json::parse(outcome.out)["files"];
    ASSERT_EQ(files.size(), 3) << outcome.err;
    EXPECT_THAT(test::run_tool({"env", environment, "ldd", program}),
                HasSubstr("libinner.so => " + files[2]["file"].get<std::string>()));
  }
}

TEST_F(DeviceCommandsTest, SelectSaysWhatToChange) {
  const auto reasons_for = [&](const std::string& target, const std::string& device) {
    return reasons(json_of({"select", inputs.hip_object(kKernels, {target}), "--device", device}, 1));
  };
  EXPECT_THAT(reasons_for("gfx1030", "RX 6600"),
              AllOf(HasSubstr("RX 6600, which is gfx1032"), HasSubstr("--offload-arch=gfx1032"),
                    HasSubstr("HSA_OVERRIDE_GFX_VERSION=10.3.0")));
  EXPECT_THAT(reasons_for("gfx90c:xnack-", "gfx90c:xnack+"),
              AllOf(HasSubstr("only xnack differs"), HasSubstr("--offload-arch=gfx90c\"")));
  EXPECT_THAT(reasons_for("gfx908", "mi250x"), Not(HasSubstr("HSA_OVERRIDE_GFX_VERSION")));
}

TEST_F(DeviceCommandsTest, SelectMarksTheGapsInAFolder) {
  library("libs/any.so", {"gfx90a"});
  library("libs/both.so", {"gfx90a:xnack-", "gfx90a:xnack+"});
  library("libs/off.so", {"gfx90a:xnack-"});
  EXPECT_EQ(json_of({"select", inputs / "libs", "--device", "mi250x"}, 0)["selected"], 0);

  const json files = json_of({"select", inputs / "libs", "--device", "gfx90a:xnack+"}, 1)["files"];
  const json full = {{"gfx90a", "full"}, {"gfx90a:xnack+", "full"}, {"gfx90a:xnack-", "full"}};
  EXPECT_EQ(files.at(0)["targets"], full);
  EXPECT_EQ(files.at(1)["targets"], full);
  EXPECT_EQ(files.at(2)["targets"],
            json({{"gfx90a", "partial"}, {"gfx90a:xnack+", "missing"}, {"gfx90a:xnack-", "full"}}));
  EXPECT_THAT(run_wavetank({"select", inputs / "libs", "--device", "mi250x"}).out,
              testing::ContainsRegex("off.so +partly +MISSING +yes"));
}

TEST_F(DeviceCommandsTest, SelectHasNoAnswerWhenEveryDeviceIsRuledOut) {
  const json report = json_of({"select", library("app", {"gfx1030"}), "--device", "gfx1030", "--require", "matrix"}, 1);
  EXPECT_EQ(report["selected"], nullptr);
  EXPECT_THAT(reasons(report), HasSubstr("lacks the required aspect matrix"));
}

}  // namespace
}  // namespace wavetank
