#include "device/compiler_flags.h"

#include <algorithm>

namespace wavetank {

std::vector<std::string> compiler_flags(std::span<const DeviceDescription> devices) {
  std::vector<std::string> flags;
  bool wants_wave32 = false, wants_wave64 = false;
  for (const DeviceDescription& device : devices) {
    if (device.backend != kAmdgpuBackend) continue;
    // clang refuses a feature that is stated for a processor in one flag and left open in another.
    TargetId target = device.arch;
    for (const DeviceDescription& other : devices) {
      if (other.arch.processor != target.processor) continue;
      if (other.arch.xnack == Feature::kAny) target.xnack = Feature::kAny;
      if (other.arch.sramecc == Feature::kAny) target.sramecc = Feature::kAny;
    }
    const std::string flag = "--offload-arch=" + to_string(target);
    if (std::ranges::count(flags, flag) == 0) flags.push_back(flag);
    wants_wave32 |= device.wavefront_size == 32;
    wants_wave64 |= device.wavefront_size != target.processor->default_wave_size();
  }
  // The flag applies to every target.
  if (wants_wave64 && !wants_wave32) flags.emplace_back("-mwavefrontsize64");
  return flags;
}

}  // namespace wavetank
