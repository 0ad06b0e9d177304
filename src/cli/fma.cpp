#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/numbers_text.h"
#include "binary/demangle.h"
#include "cli/inputs.h"
#include "cli/json_report.h"
#include "cli/table.h"
#include "inspect/fma_census.h"

namespace wavetank {
namespace {

using Visit = std::function<void(const Image&, const KernelFmas&)>;

void for_each_kernel(Inputs& inputs, const Visit& visit) {
  bool found = false;
  const size_t images = inputs.for_each_image([&](const Image& image) {
    if (!image.code_object) return;
    const auto wanted = [&](std::string_view symbol) { return inputs.matches(demangle(symbol)); };
    for (const KernelFmas& kernel : count_fmas(*image.code_object, wanted)) {
      visit(image, kernel);
      found = true;
    }
  });
  if (images != 0 && !found && inputs.errors().empty()) print_message("found no kernel to count in");
}

Json to_json(const FmaCounts& counts) {
  return {{"division", counts.division}, {"sqrt", counts.sqrt}, {"library", counts.library}, {"other", counts.other}};
}

Json to_json(const FmaSite& site) {
  return {{"function", site.function},
          {"file", site.file.empty() ? Json() : Json(site.file)},
          {"line", site.line == 0 ? Json() : Json(site.line)},
          {"count", site.addresses.size()},
          {"addresses", site.addresses}};
}

void print_json(Inputs& inputs) {
  JsonReport report("kernels");
  for_each_kernel(inputs, [&](const Image& image, const KernelFmas& kernel) {
    Json entry = {{"name", demangle(kernel.symbol)},
                  {"symbol", kernel.symbol},
                  {"target", image.target},
                  {"file", image.location()}};
    entry.update(to_json(kernel.counts));
    entry["by_precision"] = {{"half", to_json(kernel.by_precision[size_t(FmaPrecision::kHalf)])},
                             {"single", to_json(kernel.by_precision[size_t(FmaPrecision::kSingle)])},
                             {"double", to_json(kernel.by_precision[size_t(FmaPrecision::kDouble)])}};
    entry["has_source_lines"] = kernel.has_source_lines;
    entry["unfollowed_calls"] = kernel.unfollowed_calls;
    Json& sites = entry["sites"] = Json::array();
    for (const FmaSite& site : kernel.sites) sites.push_back(to_json(site));
    report.add(entry);
  });
  report.finish(inputs.errors());
}

class TextReport {
 public:
  void add(const Image& image, const KernelFmas& kernel) {
    ++kernels_;
    with_unfollowed_calls_ += kernel.unfollowed_calls != 0 ? 1 : 0;
    if (kernel.counts.total() == 0) return;
    rows_.emplace(kernel.counts.other, Row{short_name(demangle(kernel.symbol)), image.target, kernel.counts});
    lacks_lines_ |= kernel.counts.other != 0 && !kernel.has_source_lines;
    for (const FmaSite& site : kernel.sites) {
      if (site.file.empty()) continue;
      Line& line = lines_[{site.file, site.line}];
      line.fmas += site.addresses.size();
      line.kernels.insert(kernels_);
      if (line.function.empty()) line.function = short_name(site.function);
    }
  }

  void print() {
    if (kernels_ == 0) return;
    print_kernels();
    print_lines();
    if (lacks_lines_)
      note(
          "There is no debug information, so Other includes any FMAs of the maths library. Build with -g or "
          "-gline-tables-only to tell them apart and to get source lines.");
    if (with_unfollowed_calls_ != 0)
      note(
          fmt::format("Calls in {} could not be followed (through a pointer, or in an unlinked or stripped object), "
                      "so FMAs in the functions called may be missing.",
                      counted(with_unfollowed_calls_, "kernel")));
  }

 private:
  using Kind = Table::Kind;

  struct Row {
    std::string name, target;
    FmaCounts counts;
  };
  struct Line {
    size_t fmas = 0;
    std::set<size_t> kernels;
    std::string function;
  };

  static void note(std::string_view text) { print_output('\n' + wrapped("", text)); }

  void print_kernels() {
    if (rows_.empty()) return print_output(fmt::format("No FMAs in {}.\n", counted(kernels_, "kernel")));

    Table table({{"Kernel", Kind::kName},
                 {"Target"},
                 {"Division", Kind::kNumber},
                 {"Sqrt", Kind::kNumber},
                 {"Library", Kind::kNumber},
                 {"Other", Kind::kNumber}});
    FmaCounts sum;
    for (const auto& [other, row] : rows_) {
      const auto& [name, target, counts] = row;
      table.add({name,
                 target,
                 counts.division,
                 counts.sqrt,
                 counts.library,
                 {other, other != 0 ? Style::kYellow : Style::kPlain}});
      sum += counts;
    }
    table.print();
    note(fmt::format("{} in {} of {}: {} in divisions, {} in square roots, {} in the maths library, {} other.",
                     counted(sum.total(), "FMA"), rows_.size(), counted(kernels_, "kernel"), with_commas(sum.division),
                     with_commas(sum.sqrt), with_commas(sum.library), with_commas(sum.other)));
    if (sum.other != 0)
      note(
          "Other FMAs are where the compiler may have fused a product and a sum of yours, rounding once where a CPU "
          "without FMA rounds twice. -ffp-contract=off stops that.");
  }

  void print_lines() const {
    if (lines_.empty()) return;
    Table table({{"Source line", Kind::kPath},
                 {"Other", Kind::kNumber},
                 {"Kernels", Kind::kNumber},
                 {"Function", Kind::kName}});
    for (const auto& [place, line] : lines_)
      table.add({fmt::format("{}:{}", place.first, place.second == 0 ? "?" : std::to_string(place.second)), line.fmas,
                 line.kernels.size(), line.function});
    print_output("\n");
    table.print();
  }

  std::multimap<u32, Row, std::greater<>> rows_;  // By their other FMAs.
  std::map<std::pair<std::string, u32>, Line> lines_;
  size_t kernels_ = 0, with_unfollowed_calls_ = 0;
  bool lacks_lines_ = false;
};

void print_text(Inputs& inputs) {
  TextReport report;
  for_each_kernel(inputs, [&](const Image& image, const KernelFmas& kernel) { report.add(image, kernel); });
  report.print();
}

}  // namespace

Command::Action declare_fma(Command& command) {
  const auto inputs = std::make_shared<Inputs>();
  inputs->declare_paths(command);
  inputs->declare_target(command);
  inputs->declare_match(command);
  return with_json_flag(command, [inputs](bool json) {
    (json ? print_json : print_text)(*inputs);
    return inputs->exit_status();
  });
}

}  // namespace wavetank
