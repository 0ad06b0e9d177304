// No output of a command takes the place of something else of the user's.
#include <gmock/gmock.h>

#include <map>

#include "support/gpu_inputs.h"

namespace wavetank::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

class OutputPaths : public testing::Test {
 protected:
  // In `script`, `launch` starts a kernel that takes two arrays and a number.
  Outcome shell(const std::string& script) const {
    return run({"bash", "-c",
                R"(cd "$1"; wavetank() { "$0" "$@"; }; launch() { "$0" launch build/k k --grid 1 --block 1 "$@"; }; )" +
                    script,
                wavetank_program(), folder_.path()});
  }

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> contents;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_.path()))
      if (entry.is_regular_file()) contents[entry.path()] = read_file(entry);
    return contents;
  }

  void SetUp() override {
    folder_.write("build/k", read_file(GpuInputs().opencl(
                                 "kernel void k(global int* a, global int* b, int c) { b[1] = c; }", "gfx90a")));
    folder_.write("device.json", R"({"arch": "gfx90a"})");
    folder_.write("known", "wavetank-suppressions 1");
    const Outcome made = shell(R"(set -e
      launch --arg out:x.npy:i32:1 --arg out:y.npy:i32:2 --arg 1
      wavetank extract build/k -o images
      llvm-ar-22 rc --thin thin.a build/k
      mkdir bin; cp /bin/true bin/app
      ln -s absent dangling)");
    ASSERT_EQ(made.status, 0) << made.err;
  }

  const TempFolder folder_;
};

TEST_F(OutputPaths, ThatClashAreRefusedAndNothingIsWritten) {
  const char *input = "it is an input", *twice = "two options name it";
  const struct {
    const char *script, *message;
  } cases[] = {
      {"launch --arg in:x.npy --arg in:y.npy --arg 1 --report x.npy", input},
      {"launch --arg null --arg inout:y.npy:z.npy --arg 1 --sarif ./y.npy", input},
      {"launch --arg null --arg in:y.npy --arg value:x.npy --profile x.npy", input},
      {"launch --arg null --arg out:z.npy:i32:2 --arg 1 --report z.npy", twice},
      {"launch --arg null --arg out:build/k:i32:2 --arg 1", input},
      {"launch --arg null --arg out:device.json:i32:2 --arg 1 --device device.json", input},
      {"launch --arg null --arg out:known:i32:2 --arg 1 --suppress known", input},
      {"wavetank run --report x.npy -- cat x.npy", input},
      {"PATH=$PWD/bin wavetank run --report bin/app -- app", input},
      {"wavetank run --report absent --sarif dangling -- true", twice},
      {"wavetank gate build --sarif build/k", input},
      {"wavetank kernels thin.a --html build/k", input},
      {"wavetank extract build/k images/k.gfx90a.0.hsaco -o images; s=$?; rm images/*.hsaco.*; exit $s", input},
  };
  const auto before = files();
  for (const auto& c : cases) {
    const Outcome outcome = shell(c.script);
    EXPECT_EQ(outcome.status, 2) << c.script;
    EXPECT_THAT(outcome.err, HasSubstr(c.message)) << c.script;
    EXPECT_TRUE(files() == before) << c.script;
    for (const auto& [path, contents] : before) folder_.write(path, contents);
  }
}

TEST_F(OutputPaths, MayReplaceAnArrayWithAnArrayAndAnOldReportBesideTheBinaries) {
  const Outcome outcome = shell(R"(set -e
    launch --arg in:y.npy --arg out:y.npy:i32:2 --arg 1
    for again in 1 2; do wavetank gate build --sarif build/gate.sarif; done)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(OutputPaths, MayRewriteADescriptorInPlace) {
  const Outcome outcome = shell(R"(set -e
    for out in copy build/k; do wavetank descriptor build/k --set float_round_mode_32=1 -o $out; done
    cmp copy build/k)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(OutputPaths, ThatNameAStandardStreamAddToTheLogThatItGoesTo) {
  for (const char* command :
       {"wavetank run --report /dev/stdout -- echo printed >>log",
        "ln -s /dev/stderr err; PMI_RANK=1 wavetank run --report err -- sh -c 'echo printed >&2' 2>>log"}) {
    const std::string log = folder_.write("log", "earlier\n");
    EXPECT_EQ(shell(command).status, 0) << command;
    EXPECT_THAT(read_file(log), StartsWith("earlier\nprinted\n{")) << command;
  }
}

TEST_F(OutputPaths, FollowALinkToAFileThatIsNotYetThere) {
  EXPECT_EQ(shell("wavetank run --report dangling -- true").status, 0);
  EXPECT_TRUE(fs::is_symlink(folder_ / "dangling"));
  EXPECT_TRUE(fs::exists(folder_ / "absent"));
}

}  // namespace
}  // namespace wavetank::test
