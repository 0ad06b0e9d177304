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

// A FIELD=VALUE argument. The value is decimal, or hexadecimal after 0x, and may be negative.
struct FieldSetting {
  explicit FieldSetting(std::string_view text);
  // Throws an Error if the descriptor lacks the field, or the value does not fit it.
  void apply(KernelDescriptor& descriptor) const;

  std::string field;
  u64 magnitude = 0;
  bool is_negative = false;
};

}  // namespace wavetank
