// What the readers of users' JSON files share. `Json` is one of nlohmann's document types, whose header is left to the
// few files that need it.
#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/types.h"

namespace wavetank {

constexpr int kDeepestJson = 8;

// Throws an Error if arrays and objects nest deeper than that.
void check_json_depth(std::string_view text);

// Throws an Error. With a callback, the library takes quadratic time over the items of one array or object.
template <typename Json>
Json parse_json(std::string_view text, const typename Json::parser_callback_t& callback = nullptr) {
  check_json_depth(text);
  try {
    return Json::parse(text, callback);
  } catch (const typename Json::exception& error) {
    throw Error("not valid JSON: {}", error.what());
  }
}

// A member of an object. Its readers throw an Error that names the key.
template <typename Json>
struct JsonMember {
  std::string_view key;
  const Json& value;

  [[noreturn]] void throw_expected(std::string_view what) const {
    throw Error("{} must be {}, but is {:.80}", key, what,
                value.is_structured() ? fmt::format("an {}", value.type_name()) : value.dump());
  }

  std::string text() const {
    if (!value.is_string()) throw_expected("a string");
    return value.template get<std::string>();
  }

  template <typename T>
  T number() const {
    constexpr u64 kMost = std::numeric_limits<T>::max();
    // Scripts that compute a value often write it as 104.0.
    const f64 real = value.is_number_float() ? value.template get<f64>() : -1;
    const bool is_whole = value.is_number_unsigned() || (real >= 0 && real < 0x1p64 && real == std::floor(real));
    if (!is_whole || value.template get<u64>() > kMost)
      throw_expected(fmt::format("a whole number from 0 to {}", kMost));
    return value.template get<T>();
  }
};

}  // namespace wavetank
