#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "binary/demangle.h"
#include "cli/json_report.h"
#include "cli/kernel_source.h"
#include "cli/table.h"
#include "inspect/baseline.h"
#include "inspect/kernel_matching.h"

namespace wavetank {
namespace {

struct DiffOptions {
  KernelSource source;
  std::string old_path, new_path;
  bool fmas = false, json = false;
};

const KernelRecord& latest(const KernelPair& pair) { return pair.after ? *pair.after : *pair.before; }

// A value that only one side knows has not changed.
std::vector<const MetricInfo*> changed_metrics(const KernelPair& pair) {
  std::vector<const MetricInfo*> changed;
  if (!pair.before || !pair.after) return changed;
  for (const MetricInfo& each : all_metrics()) {
    const std::optional<u32> before = (*pair.before)[each.metric], after = (*pair.after)[each.metric];
    if (before && after && before != after) changed.push_back(&each);
  }
  return changed;
}

std::string_view status(const KernelPair& pair) {
  if (!pair.before) return "added";
  if (!pair.after) return "removed";
  if (pair.before->symbol != pair.after->symbol) return "renamed";
  return changed_metrics(pair).empty() && pair.before->target == pair.after->target ? "same" : "changed";
}

Json to_json(const KernelRecord* record) {
  if (!record) return {};
  Json side = {{"name", record->name}, {"symbol", record->symbol}, {"target", to_string(record->target)}};
  for (const MetricInfo& each : all_metrics())
    if (const std::optional<u32> value = (*record)[each.metric]) side[std::string(each.key)] = *value;
  return side;
}

void print_json(const std::vector<KernelPair>& changes, const std::vector<std::string>& errors) {
  JsonReport report("changes");
  for (const KernelPair& pair : changes) {
    report.add({{"name", latest(pair).name},
                {"target", to_string(latest(pair).target)},
                {"status", status(pair)},
                {"old", to_json(pair.before)},
                {"new", to_json(pair.after)}});
  }
  report.finish(errors);
}

std::string describe_change(const KernelPair& pair) {
  std::vector<std::string> parts;
  if (status(pair) != "changed") parts.emplace_back(status(pair));
  if (pair.before && pair.after) {
    if (const std::string was = short_name(pair.before->name); was != short_name(pair.after->name))
      parts.back() += " from " + was;
    if (pair.before->target != pair.after->target) parts.push_back("was " + to_string(pair.before->target));
  }
  for (const MetricInfo* each : changed_metrics(pair))
    parts.push_back(
        fmt::format("{} {} -> {}", each->noun, *(*pair.before)[each->metric], *(*pair.after)[each->metric]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

void print_table(const std::vector<KernelPair>& changes, size_t total) {
  Table table({{"Kernel", Table::Kind::kName}, {"Target"}, {"Change"}});
  for (const KernelPair& pair : changes)
    table.add({short_name(latest(pair).name), to_string(latest(pair).target), describe_change(pair)});
  if (!table.empty()) table.print();
  print_output(fmt::format("Kernels that differ: {} of {}\n", changes.size(), total));
}

Snapshot given_baseline(const DiffOptions& options) {
  Snapshot baseline = read_baseline(options.old_path);
  if (options.fmas) require_fmas(baseline, options.old_path);
  return options.source.narrowed(std::move(baseline));
}

int diff(DiffOptions& options) {
  KernelSource& source = options.source;
  const KernelRecorder::Extras extras{.code_crc = true, .fmas = options.fmas};
  const Snapshot after = source.read_build({options.new_path}, extras).kernels;
  const Snapshot before = looks_like_baseline(options.old_path) ? given_baseline(options)
                                                                : source.read_build({options.old_path}, extras).kernels;
  std::vector<KernelPair> changes = match_kernels(before, after);
  const size_t total = changes.size();
  std::erase_if(changes, [](const KernelPair& pair) { return status(pair) == "same"; });
  // What could not be read would look added or removed.
  const bool is_whole = source.inputs.errors().empty();
  if (!is_whole) std::erase_if(changes, [](const KernelPair& pair) { return !pair.before || !pair.after; });

  if (options.json)
    print_json(changes, source.inputs.errors());
  else if (is_whole || !changes.empty())
    print_table(changes, total);
  return source.inputs.exit_status();
}

}  // namespace

Command::Action declare_diff(Command& command) {
  const auto options = std::make_shared<DiffOptions>();
  command.option("OLD", "", options->old_path, "A binary, a folder or a baseline", Command::Need::kRequired);
  command.option("NEW", "", options->new_path, "A binary or a folder", Command::Need::kRequired);
  options->source.declare_filters(command);
  command.flag("--fmas", options->fmas, "Compare contracted FMAs too, which takes decoding all the code");
  declare_json(command, options->json);
  return [options] { return diff(*options); };
}

}  // namespace wavetank
