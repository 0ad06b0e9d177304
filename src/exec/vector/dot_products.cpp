#include "exec/bounds.h"
#include "exec/vector/driver.h"
#include "exec/vector/families.h"
#include "semantics/dot_product.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;
using enum DotRule;

template <auto kLane>
constexpr VectorOperation dot_op(std::string_view name) {
  return op<kLane, DriverOptions{.modeless = true}>(name);
}

// clang-format off
constexpr VectorOperation kOperations[] = {
    approximately(op<dot2_in_f64<kF16Format, F16Pair>>("v_dot2_f32_f16"), kDotBound),
    approximately(op<dot2_in_f64<kF16Format, F16Pair>>("v_dot2c_f32_f16"), kDotBound),
    approximately(op<dot2_in_f64<kBf16Format, Bf16Pair>>("v_dot2_f32_bf16"), kDotBound),
    approximately(op<dot2_in_f64<kBf16Format, Bf16Pair>>("v_dot2c_f32_bf16"), kDotBound),

    dot_op<dot2_f32_f16<kGfx11>>("v_dot2_f32_f16 gfx11"),       dot_op<dot2_f32_f16<kGfx12>>("v_dot2_f32_f16 gfx12"),
    dot_op<dot2_f32_f16<kGfx11>>("v_dot2c_f32_f16 gfx11"),      dot_op<dot2_f32_f16<kGfx12>>("v_dot2c_f32_f16 gfx12"),
    dot_op<dot2_f32_bf16<kGfx11>>("v_dot2_f32_bf16 gfx11"),     dot_op<dot2_f32_bf16<kGfx12>>("v_dot2_f32_bf16 gfx12"),
    dot_op<dot2_f32_bf16<kGfx11>>("v_dot2c_f32_bf16 gfx11"),    dot_op<dot2_f32_bf16<kGfx12>>("v_dot2c_f32_bf16 gfx12"),
    dot_op<dot2_f16_f16<kGfx11>>("v_dot2_f16_f16"),             dot_op<dot2_f16_f16<kGfx12>>("v_dot2_f16_f16 gfx12"),
    dot_op<dot2_bf16_bf16<kGfx11>>("v_dot2_bf16_bf16"),         dot_op<dot2_bf16_bf16<kGfx12>>("v_dot2_bf16_bf16 gfx12"),

    dot_op<dot_to_f32<kGfx12, kFp8Format, kFp8Format>>("v_dot4_f32_fp8_fp8"),
    dot_op<dot_to_f32<kGfx12, kFp8Format, kBf8Format>>("v_dot4_f32_fp8_bf8"),
    dot_op<dot_to_f32<kGfx12, kBf8Format, kFp8Format>>("v_dot4_f32_bf8_fp8"),
    dot_op<dot_to_f32<kGfx12, kBf8Format, kBf8Format>>("v_dot4_f32_bf8_bf8"),
};
// clang-format on

}  // namespace

void add_dot_products(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
