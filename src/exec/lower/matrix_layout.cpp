#include "exec/lower/matrix_layout.h"

#include <algorithm>

#include "base/bits.h"

namespace wavetank {

using enum MatrixFamily;

MatrixLayout::MatrixLayout(const MatrixOpcode& opcode, u32 lanes, u32 result_registers)
    : opcode_(opcode), lanes_(lanes) {
  const MatrixShape& shape = opcode.shape;
  if (opcode.family == kMfma) blocks_ = result_registers * 32 * lanes / (shape.m * shape.n * width_of(opcode.d));
  if (opcode.family == kWmma11) blocks_ = lanes / kStripLanes;
}

// The longest run of a dense operand. It fills four registers, or six with 6-bit elements.
u32 MatrixLayout::run_of(MatrixElement element) const {
  const u32 width = width_of(element);
  if (opcode_.family == kWmma11) return opcode_.shape.k;
  if (opcode_.family == kWmma12 && width == 16) return 4;
  return width == 6 ? 32 : 128 / width;
}

MatrixPlace MatrixLayout::deal(u32 panel, u32 k, u32 depth, u32 run, MatrixElement element) const {
  const u32 groups = (opcode_.family == kWmma12 ? 32 : lanes_) / group_lanes(), slots = depth / groups;
  run = std::min(run, slots);
  // Rows of A that have no lanes left go in further registers.
  const u32 first = panel * kStripLanes;
  return spread_over_wave64({k / run % groups * group_lanes() + first % group_lanes(),
                             first / group_lanes() * slots + k / (run * groups) * run + k % run},
                            slots, element);
}

// On gfx12, a wave of 64 moves the later half of each lane's registers 32 lanes up, if there are several.
MatrixPlace MatrixLayout::spread_over_wave64(MatrixPlace place, u32 slots, MatrixElement element) const {
  if (opcode_.family != kWmma12 || lanes_ == 32 || slots * width_of(element) <= 32) return place;
  return {place.lane + place.slot / (slots / 2) * 32, place.slot % (slots / 2)};
}

MatrixPlace MatrixLayout::a(u32 panel, u32 k) const {
  return deal(panel, k, opcode_.depth(), run_of(opcode_.a), opcode_.a);
}

MatrixPlace MatrixLayout::b(u32 panel, u32 k) const {
  // SWMMAC keeps each four elements of B in the lanes that have their two of A. gfx950's SMFMAC does not.
  const bool follows_a = opcode_.has(MatrixOpcode::kSparse) && opcode_.family != kMfma;
  return deal(panel, k, opcode_.shape.k, run_of(opcode_.b) * (follows_a ? 2 : 1), opcode_.b);
}

MatrixPlace MatrixLayout::position(u32 panel, u32 k) const {
  // gfx1250 deals them out in one run, so half are not in the lane that has their element.
  return opcode_.family == kWmma1250 ? deal(panel, k, opcode_.depth(), opcode_.depth(), opcode_.a) : a(panel, k);
}

// Rows go down the lanes in bands: four rows in as many registers, or one row of f64.
ResultStrip MatrixLayout::mfma_result(u32 block, u32 row, u32 column) const {
  const auto [m, n, k] = opcode_.shape;
  const u32 band_rows = opcode_.d == MatrixElement::kF64 ? 1 : 4, band = row / band_rows;
  const u32 b_lane = block * n + column;
  ResultStrip strip{.a_row = block * m + row, .b_panel = b_lane / kStripLanes};
  if (n < kStripLanes) {
    // The blocks lie side by side, as they do in B.
    strip.place = {band * group_lanes() + u32(round_down(b_lane, kStripLanes)), row % band_rows};
    strip.quads = 1 << b_lane % kStripLanes / 4;
  } else {
    const u32 bands_across = lanes_ / n;
    strip.place = {band % bands_across * n + column,
                   block * m / bands_across + band / bands_across * band_rows + row % band_rows};
  }
  return strip;
}

std::vector<ResultStrip> MatrixLayout::results() const {
  const auto [m, n, k] = opcode_.shape;
  std::vector<ResultStrip> strips;
  for (u32 block = 0; block < blocks_; ++block) {
    if (opcode_.family == kMfma) {
      for (u32 column = 0; column < n; column += kStripLanes)
        for (u32 row = 0; row < m; ++row) strips.push_back(mfma_result(block, row, column));
    } else if (opcode_.family == kWmma11) {
      // Rows take turns, and each is computed from the copies in its own lanes. An element has a register to itself.
      for (u32 row = block; row < m; row += blocks_)
        strips.push_back({{block * kStripLanes, row / blocks_ * 32 / width_of(opcode_.d)}, block * m + row, block});
    } else {
      constexpr u32 kRowsInLane = 8;
      for (u32 row = 0; row < m; ++row)
        strips.push_back({deal(row / kStripLanes, row % kStripLanes, kStripLanes, kRowsInLane, opcode_.d), row, 0});
    }
  }
  return strips;
}

}  // namespace wavetank
