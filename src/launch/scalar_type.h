#pragma once

#include <string>
#include <string_view>

#include "base/types.h"

namespace wavetank {

// A type of number that a kernel's argument, or an array's element, can have.
struct ScalarType {
  enum class Kind : u8 { kBool, kSigned, kUnsigned, kFloat, kBrainFloat };

  std::string_view name;  // "f32"
  Kind kind;
  u32 size;
  std::string_view dtype;      // As a .npy file has it.
  std::string_view spellings;  // In NumPy, C++ and OpenCL, each followed by a comma.

  bool is_integer() const { return kind != Kind::kFloat && kind != Kind::kBrainFloat; }
  // Whether bits that were meant as `other` mean the same as this. Signedness is let pass, as C converts it silently.
  bool can_take(const ScalarType& other) const;
  // The bytes of the number in `text`. Throws an Error if it is none, or is out of range.
  std::string parse(std::string_view text) const;
};

// By its name or any spelling. Null if there is none.
const ScalarType* find_scalar_type(std::string_view name);
// The same for what a user typed, in any letter case. Throws an Error that lists the types.
const ScalarType& scalar_type_named(std::string_view name);
// The type of `size` bytes that `text` looks like: a float if it is no integer. Null if there is none of that size.
const ScalarType* guess_scalar_type(std::string_view text, u32 size);

}  // namespace wavetank
