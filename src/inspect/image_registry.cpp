#include "inspect/image_registry.h"

#include <algorithm>

namespace wavetank {

bool ImageTarget::fits(const DeviceDescription& device) const {
  // AMD's own flavour of SPIR-V is compiled by the HIP runtime, for whatever AMD GPU it finds.
  if (name == "amdgcnspirv") return device.backend == kAmdgpuBackend;
  if (is_spirv) return device.backend == kLevelZeroBackend;
  return id && device.backend == kAmdgpuBackend && wavetank::fits(*id, device.arch);
}

bool FatBinary::fits(const DeviceDescription& device) const {
  return std::ranges::any_of(images, [&](const ImageTarget& image) { return image.fits(device); });
}

void FatBinaryCollector::add(const Image& image) {
  // Code objects that lie among a file's data have no wrapper to group them, and are alternatives to each other.
  const u32 number = image.container == Container::kEmbedded ? 0 : image.fat_binary;
  if (fat_binaries_.empty() || fat_binaries_.back().file != image.file || number != last_number_)
    fat_binaries_.push_back({image.file});
  last_number_ = number;
  const bool is_spirv = image.payload == Payload::kSpirv || image.target.starts_with("spir");
  fat_binaries_.back().images.push_back({image.target, image.target_id(), is_spirv});
}

ImageRegistry::ImageRegistry(const std::vector<FatBinary>& fat_binaries) {
  for (const FatBinary& fat_binary : fat_binaries) add(fat_binary);
}

ImageRegistry::Handle ImageRegistry::add(FatBinary fat_binary) {
  const std::scoped_lock lock(mutex_);
  const Handle handle{++issued_};
  fat_binaries_.emplace(handle, std::move(fat_binary));
  return handle;
}

bool ImageRegistry::remove(Handle handle) {
  const std::scoped_lock lock(mutex_);
  return fat_binaries_.erase(handle) != 0;
}

std::vector<FatBinary> ImageRegistry::snapshot() const {
  const std::scoped_lock lock(mutex_);
  std::vector<FatBinary> all;
  all.reserve(fat_binaries_.size());
  for (const auto& [handle, fat_binary] : fat_binaries_) all.push_back(fat_binary);
  return all;
}

}  // namespace wavetank
