#pragma once

#include <string>

namespace wavetank::test {

// The values as they lie in memory, one after another.
template <typename... Values>
std::string bytes_of(Values... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

}  // namespace wavetank::test
