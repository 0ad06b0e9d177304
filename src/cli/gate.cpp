#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/output_file.h"
#include "base/printable.h"
#include "binary/demangle.h"
#include "cli/json_report.h"
#include "cli/kernel_source.h"
#include "cli/output_paths.h"
#include "cli/sarif.h"
#include "cli/terminal.h"
#include "inspect/baseline.h"

namespace wavetank {
namespace {

struct GateOptions {
  KernelSource source;
  Limits limits;
  std::optional<u32> min_kernels;
  std::vector<std::string> devices;
  std::string baseline, new_baseline, sarif;
  bool fmas = false, json = false;
};

void print_json(const GateResult& result, const Build& build, const std::vector<std::string>& errors) {
  JsonReport report("violations");
  for (const Violation& violation : result.violations) {
    report.add({{"name", violation.name},
                {"symbol", violation.kernel ? Json(violation.kernel->symbol) : Json()},
                {"target", violation.target},
                {"file", violation.file},
                {"rule", info(violation.rule).id},
                {"message", violation.message}});
  }
  Json stale = Json::array();
  for (const KernelRecord* record : result.stale)
    stale.push_back({{"name", record->name}, {"symbol", record->symbol}, {"target", to_string(record->target)}});
  report.finish(errors, {{"kernels_checked", build.kernels.size()}, {"stale", stale}});
}

void print_text(const GateResult& result, const Build& build, bool all_was_read) {
  constexpr size_t kStaleShown = 10;
  for (const Violation& violation : result.violations) {
    const std::string subject = violation.kernel ? short_name(violation.name) : violation.name;
    print_output(wrapped(fmt::format("{}: ", info(violation.rule).id),
                         printable(violation.rule == GateRule::kDevice
                                       ? violation.message
                                       : fmt::format("{} on {}: {}", subject, violation.target, violation.message))));
  }
  for (const KernelRecord* record : std::span(result.stale).first(std::min(result.stale.size(), kStaleShown)))
    print_output(fmt::format("stale: {} on {} is in the baseline but not in the build\n",
                             printable(short_name(record->name)), to_string(record->target)));
  if (result.stale.size() > kStaleShown)
    print_output(fmt::format("stale: {} more, which --json lists\n", result.stale.size() - kStaleShown));

  const bool passed = result.violations.empty() && all_was_read;
  print_output(fmt::format("{}. Kernels checked: {}. Violations: {}.\n",
                           passed ? styled("Passed", Style::kGreen) : styled("Failed", Style::kRed),
                           build.kernels.size(), result.violations.size()));
}

std::optional<Snapshot> given_baseline(const GateOptions& options) {
  if (options.baseline.empty()) return std::nullopt;
  if (!std::filesystem::exists(options.baseline))
    throw Error("the baseline {} does not exist; --write-baseline makes one", options.baseline);
  return read_baseline(options.baseline);
}

// Images that are not yet compiled have no kernels, but can still fit a device.
bool asks_only_about_devices(const GateOptions& options) {
  const Limits& limits = options.limits;
  return !limits.devices.empty() && !limits.max_spills && !limits.max_scratch && !limits.min_occupancy &&
         !limits.max_fmas && options.baseline.empty();
}

int gate(GateOptions& options) {
  Limits& limits = options.limits;
  limits.devices = find_all_devices(options.devices);
  limits.min_kernels_percent = options.min_kernels.value_or(limits.min_kernels_percent);
  if (limits.min_kernels_percent > 100)
    throw Error("--min-kernels is a percentage, so it cannot be {}", *options.min_kernels);
  const bool writes_baseline = !options.new_baseline.empty();
  if (writes_baseline && !options.baseline.empty())
    throw Error("--write-baseline accepts the build as it is, so it does not go with --baseline");
  const Inputs& inputs = options.source.inputs;
  std::vector<std::string> read = list_binaries(inputs.paths());
  read.push_back(options.baseline);
  std::ranges::copy_if(options.devices, std::back_inserter(read), names_device_file);
  check_outputs_are_apart({options.new_baseline, options.sarif}, read);
  std::optional<Snapshot> baseline = given_baseline(options);
  if (baseline && options.fmas && !limits.max_fmas) require_fmas(*baseline, options.baseline);

  const Build build = options.source.read_build(
      inputs.paths(), {.code_crc = baseline || writes_baseline,
                       .fmas = options.fmas || limits.max_fmas || (baseline && has_fmas(*baseline)),
                       .source = !options.sarif.empty()});
  if (baseline) baseline = options.source.narrowed(std::move(*baseline));
  if (writes_baseline) {
    if (!inputs.errors().empty() || build.kernels.empty())
      throw Error("{} was not written, as {}", options.new_baseline,
                  inputs.errors().empty() ? "there is no kernel" : "some input could not be read");
    write_file(options.new_baseline, baseline_text(build.kernels));
    baseline = build.kernels;
  }

  GateResult result = check_gate(build, limits, baseline ? &*baseline : nullptr);
  // A mistyped filter or a host-only build must not pass.
  const bool checked_devices = asks_only_about_devices(options) && !build.fat_binaries.empty();
  if (build.kernels.empty() && result.violations.empty() && !checked_devices && inputs.errors().empty())
    result.violations.push_back({GateRule::kMissingKernels, inputs.paths().front(), "any target",
                                 "there is no kernel to check", inputs.paths().front()});
  if (result.unknown_spills != 0)
    print_message(
        fmt::format("kernels with scratch but no metadata to tell their spills: {}; --max-scratch covers them",
                    result.unknown_spills));

  if (!options.sarif.empty()) write_file(options.sarif, sarif_text(result.violations, inputs.errors()));
  if (options.json)
    print_json(result, build, inputs.errors());
  else
    print_text(result, build, inputs.errors().empty());
  return inputs.exit_status(result.violations.empty() ? kExitSuccess : kExitFinding);
}

}  // namespace

Command::Action declare_gate(Command& command) {
  const auto options = std::make_shared<GateOptions>();
  Limits& limits = options->limits;
  options->source.inputs.declare_paths(command);
  options->source.declare_filters(command);
  command.option("--max-spills", "N", limits.max_spills, "The most VGPRs, and the most SGPRs, that a kernel may spill");
  command.option("--max-scratch", "BYTES", limits.max_scratch, "The most scratch for each work-item");
  command.option("--min-occupancy", "WAVES", limits.min_occupancy, "The fewest waves per SIMD");
  command.option("--max-fmas", "N", limits.max_fmas, "The most contracted FMAs in a kernel");
  command.option(
      "--min-kernels", "PERCENT", options->min_kernels,
      "The least share of another target's kernels, or of the baseline's, that a target must have (default: 50)");
  command.option("--device", "DEVICE", options->devices, "Every file must have an image for this device");
  command.option("--baseline", "FILE", options->baseline, "Fail only what is worse than in this baseline");
  command.option("--write-baseline", "FILE", options->new_baseline, "Accept the build as it is, and record it");
  command.flag("--fmas", options->fmas, "Record contracted FMAs in the baseline too");
  command.option("--sarif", "FILE", options->sarif, "Write the violations as SARIF too");
  declare_json(command, options->json);
  return [options] { return gate(*options); };
}

}  // namespace wavetank
