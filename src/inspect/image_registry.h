#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "binary/images.h"
#include "device/description.h"

namespace wavetank {

// What an image was built for.
struct ImageTarget {
  std::string name;            // "gfx90a:xnack-", "spirv64"
  std::optional<TargetId> id;  // Absent for all but AMD's processors.
  bool is_spirv = false;

  bool fits(const DeviceDescription& device) const;
};

// One translation unit's images, of which a runtime loads the one that fits.
struct FatBinary {
  std::string file;
  std::vector<ImageTarget> images;

  bool fits(const DeviceDescription& device) const;
};

// Gathers images, in the order that `read_images` gives them, into fat binaries.
class FatBinaryCollector {
 public:
  void add(const Image& image);
  const std::vector<FatBinary>& fat_binaries() const { return fat_binaries_; }

 private:
  std::vector<FatBinary> fat_binaries_;
  u32 last_number_ = 0;
};

// The fat binaries of a process, which come and go as libraries do. Any thread may call any member.
class ImageRegistry {
 public:
  enum class Handle : u64 {};

  ImageRegistry() = default;
  explicit ImageRegistry(const std::vector<FatBinary>& fat_binaries);

  Handle add(FatBinary fat_binary);
  // Returns whether it was registered. Handles are never reused.
  bool remove(Handle handle);
  // Those registered at one moment, oldest first.
  std::vector<FatBinary> snapshot() const;

 private:
  mutable std::mutex mutex_;
  std::map<Handle, FatBinary> fat_binaries_;
  u64 issued_ = 0;
};

}  // namespace wavetank
