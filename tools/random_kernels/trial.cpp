#include "trial.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <sstream>

#include "base/bits.h"
#include "base/error.h"
#include "generator.h"
#include "launch/launcher.h"
#include "runtime/clock.h"

namespace wavetank::random_kernels {
namespace {

constexpr u64 kTimeoutSeconds = 60;

// Zeroed, and written through by child processes.
template <typename T>
std::shared_ptr<T> shared_with_children(size_t count) {
  const size_t bytes = count * sizeof(T);
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw Error("cannot map {} bytes: {}", bytes, std::strerror(errno));
  return {static_cast<T*>(pages), [bytes](T* mapped) { munmap(mapped, bytes); }};
}

// Returns what the child had to say, which is nothing if all went well.
std::string in_child(const std::string& log, const std::function<void()>& work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    dup2(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR), STDERR_FILENO);
    try {
      work();
      _exit(0);
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
      _exit(1);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) + ('\n' + test::read_file(log)) : test::read_file(log);
}

u64 element_at(const Output& out, size_t offset, u32 bytes) {
  u64 bits = 0;
  std::memcpy(&bits, &out[offset], bytes);
  return bits;
}

// Slots are numbered in the order of the source, so the first that differs is the nearest to the cause.
std::string first_difference(const HostResult& host, const Output& gpu) {
  for (size_t slot = 0; slot < kSlots; ++slot) {
    const size_t start = slot * kSlotBytes;
    if (std::memcmp(&host.out[start], &gpu[start], kSlotBytes) == 0) continue;
    const SlotUse& use = host.slots[slot];
    if (use.value_bytes == 0) return fmt::format("slot {} is written on the GPU alone", slot);
    const auto is_nan = [&](u64 bits) {
      return use.infinity != 0 && (bits & low_bits(use.element_bytes * 8 - 1)) > use.infinity;
    };
    std::string text;
    size_t count = 0;
    for (size_t at = 0; at < kSlotBytes; at += use.element_bytes) {
      const u64 wanted = element_at(host.out, start + at, use.element_bytes);
      const u64 got = element_at(gpu, start + at, use.element_bytes);
      if (wanted == got || (is_nan(wanted) && is_nan(got)) || ++count > 3) continue;
      text += fmt::format("; id {} element {}: host {:#x}, GPU {:#x}", at / use.value_bytes,
                          at % use.value_bytes / use.element_bytes, wanted, got);
    }
    if (count != 0) return fmt::format("slot {} differs in {} elements{}", slot, count, text);
  }
  return "";
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line + '\n');
  return lines;
}

// Where the statement that starts at `first` ends. It is `first` itself if none starts there.
size_t end_of_statement(const std::vector<std::string>& lines, size_t first) {
  if (first == lines.size() || lines[first].find_first_not_of(' ') < kStatementIndent) return first;
  i64 open = 0;
  for (size_t at = first; at < lines.size(); ++at) {
    for (const char character : lines[at]) {
      open += character == '{' ? 1 : character == '}' ? -1 : 0;
      if (open < 0) return first;
    }
    if (open == 0) return at + 1;
  }
  return first;
}

}  // namespace

Trial::Trial(const Compiler& compiler, const std::string& source)
    : compiler_(compiler), source_(folder_.write("kernels.hip", source)), library_(folder_ / "kernels.so") {
  constexpr std::string_view kStart = "KERNEL(";
  for (const std::string& line : lines_of(source)) {
    if (line.starts_with(kStart)) kernels_.push_back(line.substr(kStart.size(), line.find(')') - kStart.size()));
  }
  if (kernels_.empty()) throw Error("the source has no kernel");
  if (const std::string failure = compiler_.for_host(source_, library_); !failure.empty()) {
    throw Error("for the host, {}", failure);
  }
}

const HostResult* Trial::host_results(u32 wave_size) {
  if (host_results_.contains(wave_size)) return host_results_[wave_size].get();
  const auto results = shared_with_children<HostResult>(kernels_.size());
  const auto done = shared_with_children<size_t>(1);
  const std::string failure = in_child(folder_ / "log", [&] {
    for (; *done < kernels_.size(); ++*done) run_on_host(library_, kernels_[*done], wave_size, results.get()[*done]);
  });
  if (*done < kernels_.size()) throw Error("{} fails on the host: {}", kernels_[*done], failure);
  return (host_results_[wave_size] = results).get();
}

// Returns the first kernel that is left to judge.
size_t Trial::judge_until_fault(const Build& build, size_t first, std::span<Verdict> verdicts) {
  const HostResult* host = host_results(build.wave_size());
  const auto done = shared_with_children<size_t>(1);
  const auto differences = shared_with_children<std::array<char, 512>>(kernels_.size());
  *done = first;
  const std::string failure = in_child(folder_ / "log", [&] {
    Settings settings = Settings::from_environment();
    settings.devices = {as_runnable(find_devices(build.device).front())};
    settings.threads = settings.threads.value_or(1);
    settings.deadline = timestamp() + kTimeoutSeconds * kTimestampsPerSecond;
    Launcher gpu(settings);
    const std::string code = test::read_file(code_object());
    gpu.load({code.data(), code.size()});

    const Workload& given = Workload::get();
    const auto output = std::make_unique<Output>();
    const u64 in = gpu.upload(given.in), out = gpu.allocate(sizeof(Output));
    for (; *done < kernels_.size(); ++*done) {
      const Shape& shape = host[*done].shape;
      gpu.write(out, &given.out, sizeof(Output));
      gpu.launch(kernels_[*done], {std::to_array(shape.grid), std::to_array(shape.block)},
                 {in, out, given.a0, given.a1, given.a2, given.a3, given.a4});
      gpu.read(out, output.get(), sizeof(Output));
      auto& text = differences.get()[*done];
      first_difference(host[*done], *output).copy(text.data(), text.size() - 1);
    }
  });
  for (size_t index = first; index < *done; ++index) {
    const std::string text = differences.get()[index].data();
    if (!text.empty()) verdicts[index] = {Verdict::Kind::kDiffers, text};
  }
  // A checker's findings end nothing, so they are told apart by the kernels that they name.
  size_t blamed = std::min(*done, kernels_.size() - 1);
  for (size_t index = first; index < *done; ++index) {
    if (failure.find(' ' + kernels_[index] + '\n') == std::string::npos) continue;
    verdicts[index] = {Verdict::Kind::kFaults, failure};
    if (*done == kernels_.size()) blamed = index;
  }
  if (*done < kernels_.size() || !failure.empty()) verdicts[blamed] = {Verdict::Kind::kFaults, failure};
  return *done + 1;
}

std::vector<Verdict> Trial::judge(const Build& build) {
  std::vector<Verdict> verdicts(kernels_.size());
  if (const std::string failure = compiler_.for_gpu(source_, build, code_object()); !failure.empty()) {
    std::ranges::fill(verdicts, Verdict{Verdict::Kind::kNotCompiled, failure});
    return verdicts;
  }
  for (size_t next = 0; next < kernels_.size();) next = judge_until_fault(build, next, verdicts);
  return verdicts;
}

std::string shrunk(const Compiler& compiler, const std::string& source, const Build& build) {
  const Verdict::Kind kind = Trial(compiler, source).judge(build).front().kind;
  std::vector<std::string> lines = lines_of(source);
  const auto joined = [](const std::vector<std::string>& all) { return fmt::format("{}", fmt::join(all, "")); };
  // Most statements have no part in a failure, so several are tried at once.
  for (const size_t statements : {6, 2, 1}) {
    for (size_t first = 0; first < lines.size() && kind != Verdict::Kind::kSame;) {
      size_t end = first;
      for (size_t count = 0; count < statements; ++count) end = end_of_statement(lines, end);
      std::vector<std::string> fewer = lines;
      fewer.erase(fewer.begin() + i64(first), fewer.begin() + i64(end));
      if (end != first && Trial(compiler, joined(fewer)).judge(build).front().kind == kind) {
        lines = std::move(fewer);
      } else {
        first = statements == 1 ? first + 1 : std::max(end, first + 1);
      }
    }
  }
  return joined(lines);
}

}  // namespace wavetank::random_kernels
