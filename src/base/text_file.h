#pragma once

#include <string>
#include <string_view>

#include "base/types.h"

namespace wavetank {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// The text of a file or a pipe, without a byte order mark. Throws an Error, which does not repeat the path, if it
// cannot be read, is not UTF-8 text, or is larger than `limit_mib`.
std::string read_text_file(const std::string& path, size_t limit_mib);

}  // namespace wavetank
