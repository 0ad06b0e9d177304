#include "runtime/settings.h"

#include <fmt/format.h>
#include <sched.h>

#include <charconv>
#include <cstdlib>
#include <limits>
#include <thread>

#include "base/error.h"
#include "device/version_override.h"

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

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

template <typename T>
std::optional<T> number_in(const char* name, T most) {
  const std::string_view text = variable(name);
  if (text.empty()) return std::nullopt;
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value == 0 || value > most) {
    throw Error("{} is '{}', but must be a number from 1 to {}", name, text, most);
  }
  return value;
}

template <typename T>
void put_number(const char* name, std::optional<T> value) {
  if (value) setenv(name, std::to_string(*value).c_str(), 1);
}

}  // namespace

Settings Settings::from_environment() {
  Settings settings{.threads = number_in(kThreads, kMostThreads),
                    .deadline = number_in<u64>(kDeadline, std::numeric_limits<i64>::max()),
                    .journal = std::string(variable(kJournal)),
                    .check = {.checks = parse_checks(variable(kCheck)),
                              .warnings = parse_warnings(variable(kWarn)),
                              .leaks = !variable(kLeaks).empty(),
                              .match = std::string(variable(kMatch))},
                    .profile = std::string(variable(kProfile))};
  try {
    const std::string_view devices = variable(kDevices);
    for (DeviceDescription& device : find_devices(devices.empty() ? kDefaultDevice : devices)) {
      settings.devices.push_back(as_presented(std::move(device)));
    }
  } catch (const Error& error) {
    throw Error("{}: {}", kDevices, error.what());
  }
  return settings;
}

void Settings::put_in_environment() const {
  setenv(kDevices, devices_to_json(devices).c_str(), 1);
  put_number(kThreads, threads);
  put_number(kDeadline, deadline);
  setenv(kJournal, journal.c_str(), 1);
  setenv(kProfile, profile.c_str(), 1);
  setenv(kCheck, fmt::to_string(fmt::join(check.checks, ",")).c_str(), 1);
  setenv(kWarn, fmt::to_string(fmt::join(check.warnings, ",")).c_str(), 1);
  setenv(kLeaks, check.leaks ? "1" : "", 1);
  setenv(kMatch, check.match.c_str(), 1);
}

u32 usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

}  // namespace wavetank
