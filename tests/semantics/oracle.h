// Small formats as LLVM's APFloat has them. A format is named as in a mnemonic, or is "fp8fnuz", "bf8fnuz" or "e8m0".
#pragma once

#include <string_view>

#include "base/types.h"

namespace wavetank::test {

u32 width_of(std::string_view format);
f64 value_of_code(std::string_view format, u32 code);
// The distance between the format's values around `value`, as if it had no largest one.
f64 spacing_at(std::string_view format, f64 value);
// Rounds to nearest. The format must have a NaN if `value` is not finite.
u32 code_of_value(std::string_view format, f64 value);
f64 largest_value(std::string_view format);

// a * b + c, rounded once. `rounding` is as in MODE.
u16 fused_to_bf16(f32 a, f32 b, f32 c, u32 rounding = 0);

}  // namespace wavetank::test
