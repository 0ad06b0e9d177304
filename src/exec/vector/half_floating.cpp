#include "exec/bounds.h"
#include "exec/vector/families.h"
#include "exec/vector/overflowing_op.h"
#include "semantics/division.h"
#include "semantics/mixed_fma.h"
#include "semantics/transcendental.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// clang-format off
constexpr VectorOperation kOperations[] = {
    overflowing_op<fadd<f16>>("v_add_f16"),                   packed_overflowing_op<fadd<f16>>("v_pk_add_f16"),
    overflowing_op<fsub<f16>>("v_sub_f16"),
    overflowing_op<fsub<f16>>("v_subrev_f16", kReversed),
    overflowing_op<fmul<f16>>("v_mul_f16"),                   packed_overflowing_op<fmul<f16>>("v_pk_mul_f16"),
    overflowing_op<fma<f16>>("v_fma_f16", kKeepsHighHalf),    packed_overflowing_op<fma<f16>>("v_pk_fma_f16"),
    overflowing_op<fma<f16>>("v_fmac_f16"),                   packed_overflowing_op<fma<f16>>("v_pk_fmac_f16"),
    overflowing_op<fma<f16>>("v_fmaak_f16"),
    overflowing_op<fma<f16>>("v_fmamk_f16"),
    overflowing_op<fma<f16>>("v_fma_legacy_f16"),
    overflowing_op<unfused_mad<f16>>("v_mad_f16", kKeepsHighHalf),
    overflowing_op<unfused_mad<f16>>("v_mac_f16", kKeepsHighHalf),
    overflowing_op<unfused_mad<f16>>("v_madak_f16", kKeepsHighHalf),
    overflowing_op<unfused_mad<f16>>("v_madmk_f16", kKeepsHighHalf),
    overflowing_op<unfused_mad<f16>>("v_mad_legacy_f16"),
    overflowing_op<fma_to_f16>("fma_to_f16"),
    op<widen_flushed>("widen_flushed_f16"),                   overflowing_op<narrow_flushed>("narrow_flushed_f16"),

    op<lane::floor<f16>>("v_floor_f16"),
    op<lane::ceil<f16>>("v_ceil_f16"),
    op<lane::trunc<f16>>("v_trunc_f16"),
    op<rndne<f16>>("v_rndne_f16"),
    op<fract<f16>>("v_fract_f16"),
    overflowing_op<ldexp_f16>("v_ldexp_f16"),
    op<frexp_mant<f16>>("v_frexp_mant_f16"),
    op<frexp_exp<f16, i16>>("v_frexp_exp_i16_f16"),
    op<div_fixup<f16>>("v_div_fixup_f16", kKeepsHighHalf),
    op<div_fixup<f16>>("v_div_fixup_legacy_f16"),

    approximately(overflowing_op<rcp<f16>>("v_rcp_f16"), kOneUlpBound),
    approximately(op<lane::sqrt<f16>>("v_sqrt_f16"), kOneUlpBound),
    approximately(overflowing_op<rsq<f16>>("v_rsq_f16"), kOneUlpBound),
    approximately(overflowing_op<lane::exp2<f16>>("v_exp_f16"), kOneUlpBound),
    approximately(overflowing_op<lane::log2<f16>>("v_log_f16"), kOneUlpBound),
    approximately(op<lane::sin<f16>>("v_sin_f16"), kOneUlpBound),
    approximately(op<lane::cos<f16>>("v_cos_f16"), kOneUlpBound),
    approximately(op<lane::tanh<f16>>("v_tanh_f16"), kOneUlpBound),
};
// clang-format on

}  // namespace

void add_half_floating(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
