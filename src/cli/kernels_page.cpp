#include "cli/kernels_page.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "binary/demangle.h"
#include "cli/json_report.h"
#include "inspect/occupancy_curve.h"

namespace wavetank {
namespace {

constexpr std::string_view kTemplate =
#include "kernels_page.inc"
    ;
constexpr std::string_view kPlaceOfData = "{{data}}";

// Most kernels share their curves, so each is stored once and named by its index.
class Curves {
 public:
  size_t index_of(const std::vector<OccupancyStep>& curve) {
    const auto [entry, is_new] = indices_.try_emplace(curve, texts_.size());
    if (is_new) {
      std::vector<std::string> steps;
      steps.reserve(curve.size());
      for (const OccupancyStep& step : curve) steps.push_back(fmt::format("[{},{}]", step.up_to, step.waves_per_simd));
      texts_.push_back(fmt::format("[{}]", fmt::join(steps, ",")));
    }
    return entry->second;
  }

  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::map<std::vector<OccupancyStep>, size_t> indices_;
  std::vector<std::string> texts_;
};

// Inside a script element only "<" means anything to HTML, and in JSON it occurs only in strings.
void append_as_script(std::string& page, std::string_view json) {
  for (const char c : json) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
}

}  // namespace

std::string kernels_page(const KernelList& list, const Inputs& inputs) {
  const size_t data_at = kTemplate.find(kPlaceOfData);
  std::string page(kTemplate.substr(0, data_at));
  append_as_script(
      page, fmt::format(R"({{"paths":{},"errors":{},"rows":[)", json_text(inputs.paths()), json_text(inputs.errors())));
  Curves curves;
  const char* separator = "\n";
  for (const KernelList::Row* row : list.rows()) {
    const KernelResources& kernel = row->kernel;
    const size_t by_vgprs = curves.index_of(OccupancyCurve::by_vgprs(kernel).steps());
    const size_t by_lds = curves.index_of(OccupancyCurve::by_lds(kernel).steps());
    append_as_script(page, fmt::format(R"({}{{"kernel":{},"short_name":{},"registers":{},"by_vgprs":{},"by_lds":{}}})",
                                       std::exchange(separator, ",\n"), list.json(*row),
                                       json_string(short_name(kernel.name)), kernel.demand.vgprs, by_vgprs, by_lds));
  }
  page += fmt::format(R"(],"curves":[{}]}})", fmt::join(curves.texts(), ","));
  page += kTemplate.substr(data_at + kPlaceOfData.size());
  return page;
}

}  // namespace wavetank
