// A limit on file size fails a write part of the way through, as a full disk does, and needs no privilege.
#include <gmock/gmock.h>

#include "support/gpu_inputs.h"

namespace wavetank::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr std::string_view kKernel = "kernel void k(global int* out) { out[1] = 1; }";

// Each names its output OUT, or is `extract`. IN is a code object.
constexpr const char* kWriters[] = {
    "gate IN --write-baseline OUT", "gate IN --max-spills 0 --sarif OUT",
    "kernels IN --html OUT",        "descriptor IN --set float_denorm_mode_32=0 -o OUT",
    "run --report OUT -- true",     "run --sarif OUT -- true",
    "run --profile OUT -- true",    "launch IN k --grid 1 --block 1 --arg out:OUT:i32:1000",
};

class FullDisk : public testing::Test {
 protected:
  // Its messages go through a pipe, which has no size to limit.
  Outcome run_in_folder(const std::string& prefix, const std::string& command) const {
    return run({"bash", "-c", R"(cd "$1" && set -o pipefail && )" + prefix + R"( "$0" )" + command + " 2>&1 | cat",
                wavetank_program(), folder_.path()});
  }

  void expect_kept(const std::string& command, const std::string& name) const {
    SCOPED_TRACE(command);
    ASSERT_EQ(run_in_folder("", command).status, 0);
    ASSERT_GT(fs::file_size(folder_ / name), 64U);
    const std::string path = folder_.write(name, "a good one");
    const auto files = [&] { return std::distance(fs::directory_iterator(folder_.path()), {}); };
    const auto before = files();

    const Outcome outcome = run_in_folder("prlimit --fsize=64", command);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.out, HasSubstr(name + ": File too large"));
    EXPECT_EQ(read_file(path), "a good one");
    EXPECT_EQ(files(), before);
  }

  void SetUp() override { fs::copy_file(GpuInputs().opencl(kKernel, "gfx90a"), folder_ / "IN"); }

  const TempFolder folder_;
};

TEST_F(FullDisk, IsAnErrorThatKeepsTheOldFileAndLeavesNoOther) {
  for (const char* command : kWriters) expect_kept(command, "OUT");
  expect_kept("extract IN -o .", "IN.gfx90a.0.hsaco");
}

TEST_F(FullDisk, IsAnErrorOnADeviceToo) {
  fs::create_symlink("/dev/full", folder_ / "OUT");
  for (const char* command : kWriters) {
    const Outcome outcome = run_in_folder("", command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.out, HasSubstr("OUT: No space left on device")) << command;
  }
}

TEST_F(FullDisk, IsAnErrorOnStandardOutput) {
  for (const char* command : {"images IN", "kernels IN --json", "disasm IN", "fma IN", "descriptor IN", "isa IN",
                              "devices gfx90a", "select IN --device gfx90a", "diff IN IN --json",
                              "gate IN --max-spills 0 --json", "manual", "completion bash"}) {
    const Outcome outcome = run_in_folder(R"(sh -c '"$@" >/dev/full' sh)", command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.out, HasSubstr("cannot write all of the standard output")) << command;
  }
}

// The empty report would fit, and would be wrong.
TEST_F(FullDisk, LosesNoFinding) {
  const std::string overrun = "launch IN k --grid 1 --block 1 --arg zeros:i32:1 --check memory --report OUT";
  ASSERT_EQ(run_in_folder("", overrun).status, 1);
  const std::string good = read_file(folder_ / "OUT");
  const Outcome outcome = run_in_folder("prlimit --fsize=300", overrun);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, HasSubstr("the limit on file size (ulimit -f) is 300 bytes"));
  EXPECT_EQ(read_file(folder_ / "OUT"), good);
}

TEST_F(FullDisk, OrAClosedPipeForMessagesCostsNeitherTheReportNorTheStatus) {
  const std::string overrun = "launch IN k --grid 1 --block 1 --arg zeros:i32:1 --check memory --report OUT";
  for (const char* lose_messages : {"exec 2>/dev/full", "exec 2>&-", "exec 2> >(:); wait $!"}) {
    fs::remove(folder_ / "OUT");
    const std::string prefix = std::string("bash -c '") + lose_messages + R"(; exec "$@"' bash)";
    EXPECT_EQ(run_in_folder(prefix, overrun).status, 1) << lose_messages;
    EXPECT_TRUE(fs::exists(folder_ / "OUT")) << lose_messages;
  }
}

}  // namespace
}  // namespace wavetank::test
