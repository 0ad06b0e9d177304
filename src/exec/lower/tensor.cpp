// gfx1250's tensor instructions, which move a whole tile between memory and LDS.
//
// Up to 20 scalar registers describe a tensor of up to five dimensions, and a tile at its origin. In LDS the tile's
// rows lie one after another. What lies outside the tensor is loaded as zeros, and is not stored. EXEC plays no part.
#include <fmt/core.h>

#include "exec/lane_access.h"
#include "exec/lower/rules.h"
#include "semantics/atomic.h"

namespace wavetank {
namespace {

constexpr u32 kMaxRank = 5;
using Coordinates = std::array<u64, kMaxRank>;

// The instruction names four groups of registers, and may leave out the last two.
constexpr std::array<u32, 4> kGroupDwords = {4, 8, 4, 4};
constexpr u8 kNoGroup = 124, kScalarCount = 106;

// In bits, with the groups laid end to end.
constexpr u32 kGroup1 = 128, kGroup2 = 384, kGroup3 = 512;

class Tile {
 public:
  Tile(Wave& wave, const Step* step, Access access) : wave_(wave), step_(step), access_(access) {
    for (u32 group = 0, at = 0; group < kGroupDwords.size(); at += kGroupDwords[group++])
      if (const u8 slot = step->control >> 8 * group; slot != kNoGroup)
        std::copy_n(&wave.scalars[slot], kGroupDwords[group], &words_[at]);
    element_bytes_ = 1 << field(kGroup1 + 16, 2);
    extents_ = {field(kGroup1 + 48, 32), field(kGroup1 + 80, 32), field(kGroup2, 32), field(kGroup2 + 32, 32),
                field(kGroup3 + 48, 32)};
    strides_ = {1, field(kGroup1 + 160, 48), field(kGroup1 + 208, 48), field(kGroup2 + 64, 48), field(kGroup3, 48)};
    tile_ = {field(kGroup1 + 112, 16), field(kGroup1 + 128, 16), field(kGroup1 + 144, 16), field(kGroup2 + 112, 16),
             field(kGroup3 + 80, 16)};
  }

  void move() {
    const u64 count = field(0, 2);
    if (count == 0) return;
    if (count > 1) throw_unsupported("has a count above 1");
    if (tile_[0] != 0) field(31, 1) != 0 ? move_listed_rows() : move_tiles();
    if (field(kGroup1 + 18, 1) != 0) arrive(field(kGroup1 + 32, 16) * 8);
  }

 private:
  u64 field(u32 at, u32 width) const {
    u64 bits = 0;
    std::memcpy(&bits, reinterpret_cast<const u8*>(words_.data()) + at / 8, sizeof bits);
    return bit_field(bits, at % 8, width);
  }

  [[noreturn]] void throw_unsupported(std::string_view what) const {
    throw WaveFault{Fault::Kind::kUnsupported, fmt::format("unsupported instruction: its tensor descriptor {}", what),
                    step_->pc};
  }

  // The last two groups are a list of rows, and the tile's height is its length.
  void move_listed_rows() {
    const u32 index_bits = field(30, 1) != 0 ? 32 : 16;
    if (tile_[1] * index_bits > 256) throw_unsupported("lists more rows than it has room for");
    for (u32 i = 0; i < tile_[1]; ++i) {
      const u64 row = field(kGroup2 + i * index_bits, index_bits);
      move_row(row * strides_[1], i * tile_[0], row < extents_[1] ? extents_[0] : 0);
    }
  }

  // A descriptor that repeats its tile has the count and the two distances in place of the fourth dimension.
  void move_tiles() {
    constexpr u64 kMostElements = 1 << 24;
    const bool repeats = field(kGroup1 + 19, 1) != 0;
    const u64 tiles = repeats ? std::exchange(tile_[3], 0) + 1 : 1, lds_distance = extents_[3], distance = strides_[3];
    u32 rank = kMaxRank;
    while (tile_[rank - 1] == 0) --rank;
    u64 rows = 1;
    for (u32 axis = 1; axis < rank; ++axis) rows *= tile_[axis];
    if (rows == 0) throw_unsupported("has an empty dimension below its last");
    if (rows > kMostElements / tile_[0] / tiles)
      throw_unsupported(fmt::format("moves more than {} elements", kMostElements));

    for (u64 tile = 0; tile < tiles; ++tile) {
      const Coordinates origin = coordinates_of(tile * distance, rank);
      for (u64 row = 0; row < rows; ++row) {
        u64 first = tile * distance, inside = extents_[0] - std::min(origin[0], extents_[0]);
        for (u64 axis = 1, rest = row; axis < rank; rest /= tile_[axis++]) {
          first += rest % tile_[axis] * strides_[axis];
          if (origin[axis] + rest % tile_[axis] >= extents_[axis]) inside = 0;
        }
        move_row(first, tile * lds_distance + row * tile_[0], inside);
      }
    }
  }

  Coordinates coordinates_of(u64 element, u32 rank) const {
    Coordinates coordinates{};
    if (element == 0) return coordinates;
    for (u32 axis = rank - 1; axis > 0; --axis) {
      if (extents_[axis] <= 1) continue;
      if (strides_[axis] == 0 || strides_[axis] / std::max<u64>(strides_[axis - 1], 1) < extents_[axis - 1])
        throw_unsupported("repeats a tile over dimensions that overlap or are out of order");
      coordinates[axis] = element / strides_[axis];
      element %= strides_[axis];
    }
    coordinates[0] = element;
    return coordinates;
  }

  // All in elements. `inside` is how far the tensor goes from the row's start.
  void move_row(u64 in_tensor, u64 in_tile, u64 inside) {
    const u64 address = field(64, 57) + in_tensor * element_bytes_;
    const u64 row_bytes = tile_[0] * element_bytes_, inside_bytes = std::min(inside, tile_[0]) * element_bytes_;
    // A load may leave a gap after every so many bytes, to spread the rows over the banks of LDS.
    const u64 interval = u64{8} << field(kGroup1 + 22, 3);
    const u64 gap = access_ == Access::kRead && field(kGroup1 + 20, 1) != 0 ? (field(kGroup1 + 25, 7) + 1) * 4 : 0;

    for (u64 done = 0; done < row_bytes;) {
      const u64 at = in_tile * element_bytes_ + done;
      const u32 size = std::min((done < inside_bytes ? inside_bytes : row_bytes) - done,
                                gap != 0 ? interval - at % interval : kPageBytes);
      move_piece(done < inside_bytes ? locate_global(wave_, step_, address + done, size, access_) : nullptr,
                 field(32, 32) + at + at / interval * gap, size);
      done += size;
    }
  }

  // `memory` is null outside the tensor.
  void move_piece(u8* memory, u64 lds_address, u32 size) const {
    const u64 start = std::min<u64>(lds_address, wave_.lds_bytes),
              in_lds = std::min<u64>(size, wave_.lds_bytes - start);
    u8* const lds = wave_.lds + start;
    if (access_ == Access::kRead) {
      memory != nullptr ? std::copy_n(memory, in_lds, lds) : std::fill_n(lds, in_lds, 0);
    } else if (memory != nullptr) {
      std::fill_n(std::copy_n(lds, in_lds, memory), size - in_lds, 0);
    }
  }

  void arrive(u64 lds_address) const {
    if (lds_address >= wave_.lds_bytes) return;
    u64& barrier = *reinterpret_cast<u64*>(wave_.lds + lds_address);
    barrier = lane::arrive_at_lds_barrier(barrier, 1);
  }

  Wave& wave_;
  const Step* step_;
  Access access_;                // To memory.
  std::array<u32, 22> words_{};  // With two to spare for `field`.
  u32 element_bytes_;
  Coordinates extents_, strides_, tile_;
};

template <Access kAccess>
WAVETANK_HANDLER void move_tile(Wave& wave, const Step* step) {
  Tile(wave, step, kAccess).move();
  WAVETANK_NEXT(wave, step);
}

// These are encoded as image instructions, whose operands the decoder leaves alone. The third dword has a byte for
// each.
template <Access kAccess>
void lower(Emitter& out) {
  const u32 groups = out.instruction().words[2];
  for (u32 group = 0; group < kGroupDwords.size(); ++group)
    if (const u8 code = groups >> 8 * group; code == kNoGroup ? group < 2 : code + kGroupDwords[group] > kScalarCount)
      refuse("it with a descriptor outside the ordinary scalar registers");
  out.emit(move_tile<kAccess>).control = i32(groups);
}

}  // namespace

void add_tensor_rules(Rules& rules) {
  rules["tensor_load_to_lds"] = lower<Access::kRead>;
  rules["tensor_store_from_lds"] = lower<Access::kWrite>;
}

}  // namespace wavetank
