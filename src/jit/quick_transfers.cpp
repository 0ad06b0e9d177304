// Helpers for the commonest loads and stores in global memory that have no direct way. They check against the
// transfer's RangeSlot alone, which run_transfer keeps up to date.
#include <algorithm>

#include "base/bits.h"
#include "jit/compiled_kernel.h"
#include "jit/piece_copy.h"

WAVETANK_BEGIN_HELPERS
namespace wavetank::jit {
namespace {

enum Pattern : u8 { kLoadLines, kStoreLines, kLoadOneEach, kGather, kScatter, kPatternCount };

// A load may copy this much beyond a piece, since the next piece overwrites it.
constexpr u32 kLoadedAtOnce = 2 * kCopiedVectorBytes;

RangeSlot slot_of(const Wave& wave, u64 number) {
  return *reinterpret_cast<const RangeSlot*>(reinterpret_cast<const u8*>(&wave) + (number >> kSlotOffsetShift));
}

template <Pattern kPattern, u32 kBytes>
u64 move_pieces(Wave& wave, u64 number, const u64* addresses, u64 offset, u64 active, u8* image) noexcept {
  const RangeSlot slot = slot_of(wave, number);
  const u64 starts = addresses[kMaxLanes];
  for (u64 rest = starts; rest != 0;) {
    const u64 first = std::countr_zero(rest), address = addresses[first] + offset;
    if (address - slot.begin >= slot.room || (kPattern == kStoreLines && active != wave.all_lanes))
      return kPattern == kStoreLines ? finish_store(wave, number, addresses, offset, active, image, first)
                                     : run_transfer(wave, number, addresses, offset, active, image);
    if (kPattern == kLoadLines && starts == 1) return address;

    rest &= rest - 1;
    const size_t bytes = (std::min<u64>(std::countr_zero(rest), wave.lanes) - first) * kBytes;
    u8 *const data = image + first * kBytes, *const memory = reinterpret_cast<u8*>(address);
    if constexpr (kPattern == kLoadLines) {
      copy_units<kLoadedAtOnce, Access::kRead>(data, memory, bytes);
    } else if constexpr (kPattern == kStoreLines) {
      copy_piece<kBytes, Access::kWrite>(data, memory, bytes);
    } else {
      std::array<std::array<u8, kBytes>, kLoadedAtOnce / kBytes> copies;
      std::array<u8, kBytes> value;
      copy_bytes<kBytes, Access::kRead>(value.data(), memory);
      for (auto& copy : copies) std::memcpy(&copy, &value, kBytes);
#pragma clang loop unroll(disable)
      for (size_t at = 0; at < bytes; at += sizeof copies) std::memcpy(data + at, &copies, sizeof copies);
    }
  }
  return reinterpret_cast<u64>(image);
}

template <Pattern kPattern, u32 kBytes>
u64 move_lanes(Wave& wave, u64 number, const u64* addresses, u64 offset, u64 active, u8* image) noexcept {
  using Four [[gnu::aligned(8)]] = i64 __attribute__((ext_vector_type(4)));
  constexpr Access kAccess = kPattern == kGather ? Access::kRead : Access::kWrite;
  constexpr u32 kLanesAtOnce = 32;
  const RangeSlot slot = slot_of(wave, number);
  const u32 lanes = wave.lanes;
  // A lane is in range if neither of its distances from the ends is negative.
  Four distances = 0;
  for (u32 lane = 0; lane < lanes; lane += 4) {
    const Four from_begin = *reinterpret_cast<const Four*>(addresses + lane) + i64(offset - slot.begin);
    distances |= from_begin | (i64(slot.room - 1) - from_begin);
  }
  const bool may_be_lines = addresses[1] - addresses[0] == kBytes && addresses[7] - addresses[6] == kBytes;
  if (__builtin_reduce_or(distances) < 0 || may_be_lines || active != wave.all_lanes)
    return run_transfer(wave, number, addresses, offset, active, image);

  for (size_t first = 0; first < lanes; first += kLanesAtOnce)
#pragma unroll
    for (size_t lane = first; lane < first + kLanesAtOnce; ++lane)
      copy_bytes<kBytes, kAccess>(image + lane * kBytes, reinterpret_cast<u8*>(offset) + addresses[lane]);
  return reinterpret_cast<u64>(image);
}

template <size_t kIndex>
constexpr TransferHelper helper_at() {
  constexpr Pattern kPattern = Pattern(kIndex % kPatternCount);
  constexpr u32 kBytes = kTransferSizes[kIndex / kPatternCount];
  if constexpr (kPattern >= kGather) {
    return move_lanes<kPattern, kBytes>;
  } else {
    return move_pieces<kPattern, kBytes>;
  }
}

}  // namespace
}  // namespace wavetank::jit
WAVETANK_END_HELPERS

namespace wavetank::jit {

const std::array<TransferHelper, kTransferHelperCount>& transfer_helpers() {
  static constexpr auto kHelpers = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{run_transfer, helper_at<kIndex>()...};
  }(std::make_index_sequence<kPatternCount * kTransferSizes.size()>{});
  return kHelpers;
}

void choose_quick_helper(Transfer& transfer, u32 lanes) {
  const u32 bytes = transfer.step.bytes;
  const bool loads = transfer.access == Access::kRead;
  const bool is_one_each = loads && transfer.slope == 0;
  if (transfer.in_lds() || (transfer.slope && transfer.slope != bytes && !is_one_each)) return;
  // The helper for lines would leave a single one where it is.
  if (transfer.needs_copy && transfer.slope == bytes) return;
  const Pattern pattern = !transfer.slope ? (loads ? kGather : kScatter)
                          : is_one_each   ? kLoadOneEach
                          : loads         ? kLoadLines
                                          : kStoreLines;
  const size_t size = std::ranges::find(kTransferSizes, bytes) - kTransferSizes.begin();
  transfer.helper = 1 + size * kPatternCount + pattern;
  transfer.span = pattern == kLoadLines    ? round_up(lanes * bytes, kLoadedAtOnce)
                  : pattern == kStoreLines ? lanes * bytes
                                           : bytes;
  if (loads) transfer.image_bytes += kLoadedAtOnce;
}

}  // namespace wavetank::jit
