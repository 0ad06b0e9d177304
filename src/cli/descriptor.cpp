#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/output_file.h"
#include "base/printable.h"
#include "binary/demangle.h"
#include "binary/input_file.h"
#include "binary/kernel_descriptor_text.h"
#include "cli/inputs.h"
#include "cli/json_report.h"
#include "cli/table.h"
#include "inspect/descriptor_report.h"
#include "inspect/field_setting.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;

struct DescriptorOptions {
  Inputs inputs;
  std::string file, output;
  std::vector<std::string> settings;
  bool json = false, directives = false, force = false;
};

// Returns whether every descriptor was valid.
bool for_each_descriptor(DescriptorOptions& options,
                         const std::function<void(const Image&, const DescriptorReport&)>& visit) {
  bool all_valid = true;
  size_t visited = 0;
  const size_t images = options.inputs.for_each_image({options.file}, [&](const Image& image) {
    if (!image.code_object) return;
    for (const DescriptorReport& report : check_descriptors(*image.code_object)) {
      if (!options.inputs.matches(demangle(report.kernel.name))) continue;
      ++visited;
      all_valid &= report.errors.empty();
      visit(image, report);
    }
  });
  if (images != 0 && visited == 0) print_message(fmt::format("no kernel to show in {}", options.file));
  return all_valid;
}

std::string raw_value(const KernelDescriptor& descriptor, const DescriptorField& field) {
  const u64 value = descriptor.field(field);
  return field.unit == DescriptorField::Unit::kSignedBytes ? std::to_string(i64(value)) : std::to_string(value);
}

// The fields are our own plain text and most of the output, so they bypass the JSON library.
std::string json_entry(const Image& image, const DescriptorReport& report, bool with_directives) {
  Json head = {{"name", demangle(report.kernel.name)},
               {"symbol", report.kernel.symbol},
               {"target", image.target},
               {"file", image.location()},
               {"errors", report.errors},
               {"notes", report.notes},
               {"bytes", fmt::format("{:02x}", fmt::join(report.kernel.descriptor.bytes(), ""))}};
  if (with_directives) head["directives"] = assembler_directives(report.descriptor, report.kernel.name);

  std::string fields, words;
  for (const DescriptorField& field : descriptor_fields()) {
    if (!field.generations.has(report.descriptor.processor().gfx)) continue;
    const std::string_view opening = fields.empty() ? "\"" : ",\"";
    fields.append(opening).append(field.name).append("\":").append(raw_value(report.descriptor, field));
    words.append(opening).append(field.name).append("\":\"").append(value_in_words(report.descriptor, field)) += '"';
  }
  std::string entry = json_text(head);
  entry.pop_back();
  return fmt::format(R"({},"fields":{{{}}},"words":{{{}}}}})", entry, fields, words);
}

void print_fields(const Image& image, const DescriptorReport& report) {
  print_output(fmt::format("{} ({}, {})\n", styled(printable(demangle(report.kernel.name)), Style::kBold), image.target,
                           printable(report.kernel.symbol)));
  Table table({{"Field"}, {"Raw", Table::Kind::kNumber}, {"Value"}, {"Meaning", Table::Kind::kName}});
  for (const DescriptorField& field : descriptor_fields()) {
    if (!field.generations.has(report.descriptor.processor().gfx)) continue;
    const Style style = report.descriptor.field(field) == 0 ? Style::kDim : Style::kPlain;
    table.add({{field.name, style},
               {raw_value(report.descriptor, field), style},
               {value_in_words(report.descriptor, field), style},
               {field.meaning, style}});
  }
  table.print();
  for (const std::string& note : report.notes) print_output(wrapped("note: ", printable(note)));
  for (const std::string& error : report.errors)
    print_output(styled(wrapped("error: ", printable(error)), Style::kRed));
  print_output("\n");
}

void print_directives(const Image& image, const DescriptorReport& report) {
  print_output(fmt::format("; {}\n{}", image.target, assembler_directives(report.descriptor, report.kernel.name)));
  for (const std::string& error : report.errors) print_message(fmt::format("{}: {}", report.kernel.symbol, error));
}

KernelDescriptor changed(const KernelDescriptor& before, const std::vector<FieldSetting>& settings, bool force) {
  KernelDescriptor after = before;
  for (const FieldSetting& setting : settings) setting.apply(after);
  const std::vector<std::string> old_errors = before.errors();
  for (const std::string& error : after.errors())
    if (!force && std::ranges::count(old_errors, error) == 0)
      throw Error("the descriptor would be invalid: {} (--force writes it anyway)", error);
  return after;
}

// Descriptors keep their size, so the rest of the file is copied as it is.
int rewrite(DescriptorOptions& options) {
  if (options.output.empty()) throw Error("--set needs -o OUT, the file to write");
  if (options.json || options.directives)
    throw Error("-o writes a file, so it goes with neither --json nor --directives");
  if (fs::is_directory(options.file)) throw Error("{} is a folder, but -o writes a copy of one file", options.file);
  const std::vector<FieldSetting> settings(options.settings.begin(), options.settings.end());

  std::string contents;
  for_each_descriptor(options, [&](const Image& image, const DescriptorReport& report) {
    if (image.code_object->version() == 2) throw Error("a version 2 code object has no descriptor to rewrite");
    if (contents.empty()) contents = map_file(options.file).bytes.text();
    const ByteView old_bytes = report.kernel.descriptor;
    if (image.container == Container::kCompressedBundle || contents.starts_with("!<thin>"))
      throw Error("the image is compressed or kept in another file; rewrite what `wavetank extract` makes of it");
    std::ranges::copy(changed(report.descriptor, settings, options.force).bytes(), &contents[old_bytes.file_offset()]);
  });
  if (contents.empty() || !options.inputs.errors().empty()) throw Error("{} was not written", options.output);

  const bool is_new = !fs::exists(options.output);
  write_file(options.output, contents);
  if (is_new)
    fs::permissions(options.output, (fs::status(options.file).permissions() & fs::perms::all) | fs::perms::owner_write);
  return kExitSuccess;
}

int show(DescriptorOptions& options) {
  if (!options.json) {
    const bool all_valid = for_each_descriptor(options, options.directives ? print_directives : print_fields);
    return options.inputs.exit_status(all_valid ? kExitSuccess : kExitFinding);
  }
  JsonReport json("descriptors");
  const bool all_valid = for_each_descriptor(options, [&](const Image& image, const DescriptorReport& report) {
    json.add_text(json_entry(image, report, options.directives));
  });
  json.finish(options.inputs.errors());
  return options.inputs.exit_status(all_valid ? kExitSuccess : kExitFinding);
}

}  // namespace

Command::Action declare_descriptor(Command& command) {
  const auto options = std::make_shared<DescriptorOptions>();
  command.option("FILE", "", options->file, "A program, library, object, bundle or code object",
                 Command::Need::kRequired);
  options->inputs.declare_target(command);
  options->inputs.declare_match(command);
  command.flag("--directives", options->directives, "Print .amdhsa_* directives that assemble to each descriptor");
  command.option("--set", "FIELD=VALUE", options->settings, "Give a field a raw value, in every kernel that is kept");
  command.option("-o,--output", "OUT", options->output, "Write a copy of FILE with those values");
  command.flag("--force", options->force, "Write values that fit their fields even if the descriptor becomes invalid");
  declare_json(command, options->json);
  return
      [options] { return options->settings.empty() && options->output.empty() ? show(*options) : rewrite(*options); };
}

}  // namespace wavetank
