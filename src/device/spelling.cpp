#include "device/spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace wavetank {

std::string plain_name(std::string_view typed) {
  std::string plain;
  for (const unsigned char letter : typed)
    if (!std::isspace(letter)) plain += char(std::tolower(letter));
  return plain;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

size_t edit_distance(std::string_view typed, std::string_view name) {
  constexpr size_t kLongerThanAnyName = 64;
  std::vector<size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : typed.substr(0, kLongerThanAnyName)) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter != name[i - 1]);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace wavetank
