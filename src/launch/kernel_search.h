#pragma once

#include <functional>
#include <string>
#include <vector>

#include "binary/images.h"
#include "inspect/image_registry.h"

namespace wavetank {

// One kernel of a file, for each target that it was built for.
struct FoundKernel {
  std::string name;  // Mangled.
  std::vector<Image> images;
  std::string problem;  // With the first part of the file that could not be read, which may hold it too.

  FatBinary fat_binary() const;
  // The first that fits, but generic code only if no other does. Null if none fits.
  const Image* image_for(const DeviceDescription& device) const;
};

// `name` is mangled or demangled, and may lack the parameters, the template arguments or the namespaces, so long as it
// names one kernel. Throws an Error that lists the candidates.
FoundKernel find_kernel(const std::string& path, std::string_view name);
// The same among the images that `visit_images` gives. They are those of `path`, which only messages name.
FoundKernel find_kernel(const std::string& path, std::string_view name,
                        const std::function<void(const ImageVisitor&)>& visit_images);

}  // namespace wavetank
