#include "runtime/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <sstream>

#include "base/environment.h"
#include "base/error.h"
#include "base/printable.h"
#include "device/spelling.h"
#include "device/version_override.h"
#include "runtime/rank.h"

namespace wavetank {
namespace {

constexpr const char* kDevices = "WAVETANK_DEVICES";
constexpr const char* kThreads = "WAVETANK_THREADS";
constexpr const char* kDeadline = "WAVETANK_DEADLINE";
constexpr const char* kJournal = "WAVETANK_JOURNAL";
constexpr const char* kProfile = "WAVETANK_PROFILE";
constexpr const char* kCheck = "WAVETANK_CHECK";
constexpr const char* kWarn = "WAVETANK_WARN";
constexpr const char* kLeaks = "WAVETANK_LEAKS";
constexpr const char* kMatch = "WAVETANK_MATCH";
constexpr const char* kGpuPerRank = "WAVETANK_GPU_PER_RANK";
constexpr const char* kVisible = "ROCR_VISIBLE_DEVICES";

// More ranks than this share GPUs on real machines too, and each GPU slows HIP's start in every rank.
constexpr u32 kMostGpusForRanks = 8;

template <typename T>
void put_number(const char* name, std::optional<T> value) {
  if (value) setenv(name, std::to_string(*value).c_str(), 1);
}

// As in AMD's runtime, the list ends at an entry that names no GPU, or one that has been named.
std::vector<DeviceDescription> visible_among(const std::vector<DeviceDescription>& all, const std::string& list) {
  std::vector<DeviceDescription> visible;
  std::vector<bool> is_named(all.size());
  std::istringstream entries(plain_name(list));
  for (std::string entry; std::getline(entries, entry, ',');) {
    char* end = nullptr;
    const u64 index = std::strtoull(entry.c_str(), &end, 0);
    if (entry.empty() || *end != '\0' || index >= all.size() || is_named[index]) break;
    is_named[index] = true;
    visible.push_back(all[index]);
  }
  if (visible.empty() && !list.empty()) {
    std::fputs(fmt::format("wavetank: {} is '{}', which leaves no GPU: the last is number {}\n", kVisible,
                           printable(list), all.size() - 1)
                   .c_str(),
               stderr);
  }
  return visible;
}

}  // namespace

bool Settings::is_under_run() { return !variable(kJournal).empty(); }

Settings Settings::from_environment() {
  Settings settings{.threads = number_in(kThreads, kMostThreads),
                    .deadline = number_in<u64>(kDeadline, std::numeric_limits<i64>::max()),
                    .journal = std::string(variable(kJournal)),
                    .check = {.checks = parse_checks(variable(kCheck)),
                              .warnings = parse_warnings(variable(kWarn)),
                              .leaks = !variable(kLeaks).empty(),
                              .match = std::string(variable(kMatch))},
                    .profile = std::string(variable(kProfile)),
                    .gpu_per_rank = !variable(kGpuPerRank).empty()};
  settings.engine = EngineOptions::from_environment();
  try {
    const std::string_view devices = variable(kDevices);
    for (DeviceDescription& device : devices.empty() ? std::vector{default_device()} : find_devices(devices)) {
      settings.devices.push_back(as_presented(std::move(device)));
    }
  } catch (const Error& error) {
    throw Error("{}: {}", kDevices, error.what());
  }
  return settings;
}

Settings Settings::for_program() {
  Settings settings = from_environment();
  if (const std::optional<Rank> rank = Rank::from_environment(); rank && settings.gpu_per_rank) {
    settings.devices.resize(std::min(rank->local_count, kMostGpusForRanks), settings.devices.front());
  }
  if (const char* list = std::getenv(kVisible)) settings.devices = visible_among(settings.devices, list);
  return settings;
}

void Settings::put_in_environment() const {
  setenv(kDevices, devices_to_json(devices).c_str(), 1);
  setenv(kGpuPerRank, gpu_per_rank ? "1" : "", 1);
  put_number(kThreads, threads);
  put_number(kDeadline, deadline);
  setenv(kJournal, journal.c_str(), 1);
  setenv(kProfile, profile.c_str(), 1);
  setenv(kCheck, fmt::to_string(fmt::join(check.checks, ",")).c_str(), 1);
  setenv(kWarn, fmt::to_string(fmt::join(check.warnings, ",")).c_str(), 1);
  setenv(kLeaks, check.leaks ? "1" : "", 1);
  setenv(kMatch, check.match.c_str(), 1);
}

}  // namespace wavetank
