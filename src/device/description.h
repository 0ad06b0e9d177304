#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/target_id.h"

namespace wavetank {

enum class DeviceType : u8 { kGpu, kCpu, kAccelerator };

std::string_view to_string(DeviceType type);
std::optional<DeviceType> find_device_type(std::string_view name);

constexpr std::string_view kAmdgpuBackend = "amdgpu";
constexpr std::string_view kLevelZeroBackend = "level_zero";

// The least that compiling for, or standing in for, a device needs. Members have the names of the JSON keys.
struct DeviceDescription {
  TargetId arch;  // Only a device of another back end may have no processor. Its unstated numbers are then 0.
  u32 wavefront_size = 0;
  u32 num_cu = 0;
  u32 num_chiplets = 0;
  u32 max_threads_per_cu = 0;
  u32 max_threads_per_block = 0;
  u32 max_shared_memory_per_block = 0;
  std::string name;
  u64 memory_bytes = 0;
  std::vector<std::string> aspects;  // Sorted, in lower case.
  DeviceType type = DeviceType::kGpu;
  std::string backend{kAmdgpuBackend};

  bool operator==(const DeviceDescription&) const = default;
};

// Fills the members that are 0 or empty with the processor's usual values, and checks the rest. Throws an Error.
DeviceDescription normalised(DeviceDescription device);

// What a DEVICE argument stands for: a processor, a target ID, a product, JSON text, or a file of JSON or of rocminfo
// output. JSON and rocminfo can hold several devices; the result is never empty. Throws an Error.
std::vector<DeviceDescription> find_devices(std::string_view argument);
std::vector<DeviceDescription> find_all_devices(std::span<const std::string> arguments);
bool names_device_file(std::string_view argument);

// The device as a runtime presents it. Real devices state every feature, so gfx90a becomes gfx90a:sramecc+:xnack-.
// Throws an Error for what cannot be a virtual GPU: another back end, or a generic processor.
DeviceDescription as_runnable(DeviceDescription device);

// A JSON array, on one line.
std::string devices_to_json(std::span<const DeviceDescription> devices);
// Takes one description, an array of them, or the output of `wavetank devices --json`. Throws an Error.
std::vector<DeviceDescription> devices_from_json(std::string_view text);

// The GPU agents in what rocminfo printed. Throws an Error if there are none.
std::vector<DeviceDescription> devices_from_rocminfo(std::string_view text);

}  // namespace wavetank
