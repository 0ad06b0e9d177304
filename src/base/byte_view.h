#pragma once

#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/types.h"

namespace wavetank {

// Untrusted bytes. Every access is checked; a failure throws an Error with the offset in the file and `what` was
// expected there. The view does not own its bytes.
class ByteView {
 public:
  ByteView() = default;
  ByteView(const void* data, size_t size, u64 file_offset = 0)
      : data_(static_cast<const u8*>(data)), size_(size), file_offset_(file_offset) {}

  const u8* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  u64 file_offset() const { return file_offset_; }
  std::span<const u8> bytes() const { return {data_, size_}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_), size_}; }

  bool holds(u64 offset, u64 size) const { return offset <= size_ && size <= size_ - offset; }

  ByteView slice(u64 offset, u64 size, std::string_view what) const {
    if (!holds(offset, size)) throw_truncated(offset, size, what);
    return {data_ + offset, size, file_offset_ + offset};
  }

  ByteView from(u64 offset, std::string_view what) const {
    return slice(offset, offset < size_ ? size_ - offset : 0, what);
  }

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T read(u64 offset, std::string_view what) const {
    T value;
    std::memcpy(&value, slice(offset, sizeof(T), what).data(), sizeof(T));
    return value;
  }

  // The text up to the next NUL.
  std::string_view c_string(u64 offset, std::string_view what) const;

  // For bytes that are present but wrong.
  [[noreturn]] void throw_expected(u64 offset, std::string_view what) const;

 private:
  [[noreturn]] void throw_truncated(u64 offset, u64 size, std::string_view what) const;

  const u8* data_ = nullptr;
  size_t size_ = 0;
  u64 file_offset_ = 0;
};

}  // namespace wavetank
