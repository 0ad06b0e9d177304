#pragma once

#include <string_view>
#include <vector>

#include "binary/code_object.h"

namespace wavetank {

struct FunctionCode {
  std::string_view symbol;  // Empty for code that no symbol covers, as in a stripped file.
  u16 section = 0;
  u64 address = 0;
  ByteView code;
  u32 wave_size = 0;  // A kernel's own. Other functions take that of the first kernel.
};

// All the code in the object, kernels included and padding left out, by section and address.
std::vector<FunctionCode> functions_of(const CodeObject& object);

// The one that starts at that place, or null.
const FunctionCode* function_at(const std::vector<FunctionCode>& functions, u16 section, u64 address);

}  // namespace wavetank
