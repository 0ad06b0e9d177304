#pragma once

#include <cstring>
#include <numeric>

#include "base/bits.h"
#include "exec/memory_map.h"

// Only hosts with these instructions run compiled code. Include everything before this.
#define WAVETANK_BEGIN_HELPERS \
  _Pragma("clang attribute push(__attribute__((target(\"arch=x86-64-v3\"))), apply_to = function)")
#define WAVETANK_END_HELPERS _Pragma("clang attribute pop")

WAVETANK_BEGIN_HELPERS
namespace wavetank::jit {

constexpr size_t kCopiedVectorBytes = 32;

// Volatile keeps the compiler from splitting a lane's 16 bytes, which another thread could then see half done.
template <size_t kBytes, Access kAccess>
[[gnu::always_inline]] inline void copy_bytes(u8* data, u8* memory) {
  if constexpr (kBytes % 16 == 0) {
    constexpr size_t kAtOnce = std::gcd(kBytes, kCopiedVectorBytes);
    using Words = u64 __attribute__((ext_vector_type(kAtOnce / 8)));
    using Part [[gnu::aligned(1), gnu::may_alias]] = Words;
    for (size_t at = 0; at < kBytes; at += kAtOnce) {
      Part* const own = reinterpret_cast<Part*>(data + at);
      volatile Part* const shared = reinterpret_cast<Part*>(memory + at);
      if (kAccess == Access::kRead) *own = *shared;
      if (kAccess == Access::kWrite) *shared = *own;
    }
  } else {
    std::memcpy(kAccess == Access::kRead ? data : memory, kAccess == Access::kRead ? memory : data, kBytes);
  }
}

// Rounds the size up to whole units. A call of memcpy would cost more than these few do.
template <size_t kUnit, Access kAccess>
[[gnu::always_inline]] inline void copy_units(u8* data, u8* memory, size_t bytes) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t at = 0; at < bytes; at += kUnit) {
    copy_bytes<kUnit, kAccess>(data + at, memory + at);
    asm("" : "+r"(at));
  }
}

// Touches no byte beyond those of its lanes, and stores none twice: another thread may have answered the first store.
template <size_t kLaneBytes, Access kAccess>
[[gnu::always_inline]] inline void copy_piece(u8* data, u8* memory, size_t bytes) {
  if (bytes < kCopiedVectorBytes) return copy_units<kLaneBytes, kAccess>(data, memory, bytes);
  if constexpr (kAccess == Access::kRead) {
    const size_t last = bytes - kCopiedVectorBytes;
    copy_units<kCopiedVectorBytes, kAccess>(data, memory, last);
    copy_bytes<kCopiedVectorBytes, kAccess>(data + last, memory + last);
  } else {
    static_assert(kCopiedVectorBytes == 32);
    size_t at = round_down(bytes, kCopiedVectorBytes);
    copy_units<kCopiedVectorBytes, kAccess>(data, memory, at);
    if (at == bytes) return;
    if ((bytes & 16) != 0) {
      copy_bytes<16, kAccess>(data + at, memory + at);
      at += 16;
    }
#pragma unroll
    for (size_t unit = 8; unit >= std::gcd(kLaneBytes, kCopiedVectorBytes); unit /= 2) {
      if ((bytes & unit) == 0) continue;
      std::memcpy(memory + at, data + at, unit);
      at += unit;
    }
  }
}

}  // namespace wavetank::jit
WAVETANK_END_HELPERS
