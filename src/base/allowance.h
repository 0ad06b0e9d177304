#pragma once

#include "base/byte_view.h"

namespace wavetank {

// A file's tables can name the same bytes any number of times, which would make reading it take quadratic time. A
// reader that walks a table spends the size of each part that it meets, and so stops after a few passes' worth.
class Allowance {
 public:
  static constexpr u64 kPasses = 16;

  // `parts` is plural, and must outlive it.
  Allowance(ByteView whole, std::string_view parts) : whole_(whole), parts_(parts) {}

  void spend(u64 bytes) {
    spent_ += bytes;
    if (spent_ / kPasses > whole_.size()) refuse();
  }

  // Reads a string of `table`, and spends its length.
  std::string_view c_string(ByteView table, u64 offset, std::string_view what) {
    const std::string_view text = table.c_string(offset, what);
    spend(text.size());
    return text;
  }

 private:
  [[noreturn]] void refuse() const;

  ByteView whole_;
  std::string_view parts_;
  u64 spent_ = 0;
};

}  // namespace wavetank
