#include "semantics/bfloat.h"

#include "exec/bounds.h"
#include "exec/vector/driver.h"
#include "exec/vector/families.h"
#include "semantics/transcendental.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

template <auto kLane>
constexpr VectorOperation packed_bf16_op(std::string_view name) {
  return op<kLane, DriverOptions{.packed = true, .modeless = true}>(name, kPacked);
}

template <f32 (*kOfSingle)(f32)>
constexpr VectorOperation transcendental_op(std::string_view name) {
  return approximately(op<through_f32<kOfSingle>, DriverOptions{.modeless = true}>(name), kOneUlpBound);
}

constexpr VectorOperation kOperations[] = {
    op<widen>("v_cvt_f32_bf16"),
    op<pack_bf16>("v_cvt_pk_bf16_f32"),
    op<fma_to_bf16, DriverOptions{.modeless = true}>("fma_to_bf16"),

    packed_bf16_op<add_bf16>("v_pk_add_bf16"),
    packed_bf16_op<mul_bf16>("v_pk_mul_bf16"),
    packed_bf16_op<fma_bf16>("v_pk_fma_bf16"),
    packed_bf16_op<min_bf16>("v_pk_min_num_bf16"),
    packed_bf16_op<max_bf16>("v_pk_max_num_bf16"),
    packed_bf16_op<clamp_bf16>("clamp_packed_bf16"),

    transcendental_op<rcp<f32>>("v_rcp_bf16"),
    transcendental_op<lane::sqrt<f32>>("v_sqrt_bf16"),
    transcendental_op<rsq<f32>>("v_rsq_bf16"),
    transcendental_op<lane::exp2<f32>>("v_exp_bf16"),
    transcendental_op<lane::log2<f32>>("v_log_bf16"),
    transcendental_op<lane::sin<f32>>("v_sin_bf16"),
    transcendental_op<lane::cos<f32>>("v_cos_bf16"),
    transcendental_op<lane::tanh<f32>>("v_tanh_bf16"),
};

}  // namespace

void add_bfloat(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
