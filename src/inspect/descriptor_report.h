#pragma once

#include <string>
#include <vector>

#include "binary/code_object.h"
#include "binary/kernel_descriptor.h"

namespace wavetank {

struct DescriptorReport {
  KernelCode kernel;
  KernelDescriptor descriptor;
  // The descriptor's own, and where it contradicts the rest of its code object.
  std::vector<std::string> errors, notes;
};

// In the order of CodeObject::kernels().
std::vector<DescriptorReport> check_descriptors(const CodeObject& object);

}  // namespace wavetank
