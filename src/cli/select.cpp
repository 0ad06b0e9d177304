#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "cli/inputs.h"
#include "cli/json_report.h"
#include "cli/select_inputs.h"
#include "cli/table.h"
#include "inspect/compatibility.h"
#include "inspect/selector.h"

namespace wavetank {
namespace {

struct SelectOptions {
  Inputs inputs;
  std::vector<std::string> devices;
  std::string type = "default";
  Selector selector;
  bool json = false;
};

struct Report {
  std::vector<DeviceDescription> devices;
  Selection selection;
  Coverage coverage;
  std::vector<std::string> missing_libraries;
};

void print_json(const Report& report, const std::vector<std::string>& errors) {
  JsonReport json("devices");
  for (size_t i = 0; i < report.devices.size(); ++i) {
    const DeviceDescription& device = report.devices[i];
    const Verdict& verdict = report.selection.verdicts[i];
    json.add({{"name", device.name},
              {"arch", device.arch.processor ? Json(to_string(device.arch)) : Json()},
              {"score", verdict.score},
              {"compatible", verdict.compatible},
              {"reasons", verdict.reasons}});
  }
  Json files = Json::array();
  for (const Coverage::Row& row : report.coverage.rows) {
    std::map<std::string, std::string_view> targets;  // A Json would search all its keys for each new one.
    for (size_t i = 0; i < row.extents.size(); ++i) targets[report.coverage.targets[i]] = to_string(row.extents[i]);
    files.push_back({{"file", row.file}, {"targets", targets}});
  }
  const std::optional<size_t> selected = report.selection.selected;
  json.finish(errors, {{"selected", selected ? Json(*selected) : Json()},
                       {"files", files},
                       {"missing_libraries", report.missing_libraries}});
}

void print_coverage(const Coverage& coverage) {
  const Table::Cell cells[] = {{"MISSING", Style::kRed}, {"partly", Style::kYellow}, "yes"};  // By extent.
  std::vector<Table::Column> columns = {{"File", Table::Kind::kPath}};
  for (const std::string& target : coverage.targets) columns.push_back({printable(target)});
  Table table(std::move(columns));
  for (const Coverage::Row& row : coverage.rows) {
    std::vector<Table::Cell> line = {row.file};
    for (const Coverage::Extent extent : row.extents) line.push_back(cells[u8(extent)]);
    table.add(std::move(line));
  }
  table.print();
  print_output("\n");
}

// Devices given as target IDs are all named after the processor.
std::string title(const DeviceDescription& device) {
  return device.arch.processor && device.name == device.arch.processor->name ? to_string(device.arch) : device.name;
}

void print_text(const Report& report) {
  if (report.coverage.rows.size() > 1) print_coverage(report.coverage);
  for (size_t i = 0; i < report.devices.size(); ++i) {
    const Verdict& verdict = report.selection.verdicts[i];
    print_output(
        fmt::format("{}: {}, score {}{}\n", styled(printable(title(report.devices[i])), Style::kBold),
                    verdict.compatible ? styled("compatible", Style::kGreen) : styled("not compatible", Style::kRed),
                    verdict.score, report.selection.selected == i ? ", selected" : ""));
    for (const std::string& reason : verdict.reasons) print_output(wrapped("  - ", printable(reason)));
  }
  if (!report.selection.selected) print_output("No device meets the selector.\n");
}

int select(SelectOptions& options) {
  Report report{find_all_devices(options.devices)};
  options.selector.type = find_device_type(options.type);
  const ProgramImages program = read_with_libraries(options.inputs);
  report.selection = select_device(ImageRegistry(program.fat_binaries), report.devices, options.selector);
  report.coverage = find_coverage(program.fat_binaries);
  report.missing_libraries = program.missing_libraries;

  if (options.json)
    print_json(report, options.inputs.errors());
  else if (!program.fat_binaries.empty() || options.inputs.errors().empty())
    print_text(report);
  const std::optional<size_t> selected = report.selection.selected;
  return options.inputs.exit_status(selected && report.selection.verdicts[*selected].compatible ? kExitSuccess
                                                                                                : kExitFinding);
}

}  // namespace

Command::Action declare_select(Command& command) {
  const auto options = std::make_shared<SelectOptions>();
  options->inputs.declare_paths(command);
  command.option("--device", "DEVICE", options->devices,
                 "A device to choose from: a processor, a target ID, a product, or a file of JSON or rocminfo output",
                 Command::Need::kRequired);
  command.choice("--selector", options->type, {"default", "gpu", "cpu", "accelerator"}, "The type of device to accept");
  command.option("--require", "ASPECT", options->selector.required,
                 "Rule out devices without this aspect, such as fp64");
  command.option("--deny", "ASPECT", options->selector.denied, "Rule out devices with this aspect");
  declare_json(command, options->json);
  return [options] { return select(*options); };
}

}  // namespace wavetank
