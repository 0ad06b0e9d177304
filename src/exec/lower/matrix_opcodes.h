#pragma once

#include <string>
#include <vector>

#include "exec/matrix_plan.h"

namespace wavetank {

// Instructions that arrange their registers alike.
enum class MatrixFamily : u8 {
  kMfma,      // gfx908 to gfx950, with SMFMAC.
  kWmma11,    // Has the opcodes of kWmma12 that gfx11 has.
  kWmma12,    // With SWMMAC. gfx1250 has these too.
  kWmma1250,  // What gfx1250 adds.
};

// A is m×k, B is k×n, and C and D are m×n. An MFMA whose D has room for more computes several such blocks.
struct MatrixShape {
  u32 m, n, k;
};

struct MatrixOpcode {
  enum Trait : u8 {
    kSparse = 1,        // A keeps two elements of each four, src2 has their positions, and C is D.
    kChoosesTypes = 2,  // Modifiers give the types of A and B.
    kFromF32 = 4,       // C is f32, though D is not.
    kXf32 = 8,          // Only 10 bits of each factor's fraction count.
    kScaledBy32 = 16,   // Each run of so many products has scales of its own.
    kScaledBy16 = 32,
  };

  std::string operation;
  MatrixFamily family;
  MatrixShape shape;
  // Integers are signed here and 8-bit floats are the Open Compute Project's, whatever the instruction makes of them.
  MatrixElement a, b, d;
  u8 traits;

  bool has(Trait trait) const { return (traits & trait) != 0; }
  // The products in each sum.
  u32 depth() const { return has(kSparse) ? shape.k / 2 : shape.k; }
  // Zero if it has no scales.
  u32 products_per_scale() const { return has(kScaledBy32) ? 32 : has(kScaledBy16) ? 16 : 0; }
};

std::vector<MatrixOpcode> matrix_opcodes();

}  // namespace wavetank
