// Where the matrices' elements are in a wave's registers.
//
// A lane holds part of one row of A, or of one column of B. The lanes that hold one k of all rows form a group, and k
// is dealt out to the groups in runs. Generations differ in how long a run is, and in where the rows of D go.
#pragma once

#include "exec/lower/matrix_opcodes.h"

namespace wavetank {

// The first lane of a strip, and which of that lane's elements it is.
struct MatrixPlace {
  u32 lane, slot;
};

// A strip of C and D.
struct ResultStrip {
  MatrixPlace place;
  u32 a_row;  // Counted through all blocks.
  u32 b_panel;
  u8 quads = Strip::kAllQuads;
};

class MatrixLayout {
 public:
  // `opcode` has the family and the types that the instruction really has.
  MatrixLayout(const MatrixOpcode& opcode, u32 lanes, u32 result_registers);

  u32 blocks() const { return blocks_; }
  u32 a_panels() const { return opcode_.shape.m * blocks_ / kStripLanes; }
  u32 b_panels() const { return opcode_.shape.n * blocks_ / kStripLanes; }

  // For a sparse A and its positions, `k` counts the elements that are kept.
  MatrixPlace a(u32 panel, u32 k) const;
  MatrixPlace b(u32 panel, u32 k) const;
  MatrixPlace position(u32 panel, u32 k) const;
  u32 positions_per_lane() const { return position(0, opcode_.depth() - 1).slot + 1; }

  // Each kTileRows of them share their panel of B.
  std::vector<ResultStrip> results() const;

 private:
  u32 group_lanes() const { return opcode_.shape.n * blocks_; }
  u32 run_of(MatrixElement element) const;
  MatrixPlace deal(u32 panel, u32 k, u32 depth, u32 run, MatrixElement element) const;
  MatrixPlace spread_over_wave64(MatrixPlace place, u32 slots, MatrixElement element) const;
  ResultStrip mfma_result(u32 block, u32 row, u32 column) const;

  const MatrixOpcode& opcode_;
  u32 lanes_;
  u32 blocks_ = 1;  // On gfx11, each 16 lanes have their own copy of A and B, which counts as a block.
};

}  // namespace wavetank
