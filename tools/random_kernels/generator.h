#pragma once

#include <string>

#include "base/types.h"

namespace wavetank::random_kernels {

// Statements are indented by at least this much. Whole ones, with their blocks, can be deleted, and what is left is
// still free of races and undefined behaviour. Declarations are indented less.
constexpr size_t kStatementIndent = 4;

// The source of the kernel k<seed> and its functions, to be compiled after prelude.hip.
std::string generate_kernel(u64 seed);

}  // namespace wavetank::random_kernels
