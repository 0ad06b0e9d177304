#include "inspect/compatibility.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "device/version_override.h"

namespace wavetank {
namespace {

using FatBinaries = std::vector<const FatBinary*>;
using TargetsByName = std::map<std::string, const ImageTarget*>;

// Files keep the order in which they first appear.
std::vector<FatBinaries> group_by_file(std::span<const FatBinary> fat_binaries) {
  std::vector<FatBinaries> files;
  std::map<std::string_view, size_t> indices;
  for (const FatBinary& fat_binary : fat_binaries) {
    const auto [entry, is_new] = indices.emplace(fat_binary.file, files.size());
    if (is_new) files.emplace_back();
    files[entry->second].push_back(&fat_binary);
  }
  return files;
}

TargetsByName targets_in(const FatBinaries& fat_binaries) {
  TargetsByName targets;
  for (const FatBinary* fat_binary : fat_binaries)
    for (const ImageTarget& image : fat_binary->images) targets.emplace(image.name, &image);
  return targets;
}

std::string join_names(const TargetsByName& targets) {
  std::string text;
  for (const auto& [name, target] : targets) text += (text.empty() ? "" : ", ") + name;
  return text;
}

std::string describe(const DeviceDescription& device) {
  if (device.backend != kAmdgpuBackend) return fmt::format("the {} back end", device.backend);
  if (device.name == device.arch.processor->name) return to_string(device.arch);
  return fmt::format("{}, which is {}", device.name, to_string(device.arch));
}

std::string advice(const TargetsByName& held, const TargetId& device) {
  for (const auto& [name, image] : held) {
    if (!image->id || !fits({image->id->processor}, device)) continue;
    const bool is_xnack = fits({image->id->processor, Feature::kAny, image->id->sramecc}, device);
    const bool is_sramecc = fits({image->id->processor, image->id->xnack, Feature::kAny}, device);
    return fmt::format(
        "only {}: {} {}. Leave the feature out of the build, and it fits both settings: --offload-arch={}",
        is_xnack     ? "xnack differs"
        : is_sramecc ? "sramecc differs"
                     : "features differ",
        name, why_unfit(*image->id, device), image->id->processor->name);
  }
  std::string rebuild = fmt::format("rebuild with --offload-arch={}", device.processor->name);
  for (const auto& [name, image] : held) {
    if (!image->id || !is_sibling(*image->id->processor, *device.processor)) continue;
    return fmt::format(
        "{}. The {} image is a sibling's: HSA_OVERRIDE_GFX_VERSION={} makes the runtime load it, "
        "which often works but is not supported",
        rebuild, name, version_of(*image->id->processor));
  }
  return rebuild;
}

std::string explain_problem(const FatBinaries& unfit, size_t total, const DeviceDescription& device) {
  const TargetsByName held = targets_in(unfit);
  std::string text = fmt::format("{} has no image for {}", unfit.front()->file, describe(device));
  if (unfit.size() != total) text += fmt::format(", in {} of its {} fat binaries", unfit.size(), total);
  text +=
      fmt::format("; {} {}", unfit.size() == total || unfit.size() == 1 ? "it holds" : "they hold", join_names(held));
  return device.backend == kAmdgpuBackend ? fmt::format("{}; {}", text, advice(held, device.arch)) : text;
}

// The devices that a target stands for: one for each setting of the features that it leaves open.
std::vector<TargetId> all_settings(const TargetId& target) {
  std::vector<TargetId> settings;
  for (const Feature xnack : {Feature::kOff, Feature::kOn})
    for (const Feature sramecc : {Feature::kOff, Feature::kOn})
      if (const TargetId setting{target.processor, xnack, sramecc}; fits(target, setting)) settings.push_back(setting);
  return settings;
}

Coverage::Extent extent_of(size_t covered, size_t all) {
  return covered == all ? Coverage::Extent::kFull
         : covered != 0 ? Coverage::Extent::kPartial
                        : Coverage::Extent::kMissing;
}

Coverage::Extent extent_for(const FatBinaries& file, const TargetId& target) {
  const std::vector<TargetId> settings = all_settings(target);
  size_t covered = 0;
  for (const FatBinary* fat_binary : file)
    for (const TargetId& setting : settings) covered += fat_binary->fits({.arch = setting});
  return extent_of(covered, file.size() * settings.size());
}

// Labels are free text, so a file may have as many as it has images. None may cost a pass over the file.
std::vector<Coverage::Extent> extents_for(const FatBinaries& file, const TargetsByName& targets) {
  std::map<std::string_view, std::set<const FatBinary*>> holders;
  for (const FatBinary* fat_binary : file)
    for (const ImageTarget& image : fat_binary->images) holders[image.name].insert(fat_binary);

  std::map<std::string, Coverage::Extent> by_target_id;
  std::vector<Coverage::Extent> extents;
  for (const auto& [name, target] : targets) {
    if (target->id) {
      const auto [known, is_new] = by_target_id.try_emplace(to_string(*target->id));
      if (is_new) known->second = extent_for(file, *target->id);
      extents.push_back(known->second);
    } else {
      extents.push_back(extent_of(holders[name].size(), file.size()));
    }
  }
  return extents;
}

std::string explain_match(const FatBinaries& file, const DeviceDescription& device) {
  TargetsByName fitting = targets_in(file);
  std::erase_if(fitting, [&](const auto& entry) { return !entry.second->fits(device); });
  const bool is_certain = device.backend != kAmdgpuBackend || extent_for(file, device.arch) == Coverage::Extent::kFull;
  return fmt::format("{} has an image that fits: {}{}", file.front()->file, join_names(fitting),
                     is_certain ? "" : " (the device leaves that feature open; the real one must have this setting)");
}

// Each fat binary may fit a device that leaves a feature open, and yet they may need opposite settings.
bool agree_on_a_setting(std::span<const FatBinary> fat_binaries, const TargetId& device) {
  return std::ranges::any_of(all_settings(device), [&](const TargetId& setting) {
    return std::ranges::all_of(fat_binaries, [&](const FatBinary& each) { return each.fits({.arch = setting}); });
  });
}

}  // namespace

Compatibility check_compatibility(std::span<const FatBinary> fat_binaries, const DeviceDescription& device) {
  Compatibility result;
  if (fat_binaries.empty()) result.problems.emplace_back("there is no GPU code");
  for (const FatBinaries& file : group_by_file(fat_binaries)) {
    FatBinaries unfit = file;
    std::erase_if(unfit, [&](const FatBinary* fat_binary) { return fat_binary->fits(device); });
    result.some_fit |= unfit.size() < file.size();
    if (unfit.empty())
      result.matches.push_back(explain_match(file, device));
    else
      result.problems.push_back(explain_problem(unfit, file.size(), device));
  }
  if (result.problems.empty() && device.backend == kAmdgpuBackend && !agree_on_a_setting(fat_binaries, device.arch))
    result.problems.push_back(
        fmt::format("no one setting of xnack and sramecc on {} fits all of the code", describe(device)));
  result.all_fit = result.problems.empty();
  return result;
}

std::string_view to_string(Coverage::Extent extent) {
  constexpr std::string_view kNames[] = {"missing", "partial", "full"};
  return kNames[u8(extent)];
}

Coverage find_coverage(std::span<const FatBinary> fat_binaries) {
  const std::vector<FatBinaries> files = group_by_file(fat_binaries);
  TargetsByName targets;
  for (const FatBinaries& file : files) targets.merge(targets_in(file));

  Coverage coverage;
  for (const auto& [name, target] : targets) coverage.targets.push_back(name);
  for (const FatBinaries& file : files) coverage.rows.push_back({file.front()->file, extents_for(file, targets)});
  return coverage;
}

}  // namespace wavetank
