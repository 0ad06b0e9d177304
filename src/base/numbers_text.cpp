#include "base/numbers_text.h"

#include <fmt/format.h>

namespace wavetank {

std::string with_commas(u64 number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string bytes_text(u64 count) { return counted(count, "byte"); }

}  // namespace wavetank
