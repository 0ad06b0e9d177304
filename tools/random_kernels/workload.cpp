#include "workload.h"

#include <cstring>
#include <memory>

#include "base/bits.h"
#include "dice.h"

namespace wavetank::random_kernels {
namespace {

struct Row {
  u32 width, fraction_bits = 0;  // No fraction for an integer.
};

constexpr Row kRows[kInputRows] = {{8}, {16}, {32}, {64}, {16, 10}, {16, 7}, {32, 23}, {64, 52}};

// Most are near 1, as a few operations would turn numbers of any size into infinities and zeros.
u64 awkward_float(Dice& dice, Row row) {
  const u64 highest = low_bits(row.width - 1 - row.fraction_bits), bias = highest / 2;
  u64 fraction = dice.bits() & low_bits(row.fraction_bits), exponent = bias - 4 + dice.below(10);
  // Short fractions make ties and exact results.
  if (dice.percent(30)) fraction &= ~low_bits(dice.below(row.fraction_bits + 1));
  if (dice.percent(15)) {
    exponent = dice.one_of<u64>({0, 0, 1, highest - 1, highest, dice.below(highest), bias + dice.below(66)});
    if (dice.percent(30)) fraction = 0;
  }
  // No signalling NaN: what minimum and maximum make of one is left open.
  if (exponent >= highest && fraction != 0) fraction |= u64{1} << (row.fraction_bits - 1);
  return u64{dice.percent(40)} << (row.width - 1) | std::min(exponent, highest) << row.fraction_bits | fraction;
}

std::unique_ptr<Workload> make_workload() {
  auto workload = std::make_unique<Workload>();
  Dice dice(0);
  for (size_t at = 0; at < workload->in.size();) {
    const Row row = kRows[at / kInputRowBytes];
    const u64 bits = row.fraction_bits == 0 ? awkward_integer(dice, row.width) : awkward_float(dice, row);
    std::memcpy(&workload->in[at], &bits, row.width / 8);
    at += row.width / 8;
  }
  for (size_t at = 0; at < (kSlots - kZeroSlots) * kSlotBytes; at += sizeof(u64)) {
    const u64 bits = dice.bits();
    std::memcpy(&workload->out[at], &bits, sizeof bits);
  }
  return workload;
}

}  // namespace

const Workload& Workload::get() {
  static const std::unique_ptr<Workload> workload = make_workload();
  return *workload;
}

}  // namespace wavetank::random_kernels
