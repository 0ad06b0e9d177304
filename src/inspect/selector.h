#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inspect/image_registry.h"

namespace wavetank {

// With nothing set, it is SYCL's default selector.
struct Selector {
  std::optional<DeviceType> type;
  std::vector<std::string> required, denied;  // Aspects.
};

struct Verdict {
  int score = 0;  // Negative if the device is ruled out.
  int preference = 0;
  bool compatible = false;  // Every fat binary has an image for it.
  std::vector<std::string> reasons;
};

struct Selection {
  std::vector<Verdict> verdicts;  // One for each device.
  std::optional<size_t> selected;
};

Selection select_device(const ImageRegistry& registry, std::span<const DeviceDescription> devices,
                        const Selector& selector = {});

}  // namespace wavetank
