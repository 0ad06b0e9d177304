// Counts the fused multiply-adds in kernels, by where they come from. Only those called `other` can be contractions
// of the user's own arithmetic, which is what makes a GPU's results differ from a CPU's.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/code_object.h"

namespace wavetank {

// Instructions, not executions. A packed instruction is one.
struct FmaCounts {
  u32 division = 0, sqrt = 0;  // Steps of the compiler's expansions.
  u32 library = 0;             // In the maths library, which without debug information mostly cannot be told.
  u32 other = 0;

  u32 total() const { return division + sqrt + library + other; }
  FmaCounts& operator+=(const FmaCounts& more);
};

enum class FmaPrecision : u8 { kHalf, kSingle, kDouble };

// The `other` FMAs of one source line or, without debug information, of one function.
struct FmaSite {
  std::string function;  // Demangled.
  std::string file;      // Empty if unknown.
  u32 line = 0;
  std::vector<u64> addresses;
};

// A kernel, with the functions that it calls or takes the address of.
struct KernelFmas {
  std::string symbol;  // Mangled, without ".kd".
  FmaCounts counts;
  std::array<FmaCounts, 3> by_precision;  // Indexed by FmaPrecision.
  std::vector<FmaSite> sites;             // By file and line.
  u32 unfollowed_calls = 0;               // Through pointers, or not yet linked. What they reach may be left out.
  bool has_source_lines = false;
};

// In the order of CodeObject::kernels(). `wanted`, if given, chooses kernels by their symbol.
// Throws an Error for a processor that cannot be decoded, and for code that is not instructions.
std::vector<KernelFmas> count_fmas(const CodeObject& object,
                                   const std::function<bool(std::string_view symbol)>& wanted = {});

}  // namespace wavetank
