#include "cli/kernel_source.h"

#include <algorithm>

#include "base/error.h"

namespace wavetank {

void KernelSource::declare_filters(Command& command) {
  command.option("--target", "TARGET", target_names_, "Keep only the kernels for this target, such as gfx90a");
  inputs.declare_match(command);
}

Build KernelSource::read_build(const std::vector<std::string>& paths, KernelRecorder::Extras extras) {
  targets_ = TargetFilter(target_names_);

  Build build;
  KernelRecorder recorder(extras);
  FatBinaryCollector collector;
  std::vector<KernelRecord> records;
  inputs.for_each_image(paths, [&](const Image& image) {
    collector.add(image);
    if (!image.code_object || !targets_.keeps(image.code_object->target())) return;
    std::set<std::string>& symbols = build.symbols[image.file][image.target];
    for (KernelRecord& record : recorder.read(image, [&](const std::string& name) { return inputs.matches(name); })) {
      symbols.insert(record.symbol);
      records.push_back(std::move(record));
    }
  });
  build.kernels = make_snapshot(std::move(records));
  build.fat_binaries = collector.fat_binaries();
  return build;
}

Snapshot KernelSource::narrowed(Snapshot baseline) const {
  std::erase_if(baseline, [&](const KernelRecord& record) {
    return !targets_.keeps(record.target) || !inputs.matches(record.name);
  });
  return baseline;
}

bool has_fmas(const Snapshot& baseline) {
  return std::ranges::any_of(baseline,
                             [](const KernelRecord& record) { return record[Metric::kContractedFmas].has_value(); });
}

void require_fmas(const Snapshot& baseline, const std::string& path) {
  if (!has_fmas(baseline)) throw Error("the baseline {} has no counts of FMAs to compare; write it with --fmas", path);
}

}  // namespace wavetank
