#include "base/numbers_text.h"

#include <fmt/format.h>

namespace wavetank {

std::string with_commas(u64 number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string bytes_text(u64 count) { return with_commas(count) + (count == 1 ? " byte" : " bytes"); }

}  // namespace wavetank
