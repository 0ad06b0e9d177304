#include "cli/kernel_list.h"

#include <fmt/compile.h>

#include <algorithm>

#include "cli/json_report.h"
#include "cli/terminal.h"
#include "inspect/advice.h"

namespace wavetank {

KernelList::KernelList(Inputs& inputs) {
  ResourceReader reader;
  size_t not_compiled = 0, left_out = 0;
  const size_t images = inputs.for_each_image([&](const Image& image) {
    if (!image.code_object) return void(++not_compiled);
    if (locations_.empty() || locations_.back() != image.location()) locations_.push_back(image.location());
    for (KernelResources& kernel : reader.read(*image.code_object)) {
      if (inputs.matches(kernel.name)) {
        rows_.push_back({std::move(kernel), locations_.size() - 1});
      } else {
        ++left_out;
      }
    }
  });
  if (not_compiled != 0)
    print_message(fmt::format("left out {} of {} images, which hold no AMD machine code; `wavetank images` lists them",
                              not_compiled, images));
  if (rows_.empty() && left_out != 0) print_message(fmt::format("--match keeps none of the {} kernels", left_out));
  if (rows_.empty() && left_out == 0 && images > not_compiled && inputs.errors().empty())
    print_message("the GPU code holds no kernels");

  std::vector<std::pair<Rank, size_t>> order;
  order.reserve(rows_.size());
  for (const Row& row : rows_) order.emplace_back(rank(row.kernel), order.size());
  std::ranges::sort(order);
  sorted_.reserve(order.size());
  for (const auto& [ignored, index] : order) sorted_.push_back(&rows_[index]);
}

// Formatted directly: building a JSON tree for each of a library's 100,000 kernels takes longer than reading them.
std::string KernelList::json(const Row& row) const {
  const KernelResources& kernel = row.kernel;
  std::string advice;
  for (const std::string& text : advise(kernel)) advice += (advice.empty() ? "" : ",") + json_string(text);
  const auto if_known = [&](u32 spills) { return kernel.has_metadata ? std::to_string(spills) : "null"; };
  return fmt::format(
      FMT_COMPILE(R"({{"name":{},"symbol":{},"file":{},"target":"{}","vgprs":{},"agprs":{},"sgprs":{},)"
                  R"("vgpr_spills":{},"sgpr_spills":{},"scratch_bytes":{},"dynamic_stack":{},"lds_bytes":{},)"
                  R"("code_bytes":{},"max_workgroup_size":{},"wavefront_size":{},"waves_per_simd":{},)"
                  R"("max_waves_per_simd":{},"limited_by":"{}","advice":[{}]}})"),
      json_string(kernel.name), json_string(kernel.symbol), json_string(locations_[row.location]),
      to_string(kernel.target), kernel.vgprs, kernel.agprs, kernel.sgprs, if_known(kernel.vgpr_spills),
      if_known(kernel.sgpr_spills), kernel.scratch_bytes, kernel.dynamic_stack, kernel.lds_bytes, kernel.code_bytes,
      kernel.max_workgroup_size, kernel.wavefront_size, kernel.occupancy.waves_per_simd,
      max_waves_per_simd(*kernel.target.processor), to_string(kernel.occupancy.limited_by), advice);
}

}  // namespace wavetank
