// Every matrix instruction computes D = A × B + C, but they come in some 200 shapes, number formats and register
// layouts. What they share is that 16 neighbouring lanes always hold 16 neighbouring elements: part of a column of A,
// or of a row of B, C or D. Such a strip can be read with vector instructions.
//
// So lowering reduces an instruction to lists of strips, in the order of the matrices. One handler widens the strips to
// f32 or f64, multiplies them tile by tile, and writes D's back. It knows nothing of shapes or layouts.
#pragma once

#include <vector>

#include "exec/wave.h"

namespace wavetank {

constexpr u32 kStripLanes = 16, kTileRows = 4;

enum class MatrixElement : u8 {
  kF64,
  kF32,
  kI32,
  kF16,
  kBf16,
  kFp8,
  kBf8,
  kFp8Fnuz,
  kBf8Fnuz,
  kE8m0,
  kE5m3,
  kI8,
  kU8,
  kFp6,
  kBf6,
  kFp4,
  kI4,
  kU4,
  kPosition,  // Of a sparse element, within its group of four.
};

constexpr u32 width_of(MatrixElement element) {
  using enum MatrixElement;
  constexpr std::pair<MatrixElement, u32> kLastOfWidth[] = {{kF64, 64}, {kI32, 32}, {kBf16, 16},
                                                            {kU8, 8},   {kBf6, 6},  {kU4, 4}};
  for (const auto& [last, width] : kLastOfWidth)
    if (element <= last) return width;
  return 2;
}

struct Strip {
  static constexpr u8 kAllQuads = 0xf;

  u16 offset = 0;        // Of its first lane, in bytes from the operand's first row.
  u8 shift = 0;          // An element that does not end in this dword goes on in the next row.
  u8 quads = kAllQuads;  // Which runs of four lanes D writes. Blocks of 4×4 share their strips.
};

struct MatrixOperand {
  static constexpr u32 kMostStrips = 256, kMostScales = 16;

  MatrixElement element = MatrixElement::kF32;
  u32 row = 0;
  std::vector<Strip> strips;

  // If `row` is kSpareRow, each lane holds this scalar.
  u8 slot = kZeroSlot;
  u64 constant = 0;

  // What happens to each element, in this order. The signs are those of even and odd strips.
  u32 cleared_bits = 0;  // Of an f32.
  f32 flushed_below = 0;
  std::array<bool, 2> negated{};
};

// Four strips of the result, which share a panel of B. A panel is 16 rows of A or 16 columns of B: a strip for each k.
struct MatrixTile {
  std::array<u16, kTileRows> a_rows;  // Where each row starts, in elements of the widened A.
  u16 b_panel;                        // In strips.
};

// How products reach the accumulator. From kRounded on, the products of one step are summed first, by fused
// multiply-adds, and the name says what becomes of that sum plus the accumulator.
enum class MatrixSum : u8 {
  kFused,     // One after another.
  kPairwise,  // The products of a step meet in a tree, and every node is rounded.
  kRounded,
  kRoundedToF16,
  kTruncatedToBf16,
  kScaled,  // The sum is first multiplied by a scale of A and one of B.
  kWrapped,
  kSaturated,
};

struct MatrixPlan {
  MatrixOperand a, b, c, d;
  MatrixOperand positions;              // Has a strip for each of A's, if A is sparse.
  std::array<MatrixOperand, 2> scales;  // Have a strip for each step of each panel of A and of B.
  std::vector<MatrixTile> tiles;        // In the order of the strips of C and D.

  u32 depth = 0;  // The products in each sum.
  u32 step = 0;   // How many are added at once.
  MatrixSum sum = MatrixSum::kRounded;
  bool flushes = false;          // f32 denormals, wherever they turn up.
  bool flushes_by_mode = false;  // Those in A and B, if the wave flushes inputs.
};

}  // namespace wavetank
