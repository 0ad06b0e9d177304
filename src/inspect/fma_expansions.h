#pragma once

#include <vector>

#include "inspect/fma_data_flow.h"

namespace wavetank {

// The operation that the compiler expanded into several instructions.
enum class Expansion : u8 {
  kNone,
  kDivision,    // Of floating-point numbers or of integers.
  kSqrt,        // Or its reciprocal.
  kConversion,  // From floating point to a 64-bit integer.
};

// For each step that is an FMA, the expansion that it belongs to.
std::vector<Expansion> find_expansions(DataFlow& flow);

}  // namespace wavetank
