#include "cli/run.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/output_file.h"
#include "cli/check_arguments.h"
#include "cli/json_report.h"
#include "cli/outer_run.h"
#include "cli/output_paths.h"
#include "cli/profile_output.h"
#include "cli/run_environment.h"
#include "cli/sarif.h"
#include "cli/terminal.h"
#include "device/version_override.h"
#include "exec/kernel.h"
#include "runtime/clock.h"
#include "runtime/finding_json.h"
#include "runtime/journal.h"
#include "runtime/rank.h"
#include "runtime/settings.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;

constexpr f64 kLongestTimeoutSeconds = 1e9;

struct RunOptions {
  std::vector<std::string> devices;
  std::optional<u32> threads;
  std::string engine;
  std::string report, sarif;
  std::vector<std::string> profiles;
  std::optional<f64> timeout;
  CheckArguments checking;
};

// Each rank of an MPI job writes files of its own.
RunOptions for_rank(RunOptions options, const Rank& rank) {
  for (std::string* path : {&options.report, &options.sarif}) *path = rank.own_version_of(*path);
  for (std::string& path : options.profiles) path = rank.own_version_of(path);
  return options;
}

std::vector<std::string> outputs_of(const RunOptions& options) {
  std::vector<std::string> paths{options.report, options.sarif};
  paths.insert(paths.end(), options.profiles.begin(), options.profiles.end());
  std::erase(paths, "");
  return paths;
}

// A launcher may kill a rank outright, and what an earlier run wrote must not pass for its report.
void remove_old_outputs(const RunOptions& options) {
  std::error_code ignored;
  for (const std::string& path : outputs_of(options)) {
    if (fs::is_regular_file(fs::symlink_status(path, ignored)) && !is_stream(path)) fs::remove(path, ignored);
  }
}

std::vector<std::string> inputs_of(const RunOptions& options, const Job& job) {
  std::vector<std::string> paths = job.inputs;
  std::ranges::copy(options.checking.suppression_files(), std::back_inserter(paths));
  std::ranges::copy_if(options.devices, std::back_inserter(paths), names_device_file);
  return paths;
}

void check(const RunOptions& options, const Job& job) {
  if (options.threads && (*options.threads == 0 || *options.threads > kMostThreads)) {
    throw Error("--threads is {}, but must be from 1 to {}", *options.threads, kMostThreads);
  }
  if (options.timeout && !(*options.timeout > 0 && *options.timeout <= kLongestTimeoutSeconds)) {
    throw Error("--timeout is {}, but must be a number of seconds above 0 and at most {}", *options.timeout,
                kLongestTimeoutSeconds);
  }
  for (const std::string& path : outputs_of(options)) check_writable(path);
  check_outputs_are_apart(outputs_of(options), inputs_of(options, job));
}

// An array may replace another, and nothing else.
void check_arrays(const RunOptions& options, const Job& job) {
  const Job::Arrays arrays = job.arrays();
  std::vector<std::string> outputs = outputs_of(options);
  check_outputs_are_apart(outputs, arrays.read);
  std::ranges::copy(arrays.written, std::back_inserter(outputs));
  check_outputs_are_apart(outputs, inputs_of(options, job));
}

std::vector<DeviceDescription> choose_devices(const RunOptions& options, const Job& job) {
  const DeviceChoice choice = job.choose_devices(find_all_devices(options.devices));
  for (const std::string& problem : choice.problems) print_message(problem);
  return choice.devices;
}

void write_report(const std::string& path, const std::vector<Finding>& findings,
                  const std::vector<Suppression>& suppressions) {
  Json report = report_header();
  report["findings"] = findings;
  report["suppressions"] = Json::array();
  for (const Suppression& one : suppressions) {
    report["suppressions"].push_back({{"file", one.file}, {"line", one.line}, {"findings", one.findings}});
  }
  write_file(path, json_text(report, 2) + '\n');
}

// With no `seconds`, the deadline was an outer run's.
void note_timeout(const Job& job, std::optional<f64> seconds, std::vector<Finding>& findings) {
  const bool had_waves = std::ranges::any_of(
      findings, [](const Finding& finding) { return finding.kind == kTimeoutKind && !finding.accesses.empty(); });
  const std::string message = fmt::format("stopped {} {}{}", job.name,
                                          seconds ? fmt::format("after {} s", *seconds) : "at the outer run's timeout",
                                          had_waves ? "" : ", with no kernel running");
  print_message(message);
  if (!had_waves) findings.push_back({.kind = kTimeoutKind, .message = message});
}

int run(const RunOptions& given, const Job& job) {
  const std::optional<Rank> rank = Rank::from_environment();
  const RunOptions options = rank ? for_rank(given, *rank) : given;
  check(options, job);
  put_engine_in_environment(options.engine);
  const CheckOptions checks = options.checking.parsed();
  std::vector<Suppression> suppressions = options.checking.suppressions();
  const Journal journal, profiles;
  Settings settings{.devices = choose_devices(options, job),
                    .threads = options.threads,
                    .journal = journal.path(),
                    .check = checks,
                    .gpu_per_rank = options.devices.empty()};
  check_arrays(options, job);
  if (!options.profiles.empty()) settings.profile = profiles.path();
  if (options.timeout) settings.deadline = timestamp() + u64(*options.timeout * kTimestampsPerSecond);
  const std::optional<u64> own_deadline = settings.deadline;
  const OuterRun outer;
  settings = outer.widened(std::move(settings));
  settings.put_in_environment();
  put_checks_in_environment(settings.check);
  std::optional<UnwrittenReport> unwritten;
  if (rank) {
    unwritten.emplace(*rank);
    remove_old_outputs(options);
  }

  const Ending ending = run_process(job.body, settings.deadline, [&] { return journal.has_members(); });

  std::vector<Finding> findings = journal.read();
  std::vector<Finding> faults;
  std::ranges::copy_if(findings, std::back_inserter(faults), &Finding::is_fault);
  if (ending.timed_out) {
    note_timeout(job, settings.deadline == own_deadline ? options.timeout : std::nullopt, findings);
  } else if (!faults.empty() && ending.status == kExitSuccess && ending.signal == 0) {
    print_message(fmt::format("{} exited with status 0, but {} of its processes had a fault", job.name, faults.size()));
    // The program may have hidden their reports too.
    for (const Finding& finding : merged(faults)) print_message(summary(finding));
  }
  findings = merged(std::move(findings));
  suppress(findings, suppressions);
  outer.share(findings, checks);
  const Profile profile = profiles.read_profile();
  outer.share(profile);
  if (journal.saw_a_kernel()) {
    outer.note_kernel();
  } else if (!checks.checks.empty() && !checks.match.empty()) {
    print_message(fmt::format("no kernel was checked, as none that ran matches '{}'", checks.match));
  }
  if (!options.profiles.empty()) show_profile(profile);
  show_checkers_findings(findings, suppressions);
  if (!options.report.empty()) write_report(options.report, findings, suppressions);
  if (!options.sarif.empty()) write_file(options.sarif, sarif_text(findings));
  for (const std::string& path : options.profiles) write_profile(path, profile);

  const bool has_errors = !std::ranges::all_of(findings, &Finding::is_warning);
  // The other ranks are about to end too, unless this one broke off: they then wait for it in vain.
  const bool broke_off = ending.signal != 0 || std::ranges::any_of(findings, &Finding::ended_process);
  if (unwritten && (ending.timed_out || (has_errors && ending.status == kExitSuccess && !broke_off))) {
    unwritten->wait_for_others();
  }
  if (has_errors) return kExitFinding;
  if (ending.signal != 0) die_of(ending.signal);
  return ending.status;
}

}  // namespace

std::function<int(const Job&)> declare_run_options(Command& command) {
  const auto options = std::make_shared<RunOptions>();
  command.option("--device", "DEVICE", options->devices,
                 "A GPU to run on: a processor, a target ID, a product, or a file of JSON or rocminfo output");
  command.option("--threads", "N", options->threads,
                 "Threads that run kernels (default: one for each usable core, shared among MPI ranks)");
  command.choice("--engine", options->engine, {kEngineNames.begin(), kEngineNames.end()},
                 "What runs the kernels (default: auto, which compiles the hot ones)");
  options->checking.declare(command);
  command.option("--report", "FILE", options->report, "Write the findings as JSON, even if there are none");
  command.option("--sarif", "FILE", options->sarif, "Write the findings as SARIF too");
  command.option("--profile", "FILE", options->profiles,
                 "Count what kernels do, by source line: as a page (.html), for lcov (.info), or else as JSON");
  command.option("--timeout", "SECONDS", options->timeout, "Stop the program then, and show where each wave stands");
  return [options](const Job& job) { return run(*options, job); };
}

Command::Action declare_run(Command& command) {
  const auto run_job = declare_run_options(command);
  const auto program = std::make_shared<std::vector<std::string>>();
  command.option("PROGRAM", "", *program, "The program and its arguments", Command::Need::kRequired);
  command.end_options_at_first_positional();
  return [run_job, program] {
    const auto choose = [&](std::vector<DeviceDescription> given) {
      return choose_devices_for(*program, std::move(given), default_device(), can_execute);
    };
    put_runtime_in_environment();
    // Any argument may name a file that the program reads.
    std::vector<std::string> inputs = *program;
    inputs.front() = find_on_path(program->front());
    return run_job({program->front(), inputs, choose, *program});
  };
}

}  // namespace wavetank
