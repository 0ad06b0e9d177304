#include "base/byte_view.h"

#include "base/error.h"

namespace wavetank {

std::string_view ByteView::c_string(u64 offset, std::string_view what) const {
  const std::string_view rest = from(offset, what).text();
  const size_t end = rest.find('\0');
  if (end == std::string_view::npos) throw_expected(offset, fmt::format("{} that ends in a NUL", what));
  return rest.substr(0, end);
}

void ByteView::throw_expected(u64 offset, std::string_view what) const {
  throw Error("at offset {:#x}: expected {}", file_offset_ + offset, what);
}

void ByteView::throw_truncated(u64 offset, u64 size, std::string_view what) const {
  throw_expected(offset, fmt::format("{} ({} bytes), but the data ends at {:#x}", what, size, file_offset_ + size_));
}

}  // namespace wavetank
