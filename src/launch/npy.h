// NumPy's .npy format: a magic string, a version, a header that is a Python dictionary, and the elements.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/byte_view.h"
#include "launch/scalar_type.h"

namespace wavetank {

constexpr u32 kMostNpyHeaderBytes = 1 << 20, kMostNpyDimensions = 64, kMostNpyNesting = 16;

// All of an array but its elements, which are in C order and little-endian.
struct NpyLayout {
  std::string dtype;  // A Python literal in UTF-8: a string, or a list of fields.
  u64 element_bytes = 0;
  std::vector<u64> shape;
  // What its numbers are; for complex ones, each part. Null for fields, text and raw bytes.
  const ScalarType* scalar = nullptr;

  static NpyLayout of(const ScalarType& type, std::vector<u64> shape);

  // Throws an Error if the number does not fit 64 bits.
  u64 bytes() const;
};

struct NpyArray {
  NpyLayout layout;
  ByteView elements;  // In the bytes that were read.
};

// Takes versions 1 to 3. Throws an Error for damage, and for what a kernel would misread: Fortran order, big-endian
// numbers and Python objects.
NpyArray read_npy(ByteView file);

// What precedes the elements in a file.
std::string npy_header(const NpyLayout& layout);

}  // namespace wavetank
