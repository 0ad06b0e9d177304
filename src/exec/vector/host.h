// This folder is compiled once for each kind of host, into a namespace of its own.
//
// The host's instructions are turned on by a pragma, not by a flag. With a flag, inline functions from other headers
// would be compiled with them too, and the linker could hand those copies to code that runs on any host. So include
// everything before WAVETANK_BEGIN_HOST.
#pragma once

#include <cstring>
#include <utility>

#include "exec/wave.h"

#define WAVETANK_PRAGMA(text) _Pragma(#text)
#define WAVETANK_USE_FEATURES(features) \
  WAVETANK_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define WAVETANK_BEGIN_HOST                     \
  WAVETANK_USE_FEATURES(WAVETANK_HOST_FEATURES) \
  namespace wavetank::WAVETANK_HOST {
#define WAVETANK_END_HOST \
  }                       \
  WAVETANK_PRAGMA(clang attribute pop)

WAVETANK_BEGIN_HOST

// A chunk is as many lanes of a row as one host vector holds.
constexpr u32 kChunkBytes = WAVETANK_HOST_VECTOR_BYTES;
constexpr u32 kChunkLanes = kChunkBytes / 4;

template <typename T, size_t kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));
using Chunk = Vector<u32, kChunkLanes>;
using Quad = Vector<u32, 4>;
using ChunkFlags = Vector<i32, kChunkLanes>;  // All ones or all zeros in each lane.

template <typename T>
T load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void store(void* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <size_t kCount>
Vector<u32, kCount> lane_numbers() {
  return []<u32... kLane>(std::integer_sequence<u32, kLane...>) {
    return Vector<u32, kCount>{kLane...};
  }(std::make_integer_sequence<u32, kCount>{});
}

template <typename V>
bool none(V bits) {
  return __builtin_reduce_or(bits) == 0;
}

// The bits of a 32-lane mask, from `first` on.
inline ChunkFlags flags_of(u32 mask, u32 first) {
  return (Chunk(mask) & Chunk(1) << (lane_numbers<kChunkLanes>() + first)) != 0;
}

inline u32 mask_of(ChunkFlags flags) {
  using Bits = Vector<bool, kChunkLanes>;
  const Bits bits = __builtin_convertvector(flags < 0, Bits);
  return __builtin_bit_cast(std::conditional_t<kChunkLanes == 16, u16, u8>, bits) & ((1u << kChunkLanes) - 1);
}

// Shuffles that stay within each 16 bytes, which is the only kind that is cheap on every host. The pattern picks
// from four dwords of `a` followed by four of `b`.
template <u32... kPattern>
Chunk shuffle_quads(Chunk a, Chunk b) {
  static constexpr std::array<u32, 4> kPicks = {kPattern...};
  return [&]<u32... kLane>(std::integer_sequence<u32, kLane...>) {
    return __builtin_shufflevector(a, b,
                                   (kLane / 4 * 4 + kPicks[kLane % 4] % 4 + kPicks[kLane % 4] / 4 * kChunkLanes)...);
  }(std::make_integer_sequence<u32, kChunkLanes>{});
}

using ChunkPair = std::array<Chunk, 2>;
inline ChunkPair interleave(Chunk a, Chunk b) {
  return {shuffle_quads<0, 4, 1, 5>(a, b), shuffle_quads<2, 6, 3, 7>(a, b)};
}
inline ChunkPair deinterleave(Chunk a, Chunk b) {
  return {shuffle_quads<0, 2, 4, 6>(a, b), shuffle_quads<1, 3, 5, 7>(a, b)};
}

// Masks are handled 32 lanes at a time: a wave is one or two such halves.
constexpr u32 kHalfLanes = 32, kHalfBytes = kHalfLanes * 4;

// Copies the active lanes of a row.
inline void merge_row(const Wave& wave, void* to, const void* from) {
  for (u32 half = 0; half < 2; ++half) {
    const u32 active = wave.scalars[kExec + half];
    if (active == 0) continue;
#pragma unroll
    for (u32 lane = 0; lane < kHalfLanes; lane += kChunkLanes) {
      const size_t at = half * kHalfBytes + lane * 4;
      u8* into = static_cast<u8*>(to) + at;
      store(into, flags_of(active, lane) ? load<Chunk>(static_cast<const u8*>(from) + at) : load<Chunk>(into));
    }
  }
}

template <u32 kRows>
WAVETANK_HANDLER [[gnu::noinline]] void merge_spare_rows(Wave& wave, const Step* step) {
  for (u32 at = 0; at < kRows * kRowBytes; at += kRowBytes)
    merge_row(wave, wave.row(step->dst + at), wave.row(kSpareRow + at));
  WAVETANK_NEXT(wave, step);
}

WAVETANK_END_HOST
