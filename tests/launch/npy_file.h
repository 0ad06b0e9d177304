#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "base/types.h"

namespace wavetank::test {

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// A file as the format's description in numpy.lib.format gives it, around any header text.
inline std::string npy_with_header(std::string header, const std::string& elements, char version = 1) {
  const size_t length_bytes = version == 1 ? 2 : 4;
  while ((8 + length_bytes + header.size() + 1) % 64 != 0) header += ' ';
  header += '\n';
  return std::string("\x93NUMPY") + version + '\0' + bytes_of<u32>({u32(header.size())}).substr(0, length_bytes) +
         header + elements;
}

// `dtype` and `shape` are Python literals.
inline std::string npy_file(std::string_view dtype, std::string_view shape, const std::string& elements,
                            char version = 1) {
  return npy_with_header(fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", dtype, shape), elements,
                         version);
}

}  // namespace wavetank::test
