#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

namespace wavetank {

// A name in lower case and without spaces, so that "RX 7900 XTX" equals "rx7900xtx".
std::string plain_name(std::string_view typed);

// Without the white space at its ends.
std::string_view trimmed(std::string_view text);

// How many letters must be added, dropped or replaced to make `name` of what was typed, or of its start if it is long.
size_t edit_distance(std::string_view typed, std::string_view name);

// The name that the fewest edits make of `typed`; the earliest of equals. `rows` must not be empty, and owns the
// result.
template <typename Rows, typename NameOf = std::identity>
std::string_view nearest_name(std::string_view typed, const Rows& rows, NameOf name_of = {}) {
  const auto distance = [&](const auto& row) { return edit_distance(typed, std::invoke(name_of, row)); };
  return std::invoke(name_of, *std::ranges::min_element(rows, {}, distance));
}

}  // namespace wavetank
