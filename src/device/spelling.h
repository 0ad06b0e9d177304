#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wavetank {

// A name in lower case and without spaces, so that "RX 7900 XTX" equals "rx7900xtx".
std::string plain_name(std::string_view typed);

// Without the white space at its ends.
std::string_view trimmed(std::string_view text);

// The name that the fewest edits make of `typed`; the earliest of equals. `names` must not be empty.
std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> names);

}  // namespace wavetank
