#pragma once

#include <optional>
#include <string_view>

#include "base/types.h"

namespace wavetank {

// An integer as it was typed, before it is known which type must hold it.
struct WholeNumber {
  bool negative = false, hexadecimal = false;
  bool overflows = false;  // The magnitude needs more than 64 bits.
  u64 magnitude = 0;
};

// Takes a sign, and then decimal digits or hexadecimal ones after 0x. Nothing if `text` is anything else.
std::optional<WholeNumber> parse_whole_number(std::string_view text);

}  // namespace wavetank
