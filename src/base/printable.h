#pragma once

#include <string>
#include <string_view>

namespace wavetank {

// Text from a file, made safe to show on a terminal: control characters (line breaks too), characters that reorder
// text and bytes that are not UTF-8 become escapes such as \x1b. Applying it twice changes nothing more.
std::string printable(std::string_view text);

// Whether a byte of UTF-8 is the first of its character.
constexpr bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace wavetank
