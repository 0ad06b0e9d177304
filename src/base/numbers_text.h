#pragma once

#include <string>
#include <string_view>

#include "base/types.h"

namespace wavetank {

// 1234567 as "1,234,567".
std::string with_commas(u64 number);

// "1 kernel", "1,200 kernels".
std::string counted(u64 count, std::string_view noun);

// "1 byte", "4,096 bytes".
std::string bytes_text(u64 count);

}  // namespace wavetank
