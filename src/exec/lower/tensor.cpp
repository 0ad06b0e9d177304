// gfx1250's tensor instructions, which move a whole tile between memory and LDS.
//
// Up to 20 scalar registers describe a tensor of up to five dimensions, and a tile at its origin. In LDS the tile's
// rows lie one after another. What lies outside the tensor is loaded as zeros, and is not stored. EXEC plays no part.
//
// The instruction becomes a loop. One step deals the next piece of a row out to the wave's lanes, and ordinary loads
// and stores move it, so that faults and checkers work as they do for any other access.
#include <fmt/core.h>

#include "exec/lower/atomic.h"
#include "exec/lower/rules.h"

namespace wavetank {
namespace {

constexpr u32 kMaxRank = 5;
using Coordinates = std::array<u64, kMaxRank>;

// The instruction names four groups of registers, and may leave out the last two.
constexpr std::array<u32, 4> kGroupDwords = {4, 8, 4, 4};
constexpr u8 kNoGroup = 124, kScalarCount = 106;

// In bits, with the groups laid end to end.
constexpr u32 kGroup1 = 128, kGroup2 = 384, kGroup3 = 512;

// The step's constant[0] has a byte for each group.
class TensorDescriptor {
 public:
  // Bytes that lie together in both memory and LDS.
  struct Run {
    std::optional<u64> address;  // None outside the tensor.
    u64 lds_address, size;
  };

  TensorDescriptor(const Wave& wave, const Step* step) : step_(step) {
    for (u32 group = 0, at = 0; group < kGroupDwords.size(); at += kGroupDwords[group++])
      if (const u8 slot = step->constant[0] >> 8 * group; slot != kNoGroup)
        std::copy_n(&wave.scalars[slot], kGroupDwords[group], &words_[at]);
    extents_ = {field(kGroup1 + 48, 32), field(kGroup1 + 80, 32), field(kGroup2, 32), field(kGroup2 + 32, 32),
                field(kGroup3 + 48, 32)};
    strides_ = {1, field(kGroup1 + 160, 48), field(kGroup1 + 208, 48), field(kGroup2 + 64, 48), field(kGroup3, 48)};
    tile_ = {field(kGroup1 + 112, 16), field(kGroup1 + 128, 16), field(kGroup1 + 144, 16), field(kGroup2 + 112, 16),
             field(kGroup3 + 80, 16)};
    // A descriptor that repeats its tile has the count and the two distances in place of the fourth dimension.
    if (field(kGroup1 + 19, 1) != 0) repeats_ = {std::exchange(tile_[3], 0) + 1, strides_[3], extents_[3]};
    while (rank_ > 1 && tile_[rank_ - 1] == 0) --rank_;
  }

  u64 row_bytes() const { return tile_[0] * element_bytes(); }

  u64 row_count() const {
    constexpr u64 kMostElements = 1 << 24;
    if (count() > 1) reject("has a count above 1");
    if (count() == 0 || tile_[0] == 0) return 0;
    if (lists_rows()) {
      if (tile_[1] * index_bits() > 256) reject("lists more rows than it has room for");
      return tile_[1];
    }
    const u64 rows = rows_in_tile();
    if (rows == 0) reject("has an empty dimension below its last");
    if (rows > kMostElements / tile_[0] / repeats_.count)
      reject(fmt::format("moves more than {} elements", kMostElements));
    return rows * repeats_.count;
  }

  // From `done` bytes into a row.
  Run run_at(u64 row_index, u64 done, Access access) const {
    const Row row = lists_rows() ? listed_row(row_index) : row_of_tile(row_index);
    const u64 inside = std::min(row.inside, tile_[0]) * element_bytes(), at = row.in_lds * element_bytes() + done;
    Run run{std::nullopt, field(32, 32) + at, (done < inside ? inside : row_bytes()) - done};
    if (done < inside) run.address = field(64, 57) + row.in_tensor * element_bytes() + done;
    // A load may leave a gap after every so many bytes, to spread the rows over the banks of LDS.
    if (access == Access::kRead && field(kGroup1 + 20, 1) != 0) {
      const u64 interval = u64{8} << field(kGroup1 + 22, 3), gap = (field(kGroup1 + 25, 7) + 1) * 4;
      run.lds_address += at / interval * gap;
      run.size = std::min(run.size, interval - at % interval);
    }
    return run;
  }

  // The LDS address of the barrier that is to hear of the end.
  std::optional<u32> barrier() const {
    return count() != 0 && field(kGroup1 + 18, 1) != 0 ? std::optional<u32>(field(kGroup1 + 32, 16) * 8) : std::nullopt;
  }

 private:
  // In elements. `inside` is how far the tensor goes from the row's start.
  struct Row {
    u64 in_tensor, in_lds, inside;
  };

  u64 field(u32 at, u32 width) const {
    u64 bits = 0;
    std::memcpy(&bits, reinterpret_cast<const u8*>(words_.data()) + at / 8, sizeof bits);
    return bit_field(bits, at % 8, width);
  }
  u64 count() const { return field(0, 2); }
  u32 index_bits() const { return field(30, 1) != 0 ? 32 : 16; }
  bool lists_rows() const { return field(31, 1) != 0; }
  u64 element_bytes() const { return u64{1} << field(kGroup1 + 16, 2); }

  [[noreturn]] void reject(std::string_view what) const {
    throw_unsupported(step_, fmt::format("its tensor descriptor {}", what));
  }

  // The last two groups are the list, and the tile's height is its length.
  Row listed_row(u64 index) const {
    const u64 row = field(kGroup2 + index * index_bits(), index_bits());
    return {row * strides_[1], index * tile_[0], row < extents_[1] ? extents_[0] : 0};
  }

  u64 rows_in_tile() const {
    u64 rows = 1;
    for (u32 axis = 1; axis < rank_; ++axis) rows *= tile_[axis];
    return rows;
  }

  Row row_of_tile(u64 index) const {
    const u64 tile = index / rows_in_tile(), within = index % rows_in_tile();
    const Coordinates origin = coordinates_of(tile * repeats_.distance);
    Row row{tile * repeats_.distance, tile * repeats_.lds_distance + within * tile_[0],
            extents_[0] - std::min(origin[0], extents_[0])};
    for (u64 axis = 1, rest = within; axis < rank_; rest /= tile_[axis++]) {
      row.in_tensor += rest % tile_[axis] * strides_[axis];
      if (origin[axis] + rest % tile_[axis] >= extents_[axis]) row.inside = 0;
    }
    return row;
  }

  Coordinates coordinates_of(u64 element) const {
    Coordinates coordinates{};
    if (element == 0) return coordinates;
    for (u32 axis = rank_ - 1; axis > 0; --axis) {
      if (extents_[axis] <= 1) continue;
      if (strides_[axis] == 0 || strides_[axis] / std::max<u64>(strides_[axis - 1], 1) < extents_[axis - 1])
        reject("repeats a tile over dimensions that overlap or are out of order");
      coordinates[axis] = element / strides_[axis];
      element %= strides_[axis];
    }
    coordinates[0] = element;
    return coordinates;
  }

  const Step* step_;
  std::array<u32, 22> words_{};  // With two to spare for `field`.
  Coordinates extents_, strides_, tile_;
  u32 rank_ = kMaxRank;
  struct {
    u64 count, distance, lds_distance;
  } repeats_{1, 0, 0};
};

// A lane moves 16 bytes, or one at the end of a run.
constexpr std::array<u32, 2> kUnits = {16, 1};

// What the loop keeps in temporary slots. gfx1250's lane masks have 32 bits.
struct Progress {
  u32 row, done;
  std::array<u32, 2> memory_lanes, lds_lanes;  // By unit.
};

// Its temporary rows, from the first on.
constexpr u32 kAddressRows = 0, kLdsAddressRow = 2 * kRowBytes, kDataRows = 3 * kRowBytes, kLoopRows = 7;

// `dst` is the first slot and src[0] the first row. When nothing is left, it goes on by `control` steps, with EXEC and
// the LDS address set for the arrival at the barrier.
template <Access kAccess>
WAVETANK_HANDLER void deal_next_run(Wave& wave, const Step* step) {
  const TensorDescriptor descriptor(wave, step);
  const auto before = wave.scalar<Progress>(step->dst);
  u32* const lds_addresses = wave.row(step->src[0] + kLdsAddressRow);
  if (before.row == descriptor.row_count()) {
    wave.scalars[kExec] = descriptor.barrier().has_value();
    lds_addresses[0] = descriptor.barrier().value_or(0);
    WAVETANK_GO_TO(wave, step + step->control);
  }

  const TensorDescriptor::Run run = descriptor.run_at(before.row, before.done, kAccess);
  const size_t which = run.size >= kUnits[0] ? 0 : 1;
  const u32 unit = kUnits[which], lanes = std::min<u64>(run.size / unit, wave.lanes);
  constexpr u64 kBeyondLds = 1u << 31;
  for (u32 lane = 0; lane < lanes; ++lane) {
    const u64 address = run.address.value_or(0) + lane * unit;
    wave.row(step->src[0] + kAddressRows)[lane] = address;
    wave.row(step->src[0] + kAddressRows + kRowBytes)[lane] = address >> 32;
    lds_addresses[lane] = std::min(run.lds_address, kBeyondLds) + lane * unit;
  }
  if (!run.address) std::memset(wave.row(step->src[0] + kDataRows), 0, kLoopRows * kRowBytes - kDataRows);

  const u32 done = before.done + lanes * unit;
  Progress after = done == descriptor.row_bytes() ? Progress{before.row + 1, 0} : Progress{before.row, done};
  after.memory_lanes[which] = run.address ? low_bits(lanes) : 0;
  after.lds_lanes[which] = run.address || kAccess == Access::kRead ? low_bits(lanes) : 0;
  wave.set_scalar(step->dst, after);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void go_back(Wave& wave, const Step* step) { WAVETANK_GO_TO(wave, step - step->control); }

// These are encoded as image instructions, whose operands the decoder leaves alone.
u32 groups_of(const Instruction& instruction) {
  const u32 groups = instruction.words[2];
  for (u32 group = 0; group < kGroupDwords.size(); ++group)
    if (const u8 code = groups >> 8 * group; code == kNoGroup ? group < 2 : code + kGroupDwords[group] > kScalarCount)
      refuse("it with a descriptor outside the ordinary scalar registers");
  return groups;
}

// `kAccess` is to memory.
template <Access kAccess>
void lower(Emitter& out) {
  const u32 groups = groups_of(out.instruction()), rows = out.temporary_rows(kLoopRows);
  const u8 progress = out.temporary_slot(), memory_lanes = out.temporary_slot(), lds_lanes = out.temporary_slot();
  const Address in_memory{.rows = {rows + kAddressRows, rows + kAddressRows + kRowBytes}};
  const Address in_lds{.space = Space::kLds, .rows = {rows + kLdsAddressRow, kZeroRow}};
  const auto move = [&](Access access, size_t which) {
    const bool is_memory = access == kAccess;
    out.copy_to_slot(kExec, Source::in_slot((is_memory ? memory_lanes : lds_lanes) + which), Type::kU32);
    emit_transfer(out, access, is_memory ? in_memory : in_lds, rows + kDataRows, kUnits[which]);
  };

  in_first_lane(out, [&] {
    out.copy_to_slot(progress, {}, Type::kU64);
    const size_t loop = out.step_count();
    Step& deal = out.emit(deal_next_run<kAccess>, {Source::of(groups)});
    deal.dst = progress;
    deal.src[0] = rows;
    for (size_t which = 0; which < kUnits.size(); ++which)
      for (const Access access : {Access::kRead, Access::kWrite}) move(access, which);
    const i32 length = i32(out.step_count() - loop);
    out.emit(go_back).control = length;
    out.step(loop).control = length + 1;
    emit_barrier_arrival(out, in_lds);
  });
}

}  // namespace

void add_tensor_rules(Rules& rules) {
  rules["tensor_load_to_lds"] = lower<Access::kRead>;
  rules["tensor_store_from_lds"] = lower<Access::kWrite>;
}

}  // namespace wavetank
