#include "base/whole_number.h"

#include <charconv>

namespace wavetank {

std::optional<WholeNumber> parse_whole_number(std::string_view text) {
  WholeNumber number{.negative = text.starts_with('-')};
  if (number.negative || text.starts_with('+')) text.remove_prefix(1);
  number.hexadecimal = text.starts_with("0x");
  if (number.hexadecimal) text.remove_prefix(2);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number.magnitude, number.hexadecimal ? 16 : 10);
  number.overflows = error == std::errc::result_out_of_range;
  return error != std::errc::invalid_argument && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace wavetank
