#pragma once

#include <string>
#include <string_view>

#include "base/whole_number.h"
#include "binary/kernel_descriptor.h"

namespace wavetank {

// A FIELD=VALUE argument, which changes a kernel descriptor.
class FieldSetting {
 public:
  explicit FieldSetting(std::string_view text);
  // Throws an Error if the descriptor lacks the field, or the value does not fit it.
  void apply(KernelDescriptor& descriptor) const;

 private:
  std::string field_;
  WholeNumber value_;
};

}  // namespace wavetank
