#pragma once

#include <span>
#include <string>
#include <vector>

#include "inspect/image_registry.h"

namespace wavetank {

struct Compatibility {
  bool some_fit = false;
  bool all_fit = false;               // Every fat binary has an image for the device, and there is at least one.
  std::vector<std::string> problems;  // For each file that lacks an image: what it holds, and what to do.
  std::vector<std::string> matches;   // For each of the other files: the image that fits.
};

Compatibility check_compatibility(std::span<const FatBinary> fat_binaries, const DeviceDescription& device);

// Which files have code for which targets.
struct Coverage {
  // kPartial: for some of the file's fat binaries, or some settings of a feature that the target leaves open.
  enum class Extent : u8 { kMissing, kPartial, kFull };
  struct Row {
    std::string file;
    std::vector<Extent> extents;  // One for each target.
  };

  std::vector<std::string> targets;  // All that any file has, sorted.
  std::vector<Row> rows;
};

// "missing", "partial", "full"
std::string_view to_string(Coverage::Extent extent);

Coverage find_coverage(std::span<const FatBinary> fat_binaries);

}  // namespace wavetank
