// The scores are those of LLVM's SYCL runtime, so that the answer is the one a SYCL program would get.

#include "inspect/selector.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "device/spelling.h"
#include "inspect/compatibility.h"

namespace wavetank {
namespace {

constexpr int kRuledOut = -1;
constexpr int kImagePoints = 1000, kLevelZeroPoints = 50, kSelectorPoints = 1000;
constexpr int kTypePoints[] = {500, 300, 75};  // By DeviceType.

std::vector<std::string> objections(const DeviceDescription& device, const Selector& selector) {
  const auto has = [&](const std::string& aspect) {
    return std::ranges::count(device.aspects, plain_name(aspect)) != 0;
  };
  std::vector<std::string> found;
  if (selector.type && device.type != *selector.type)
    found.push_back(
        fmt::format("ruled out: its type is {}, not {}", to_string(device.type), to_string(*selector.type)));
  for (const std::string& aspect : selector.required)
    if (!has(aspect)) found.push_back(fmt::format("ruled out: it lacks the required aspect {}", aspect));
  for (const std::string& aspect : selector.denied)
    if (has(aspect)) found.push_back(fmt::format("ruled out: it has the denied aspect {}", aspect));
  return found;
}

Verdict judge(std::span<const FatBinary> fat_binaries, const DeviceDescription& device, const Selector& selector) {
  const Compatibility compatibility = check_compatibility(fat_binaries, device);
  Verdict verdict{.compatible = compatibility.all_fit, .reasons = objections(device, selector)};
  const bool is_ruled_out = !verdict.reasons.empty();
  std::ranges::copy(compatibility.problems, std::back_inserter(verdict.reasons));
  std::ranges::copy(compatibility.matches, std::back_inserter(verdict.reasons));

  std::string sum;
  const auto award = [&](int points, std::string_view what) {
    verdict.score += points;
    sum += fmt::format("{}{} for {}", sum.empty() ? "scores " : ", ", points, what);
  };
  if (compatibility.some_fit) award(kImagePoints, "an image");
  if (device.backend == kLevelZeroBackend) award(kLevelZeroPoints, "Level Zero");
  verdict.preference = verdict.score;
  if (selector.type || !selector.required.empty() || !selector.denied.empty())
    award(kSelectorPoints, "meeting the selector");
  else
    award(kTypePoints[u8(device.type)], fmt::format("the type {}", to_string(device.type)));

  if (is_ruled_out)
    verdict.score = kRuledOut;
  else
    verdict.reasons.push_back(sum);
  return verdict;
}

}  // namespace

Selection select_device(const ImageRegistry& registry, std::span<const DeviceDescription> devices,
                        const Selector& selector) {
  // One image earns the whole preference, so among equals a device that all the code fits goes first.
  const auto rank = [](const Verdict& verdict) {
    return std::tie(verdict.score, verdict.preference, verdict.compatible);
  };
  const std::vector<FatBinary> fat_binaries = registry.snapshot();
  Selection selection;
  for (const DeviceDescription& device : devices) {
    const Verdict& verdict = selection.verdicts.emplace_back(judge(fat_binaries, device, selector));
    if (verdict.score >= 0 && (!selection.selected || rank(verdict) > rank(selection.verdicts[*selection.selected])))
      selection.selected = selection.verdicts.size() - 1;
  }
  return selection;
}

}  // namespace wavetank
