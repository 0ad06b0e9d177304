#pragma once

#include <string>

#include "base/types.h"

namespace wavetank {

// 1234567 as "1,234,567".
std::string with_commas(u64 number);

// "1 byte", "4,096 bytes".
std::string bytes_text(u64 count);

}  // namespace wavetank
