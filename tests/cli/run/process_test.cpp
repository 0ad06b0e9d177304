#include "support/process.h"

#include <gmock/gmock.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

namespace wavetank::test {
namespace {

using testing::HasSubstr;

bool is_alive(pid_t process) { return kill(process, 0) == 0; }

// `wavetank run` on a terminal of its own.
class TerminalRun {
 public:
  explicit TerminalRun(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {wavetank_program(), "run"});
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);
    process_ = forkpty(&terminal_, nullptr, nullptr, nullptr);
    if (process_ != 0) return;
    // A test that was started in the background has them ignored.
    for (const int signal : {SIGINT, SIGHUP}) std::signal(signal, SIG_DFL);
    execv(argv[0], argv.data());
    _exit(127);
  }
  ~TerminalRun() { close(terminal_); }

  // All the output so far, once it holds `text` or has ended.
  const std::string& read_until(std::string_view text) {
    for (char byte = 0; output_.find(text) == std::string::npos && read(terminal_, &byte, 1) == 1;) output_ += byte;
    return output_;
  }
  void press_ctrl_c() const { EXPECT_EQ(write(terminal_, "\x03", 1), 1); }
  void send(int signal) const { kill(process_, signal); }
  int wait_status() const {
    int status = 0;
    waitpid(process_, &status, 0);
    return status;
  }

 private:
  int terminal_ = -1;
  pid_t process_ = 0;
  std::string output_;
};

TEST(Run, PassesOnArgumentsOutputAndStatus) {
  // With or without "--", options after the program's name are the program's.
  for (const char* separator : {"--", "--engine=interpreter"}) {
    const Outcome run = run_wavetank({"run", separator, "sh", "-c", R"(printf '%s|' "$@"; echo e >&2; exit 7)", "sh",
                                      "--threads", "a b", "", "--", "[x,y]", "--x=", "--help"});
    EXPECT_EQ(run.status, 7);
    EXPECT_EQ(run.out, "--threads|a b||--|[x,y]|--x=|--help|");
    EXPECT_EQ(run.err, "e\n");
  }
}

TEST(Run, DiesOfTheSignalThatEndedTheProgramAndStillReports) {
  const TempFolder folder;
  TerminalRun run({"--report", folder / "report.json", "--", "sh", "-c", "ulimit -c 0; kill -ABRT $$"});
  const int status = run.wait_status();
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
  EXPECT_THAT(read_file(folder / "report.json"), HasSubstr("\"findings\": []"));
}

TEST(Run, KeepsTheUsersLibraryPathBehindItsOwn) {
  const Outcome outcome =
      run({"env", "LD_LIBRARY_PATH=/mine", wavetank_program(), "run", "printenv", "LD_LIBRARY_PATH"});
  EXPECT_THAT(outcome.out, testing::EndsWith("/lib/wavetank:/mine\n"));
}

TEST(Run, NamesTheCauseOfBadUsageAndStartsNothing) {
  const TempFolder folder;
  const std::string plain = folder.write("plain", "text"), script = folder.write("script", "#!/no/such/shell\n");
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  const struct {
    std::vector<std::string> arguments;
    const char* message;
  } cases[] = {
      {{"--", folder / "absent"}, "absent: there is no such file"},
      {{"--", "no-such-program"}, "no-such-program: it is not on PATH"},
      {{"--", folder.path()}, "it is a folder"},
      {{"--", plain}, "Permission denied"},
      {{"--", script}, "the interpreter that it names does not exist"},
      {{}, "PROGRAM is required"},
      {{"--device", "gfx90z", "--", "echo"}, "gfx90z"},
      {{"--device", "gfx11-generic", "--", "echo"}, "generic"},
      {{"--threads", "0", "--", "echo"}, "--threads is 0"},
      {{"--threads", "-18446744073709551615", "--", "echo"}, "--threads: it cannot be negative"},
      {{"--timeout", "-1", "--", "echo"}, "--timeout is -1"},
      {{"--timeout", "nan", "--", "echo"}, "--timeout is nan"},
      {{"--report", folder / "absent/report.json", "--", "echo"}, "report.json: No such file"},
      {{"--report", script, "--", script}, "it is an input"},
      {{"--report", plain, "--suppress", plain, "--", "echo"}, "it is an input"},
      {{"--sarif", plain, "--device", plain, "--", "echo"}, "it is an input"},
      {{"--report", folder / "out", "--sarif", folder / "./out", "--", "echo"}, "two options name it"},
      {{"--timeout", "", "--", "echo"}, "--timeout: its value is empty"},
      {{"--profile=", "--", "echo"}, "--profile: its value is empty"},
      {{"--check", "speed", "--", "echo"}, "there is no check called"},
  };
  for (auto c : cases) {
    c.arguments.insert(c.arguments.begin(), "run");
    const Outcome run = run_wavetank(c.arguments);
    EXPECT_EQ(run.status, 2) << c.message;
    EXPECT_THAT(run.err, HasSubstr(c.message));
    EXPECT_EQ(run.out, "");
  }
}

TEST(Run, InterruptedLeavesNoProcess) {
  for (const int signal : {SIGINT, SIGTERM}) {
    // A shell's background job ignores Ctrl-C, and is not told of a signal that is sent to the shell.
    TerminalRun run({"--", "sh", "-c", "$0 hang & echo $!; wait", MISTAKES});
    const pid_t orphan = std::stoi(run.read_until("launched"));
    ASSERT_TRUE(is_alive(orphan));
    signal == SIGINT ? run.press_ctrl_c() : run.send(signal);
    const int status = run.wait_status();
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal);
    EXPECT_FALSE(is_alive(orphan));
  }
}

TEST(Run, LeavesNothingButItsReportHoweverWorkInFlightEnds) {
  // Any process that outlives `run` becomes our child.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const struct {
    const char* mistake;
    int signal;
  } cases[] = {{"no-wait", 0}, {"fork", 0}, {"hang", SIGINT}, {"hang", SIGTERM}, {"hang", SIGHUP}};
  for (const auto& c : cases) {
    SCOPED_TRACE(std::string(c.mistake) + " " + std::to_string(c.signal));
    const TempFolder folder;
    TerminalRun run({"--report", folder / "report.json", "--", "env", "--chdir", folder.path(),
                     "TMPDIR=" + folder.path().string(), "HOME=" + folder.path().string(), MISTAKES, c.mistake});
    if (c.signal != 0) {
      run.read_until("launched");
      c.signal == SIGINT ? run.press_ctrl_c() : run.send(c.signal);
    }
    const int status = run.wait_status();
    EXPECT_EQ(WIFSIGNALED(status) ? WTERMSIG(status) : -WEXITSTATUS(status), c.signal);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
    EXPECT_THAT(read_file(folder / "report.json"), HasSubstr("\"findings\": []"));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST(Run, LetsTheProgramHandleASignal) {
  TerminalRun run({"--", "sh", "-c", "trap 'exit 5' TERM; echo ready; sleep 100 & wait"});
  run.read_until("ready");
  run.send(SIGTERM);
  const int status = run.wait_status();
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

TEST(Run, TimeoutKillsWhatIgnoresSignalsOrHasLeftTheSession) {
  const Outcome run =
      run_wavetank({"run", "--timeout", "1", "--", "sh", "-c", "trap '' TERM INT; setsid sleep 100 & echo $!; wait"});
  EXPECT_EQ(run.status, 1);
  EXPECT_FALSE(is_alive(std::stoi(run.out)));
}

TEST(Run, ColoursAReportOnATerminal) {
  for (const bool wanted : {true, false}) {
    TerminalRun run({"--", "env", wanted ? "NO_COLOR=" : "NO_COLOR=1", MISTAKES, "far"});
    EXPECT_EQ(run.read_until("allocation").find('\x1b') != std::string::npos, wanted);
    EXPECT_EQ(WEXITSTATUS(run.wait_status()), 1);
  }
}

TEST(Run, RocminfoListsEachDevice) {
  const Outcome plain = run_wavetank({"run", "--", "rocminfo"});
  EXPECT_EQ(plain.status, 0);
  EXPECT_EQ(plain.err, "");
  EXPECT_THAT(plain.out, HasSubstr("amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"));

  const std::string two = run_wavetank({"run", "--device", "MI300X", "--device", "gfx1100", "rocminfo"}).out;
  EXPECT_THAT(two, testing::ContainsRegex("Agent 2.*MI300X.*Compute Unit: +304.*--gfx942.*Agent 3.*--gfx1100"));
}

TEST(Run, PresentsTheProcessorThatTheOverrideNames) {
  const auto with_override = [](const std::string& version) {
    return run(
        {"env", "HSA_OVERRIDE_GFX_VERSION=" + version, wavetank_program(), "run", "--device", "rx6600", "rocminfo"});
  };
  EXPECT_THAT(with_override("").out, HasSubstr("amdhsa--gfx1032"));
  EXPECT_THAT(with_override(" 10.3.0").out, HasSubstr("amdhsa--gfx1030"));
  EXPECT_THAT(with_override("11.0.0").err, HasSubstr("names gfx1100, but gfx1032 is of another generation"));
  EXPECT_THAT(with_override("gfx1030").err, HasSubstr("such as 10.3.0"));
}

TEST(Run, LetsTheProcessChooseXnackWhereLinuxDoes) {
  const auto with_xnack = [](const std::string& value, const std::string& device) {
    return run({"env", "HSA_XNACK=" + value, wavetank_program(), "run", "--device", device, "rocminfo"}).out;
  };
  EXPECT_THAT(with_xnack("1", "mi250x"), HasSubstr("gfx90a:sramecc+:xnack+"));
  EXPECT_THAT(with_xnack("0", "gfx942:xnack+"), HasSubstr("gfx942:sramecc+:xnack-"));
  EXPECT_THAT(with_xnack("1", "gfx906"), HasSubstr("gfx906:sramecc+:xnack-"));
}

TEST(Run, GivesBackTheDescriptionThatWentIn) {
  const std::string devices = R"([{"arch": "gfx90a:sramecc-:xnack+", "name": "Odd one", "num_cu": 6, "num_chiplets": 3,
      "max_threads_per_cu": 640, "max_threads_per_block": 320, "max_shared_memory_per_block": 4096,
      "memory_bytes": 123456789}, {"arch": "gfx1030", "wavefront_size": 64}])";
  const Outcome described = run_wavetank({"devices", "--json", devices});
  ASSERT_EQ(described.status, 0) << described.err;
  EXPECT_EQ(run_wavetank({"run", "--device", devices, "--", wavetank_program(), "devices", "--json"}).out,
            described.out);
}

TEST(Run, StartsAsManyWorkersAsAskedFor) {
  const auto threads_with = [](const char* option) {
    TerminalRun run({option, "--", "sh", "-c", "echo $$; exec $0 hang", MISTAKES});
    const std::string process = std::to_string(std::stoi(run.read_until("launched")));
    const auto count = std::distance(std::filesystem::directory_iterator("/proc/" + process + "/task"), {});
    run.send(SIGTERM);
    run.wait_status();
    return count;
  };
  EXPECT_EQ(threads_with("--threads=4") - threads_with("--threads=1"), 3);
}

}  // namespace
}  // namespace wavetank::test
