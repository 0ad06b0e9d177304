#include "runtime/rank.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>

#include "base/environment.h"
#include "base/output_file.h"
#include "runtime/processes.h"

namespace wavetank {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeForOtherRanks = 10s;

// Takes the number off the front of `text`.
std::optional<u32> take_number(std::string_view& text) {
  u32 value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  text = {end, text.end()};
  return error == std::errc() ? std::optional(value) : std::nullopt;
}

std::string_view text_in(const char* name) { return name != nullptr ? variable(name) : ""; }

// These variables are not ours, so one that is no number is not an error.
std::optional<u32> number_if_any_in(const char* name) {
  std::string_view text = text_in(name);
  const std::optional<u32> number = take_number(text);
  return text.empty() ? number : std::nullopt;
}

// Slurm lists the counts of all machines, and writes 4, 4, 4, 1 as "4(x3),1".
std::optional<u32> entry_for_this_machine(const char* name) {
  u32 machine = number_if_any_in("SLURM_NODEID").value_or(0);
  std::istringstream list{std::string(text_in(name))};
  for (std::string entry; std::getline(list, entry, ',');) {
    std::string_view text = entry;
    const std::optional<u32> count = take_number(text);
    text.remove_prefix(text.starts_with("(x") ? 2 : 0);
    const u32 machines = take_number(text).value_or(1);
    if (machine < machines) return count;
    machine -= machines;
  }
  return std::nullopt;
}

// The names of a launcher's variables. It started this process if the first and `local_count`, if any, are set.
struct Convention {
  const char *rank = nullptr, *size = nullptr, *local_rank = nullptr, *local_count = nullptr;
  const char* allotted_cores = nullptr;
  std::optional<u32> (*read_local_count)(const char*) = number_if_any_in;
};

// The inner launcher comes first: mpirun may itself have been started by srun.
constexpr Convention kLaunchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", "SLURM_CPUS_ON_NODE",
     entry_for_this_machine},
    // Any other that speaks one of the process management interfaces.
    {"PMIX_RANK"},
    {"PMI_RANK", "PMI_SIZE"},
};

}  // namespace

std::optional<Rank> Rank::from_environment() {
  for (const Convention& launcher : kLaunchers) {
    const std::optional<u32> number = number_if_any_in(launcher.rank);
    const std::optional<u32> local_count = launcher.read_local_count(launcher.local_count);
    if (!number || (launcher.local_count != nullptr && !local_count)) continue;
    if (number_if_any_in(launcher.size) == 1) return std::nullopt;
    const u32 count = std::max(local_count.value_or(1), 1u);
    return Rank{.number = *number,
                .local = number_if_any_in(launcher.local_rank).value_or(0) % count,
                .local_count = count,
                .allotted_cores = number_if_any_in(launcher.allotted_cores),
                .variable = launcher.rank,
                .may_leave_its_cores = launcher.local_count != nullptr && launcher.allotted_cores == nullptr};
  }
  return std::nullopt;
}

pid_t Rank::launcher() const {
  pid_t process = getppid();
  while (started_with(process, variable) && parent_of(process) != 0) process = parent_of(process);
  return process;
}

u32 Rank::share_of(u32 cores) const {
  return std::max(cores / local_count + (local < cores % local_count ? 1 : 0), 1u);
}

std::filesystem::path Rank::own_version_of(const std::filesystem::path& path) const {
  std::error_code absent;
  if (path.empty() || is_stream(path) || std::filesystem::is_directory(path, absent)) return path;
  return path.parent_path() / fmt::format("{}.rank{}{}", path.stem().string(), number, path.extension().string());
}

// A claim is a shared lock on the launcher's folder in /proc, which the ranks have in common and which needs no
// cleaning up. Without it, nothing waits.
UnwrittenReport::UnwrittenReport(const Rank& rank)
    : launcher_(open(fmt::format("/proc/{}", rank.launcher()).c_str(), O_RDONLY | O_CLOEXEC)) {
  flock(launcher_, LOCK_SH);
}

UnwrittenReport::~UnwrittenReport() {
  if (launcher_ >= 0) close(launcher_);
}

void UnwrittenReport::wait_for_others() const {
  if (flock(launcher_, LOCK_UN) != 0) return;
  const auto last = std::chrono::steady_clock::now() + kTimeForOtherRanks;
  while (flock(launcher_, LOCK_EX | LOCK_NB) != 0 && std::chrono::steady_clock::now() < last) {
    std::this_thread::sleep_for(5ms);
  }
  flock(launcher_, LOCK_UN);
}

}  // namespace wavetank
