// Moves elements between memory and rows, once their addresses are known to be good.
#pragma once

#include "exec/vector/host.h"

WAVETANK_BEGIN_HOST

template <u32 kBytes, Access kAccess>
class Mover {
 public:
  // `registers` is the first lane's place in the first row.
  [[gnu::always_inline]] static void lane(u32* registers, u8* element) {
    if constexpr (kBytes == 12) {
      Mover<8, kAccess>::lane(registers, element);
      Mover<4, kAccess>::lane(registers + 2 * kMaxLanes, element + 8);
    } else if constexpr (kBytes <= 4) {
      if (kAccess == Access::kRead) *registers = *whole(element);
      if (kAccess == Access::kWrite) *whole(element) = *registers;
    } else {
      Vector<u32, kRows> dwords;
      if (kAccess == Access::kRead) dwords = __builtin_bit_cast(decltype(dwords), Element(*whole(element)));
      for (u32 row = 0; row < kRows; ++row) {
        if (kAccess == Access::kRead) registers[row * kMaxLanes] = dwords[row];
        if (kAccess == Access::kWrite) dwords[row] = registers[row * kMaxLanes];
      }
      if (kAccess == Access::kWrite) *whole(element) = __builtin_bit_cast(Element, dwords);
    }
  }

  [[gnu::always_inline]] static void contiguous(u32* registers, u8* first) {
    if constexpr (kBytes <= 4) {
      using Elements = Vector<Element, kChunkLanes>;
      if (kAccess == Access::kRead) store(registers, __builtin_convertvector(load<Elements>(first), Chunk));
      if (kAccess == Access::kWrite) store(first, __builtin_convertvector(load<Chunk>(registers), Elements));
    } else if constexpr (kBytes == 12) {
      for (u32 i = 0; i < kChunkLanes; ++i) lane(registers + i, first + i * kBytes);
    } else if constexpr (kAccess == Access::kRead) {
      read_quads(registers, [&](u32 i) { return read_quad(first + i * kBytes); });
    } else {
      write_quads(registers, first);
    }
  }

  // `at(i)` is lane i's element.
  template <typename Locate>
  [[gnu::always_inline]] static void scattered(u32* registers, Locate at) {
    if constexpr (kAccess == Access::kWrite || kBytes == 12) {
      for (u32 i = 0; i < kChunkLanes; ++i) lane(registers + i, at(i));
    } else if constexpr (kBytes <= 4) {
      Chunk values;
#pragma unroll
      for (u32 i = 0; i < kChunkLanes; ++i) values[i] = load<Element>(at(i));
      store(registers, values);
    } else if constexpr (kBytes == 8) {
      read_quads(registers,
                 [&](u32 i) { return __builtin_bit_cast(Quad, Vector<u64, 2>{*whole(at(i)), *whole(at(i + 1))}); });
    } else {
      read_quads(registers, [&](u32 i) -> Quad { return *whole(at(i)); });
    }
  }

  // Reads one element for `kLanes` lanes. Dword by dword is quicker, if no other thread can be writing it.
  template <u32 kLanes, bool kIsShared = true>
  [[gnu::always_inline]] static void broadcast(u32* registers, u8* element) {
    if constexpr (kBytes == 8) {
      const u64 value = *whole(element);
      store(registers, Vector<u32, kLanes>(value));
      store(registers + kMaxLanes, Vector<u32, kLanes>(value >> 32));
    } else if constexpr (kBytes <= 4) {
      store(registers, Vector<u32, kLanes>(load<Element>(element)));
    } else if constexpr (kBytes == 16 && kIsShared) {
      const Quad value = *whole(element);
      for (u32 row = 0; row < kRows; ++row) store(registers + row * kMaxLanes, Vector<u32, kLanes>(value[row]));
    } else {
      for (u32 row = 0; row < kRows; ++row)
        store(registers + row * kMaxLanes, Vector<u32, kLanes>(load<u32>(element + row * 4)));
    }
  }

 private:
  static constexpr u32 kRows = (kBytes + 3) / 4;
  using Element = std::conditional_t<
      kBytes == 1, u8,
      std::conditional_t<kBytes == 2, u16,
                         std::conditional_t<kBytes == 4, u32, std::conditional_t<kBytes == 8, u64, Quad>>>>;

  // Volatile keeps the compiler from splitting an access, which another thread could then see half done.
  using Whole [[gnu::aligned(1), gnu::may_alias]] = volatile Element;
  static Whole* whole(u8* element) { return reinterpret_cast<Whole*>(element); }

  // 16 bytes of a line of elements.
  static Quad read_quad(u8* from) {
    if constexpr (kBytes == 16) return *whole(from);
    return load<Quad>(from);
  }
  static void write_quad(u8* to, Quad value) {
    if constexpr (kBytes == 16) {
      *whole(to) = value;
    } else {
      store(to, value);
    }
  }

  // Memory holds 4 / kRows elements in each 16 bytes, and rows want four lanes there. `quad(i)` gives the 16 bytes
  // that start with lane i's element.
  template <typename ReadQuad>
  [[gnu::always_inline]] static void read_quads(u32* registers, ReadQuad quad) {
    std::array<Chunk, kRows> parts;
#pragma unroll
    for (u32 part = 0; part < kRows; ++part) {
      std::array<Quad, kChunkLanes / 4> quads;
#pragma unroll
      for (u32 i = 0; i < quads.size(); ++i) quads[i] = quad(4 * i + part * 4 / kRows);
      parts[part] = __builtin_bit_cast(Chunk, quads);
    }
    const ChunkPair front = deinterleave(parts[0], parts[1]);
    if constexpr (kRows == 2) {
      for (u32 row = 0; row < 2; ++row) store(registers + row * kMaxLanes, front[row]);
    } else {
      const ChunkPair back = deinterleave(parts[2], parts[3]);
      for (u32 row = 0; row < 2; ++row) {
        const ChunkPair two_apart = deinterleave(front[row], back[row]);
        store(registers + row * kMaxLanes, two_apart[0]);
        store(registers + (row + 2) * kMaxLanes, two_apart[1]);
      }
    }
  }

  [[gnu::always_inline]] static void write_quads(const u32* registers, u8* first) {
    const auto row = [&](u32 index) { return load<Chunk>(registers + index * kMaxLanes); };
    std::array<ChunkPair, kRows / 2> parts;
    if constexpr (kRows == 2) {
      parts = {interleave(row(0), row(1))};
    } else {
      const ChunkPair even = interleave(row(0), row(2)), odd = interleave(row(1), row(3));
      parts = {interleave(even[0], odd[0]), interleave(even[1], odd[1])};
    }
    const auto quads = __builtin_bit_cast(std::array<std::array<Quad, kChunkLanes / 4>, kRows>, parts);
#pragma unroll
    for (u32 i = 0; i < kRows * kChunkLanes / 4; ++i) write_quad(first + i * sizeof(Quad), quads[i % kRows][i / kRows]);
  }
};

WAVETANK_END_HOST
