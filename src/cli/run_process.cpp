// The program stays in our process group, so that it keeps the terminal and job control works. A group therefore
// cannot be used to kill it. Instead this process adopts its orphans, and kills its own children until none is left.
#include "cli/run_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/exit_status.h"
#include "cli/terminal.h"
#include "runtime/clock.h"
#include "runtime/processes.h"

namespace wavetank {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToReport = 10s;

std::string why_not_started(const std::string& program, int error) {
  std::error_code ignored;
  const bool is_path = program.find('/') != std::string::npos;
  if (is_path && std::filesystem::is_directory(program, ignored)) return "it is a folder";
  if (error != ENOENT) return std::strerror(error);
  const bool exists = std::filesystem::exists(program, ignored);
  if (is_path) return exists ? "the interpreter that it names does not exist" : "there is no such file";
  return exists ? fmt::format("it is not on PATH; for the one in this folder, write ./{}", program)
                : "it is not on PATH";
}

// As fork, but the child dies with this process.
pid_t fork_with(const sigset_t& signal_mask) {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
  }
  return child;
}

pid_t start(const std::function<void()>& function, const sigset_t& signal_mask) {
  const pid_t child = fork_with(signal_mask);
  if (child < 0) throw Error("cannot start a process: {}", std::strerror(errno));
  if (child != 0) return child;
  try {
    function();
  } catch (const std::exception& error) {
    print_message(error.what());
    std::exit(kExitBadInput);
  }
  std::exit(kExitSuccess);
}

pid_t start(const std::vector<std::string>& arguments, const sigset_t& signal_mask) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  // The child writes to it only if it could not become the program.
  int failure[2];
  const pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork_with(signal_mask) : -1;
  if (child < 0) throw Error("cannot start {}: {}", arguments[0], std::strerror(errno));
  if (child == 0) {
    execvp(argv[0], argv.data());
    const int error = errno;
    write(failure[1], &error, sizeof error);
    _exit(kExitBadInput);
  }
  close(failure[1]);
  int error = 0;
  const bool failed = read(failure[0], &error, sizeof error) > 0;
  close(failure[0]);
  if (!failed) return child;
  waitpid(child, nullptr, 0);
  throw Error("cannot start {}: {}", arguments[0], why_not_started(arguments[0], error));
}

void kill_descendants() {
  for (;;) {
    std::vector<pid_t> killed = own_children();
    // One that has become another user cannot be killed, and must not be waited for.
    std::erase_if(killed, [](pid_t child) { return kill(child, SIGKILL) != 0; });
    if (killed.empty()) return;
    for (const pid_t child : killed) waitpid(child, nullptr, 0);
  }
}

// Returns 0 at the deadline.
int next_signal(const sigset_t& signals, std::optional<u64> deadline, siginfo_t& info) {
  for (;;) {
    const u64 now = timestamp();
    if (deadline && now >= *deadline) return 0;
    const u64 left = deadline ? *deadline - now : 0;
    const timespec wait{time_t(left / kTimestampsPerSecond), long(left % kTimestampsPerSecond)};
    if (const int signal = sigtimedwait(&signals, &info, deadline ? &wait : nullptr); signal > 0) return signal;
  }
}

// Collects every child that has ended, orphans too, and says how `program` did if it is among them.
std::optional<Ending> reap(pid_t program) {
  std::optional<Ending> ending;
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child != program) continue;
    ending = WIFEXITED(status) ? Ending{.status = WEXITSTATUS(status)} : Ending{.signal = WTERMSIG(status)};
  }
  return ending;
}

}  // namespace

Ending run_process(const ProcessBody& body, std::optional<u64> deadline, const std::function<bool()>& is_reporting) {
  // They stay blocked afterwards, so that a second Ctrl-C cannot cost the report.
  sigset_t signals, previous;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, &previous);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t program = std::visit([&](const auto& what) { return start(what, previous); }, body);
  // Whoever reads the messages may go, which must not cost the report.
  std::signal(SIGPIPE, SIG_IGN);

  std::optional<Ending> ending;
  bool interrupted = false;
  siginfo_t info{};
  while (const int signal = ending ? 0 : next_signal(signals, deadline, info)) {
    if (signal == SIGCHLD) {
      ending = reap(program);
      continue;
    }
    interrupted = interrupted || (signal != SIGUSR1 && signal != SIGUSR2);
    // The terminal sends these two to the whole group, so the program has had them already.
    const bool from_keyboard = info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (!from_keyboard) kill(program, signal);
  }

  // The runtime ends its own process at the deadline, and may have been quicker than we were.
  if (deadline && timestamp() >= *deadline) {
    const Clock::time_point last = Clock::now() + kTimeToReport;
    while (is_reporting() && Clock::now() < last) std::this_thread::sleep_for(5ms);
    ending = Ending{.timed_out = true};
  }
  if (interrupted || ending->timed_out) kill_descendants();
  return *ending;
}

void die_of(int signal) {
  // The program's core file is the one worth having.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  // The first process of a container is immune to its own signals, and gives the status that a shell would show.
  constexpr int kShellSignalBase = 128;
  _exit(kShellSignalBase + signal);
}

}  // namespace wavetank
