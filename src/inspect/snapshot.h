#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binary/images.h"
#include "inspect/kernel_resources.h"

namespace wavetank {

enum class Metric : u8 {
  kVgprs,
  kAgprs,
  kSgprs,
  kVgprSpills,
  kSgprSpills,
  kScratchBytes,
  kDynamicStack,
  kLdsBytes,
  kMaxWorkgroupSize,
  kWavesPerSimd,
  kContractedFmas,
};

struct MetricInfo {
  Metric metric;
  std::string_view key;   // In JSON.
  std::string_view noun;  // "VGPR spills"
  bool more_is_better = false;

  bool is_worse(u32 value, u32 than) const { return more_is_better ? value < than : value > than; }
};

// In the order of Metric.
std::span<const MetricInfo> all_metrics();
inline const MetricInfo& info(Metric metric) { return all_metrics()[u8(metric)]; }

// One kernel on one target: what `diff` compares and a baseline keeps.
struct KernelRecord {
  std::string name, symbol;
  TargetId target;
  u32 code_crc = 0;  // By which a renamed kernel is known. 0 if it was not computed.
  // Absent where unknown: spills without metadata, and FMAs that were not counted.
  std::array<std::optional<u32>, u8(Metric::kContractedFmas) + 1> values;

  // Where it was found, which a baseline leaves out. `source` and `line` are its start, if it was built with -g.
  std::string file, source;
  u32 line = 0;

  std::optional<u32>& operator[](Metric metric) { return values[u8(metric)]; }
  std::optional<u32> operator[](Metric metric) const { return values[u8(metric)]; }
};

// The kernels of a build, sorted by target and symbol.
using Snapshot = std::vector<KernelRecord>;

// Sorts, and leaves one record with the worst of each value where several files or translation units have a kernel.
Snapshot make_snapshot(std::vector<KernelRecord> records);

class KernelRecorder {
 public:
  // Each of these costs a pass over the code or its debug information.
  struct Extras {
    bool code_crc = false, fmas = false, source = false;
  };

  explicit KernelRecorder(Extras extras) : extras_(extras) {}

  // The image's kernels whose demangled names are `wanted`.
  std::vector<KernelRecord> read(const Image& image, const std::function<bool(const std::string&)>& wanted);

 private:
  Extras extras_;
  ResourceReader reader_;
};

}  // namespace wavetank
