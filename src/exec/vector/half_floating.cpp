#include "exec/vector/driver.h"
#include "exec/vector/families.h"
#include "semantics/division.h"
#include "semantics/transcendental.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// clang-format off
constexpr VectorOperation kOperations[] = {
    op<lane::fadd<f16>>("v_add_f16"),                       packed_op<lane::fadd<f16>>("v_pk_add_f16"),
    op<lane::fsub<f16>>("v_sub_f16"),
    op<lane::fsub<f16>>("v_subrev_f16", kReversed),
    op<lane::fmul<f16>>("v_mul_f16"),                       packed_op<lane::fmul<f16>>("v_pk_mul_f16"),
    op<lane::fma<f16>>("v_fma_f16", kKeepsHighHalf),        packed_op<lane::fma<f16>>("v_pk_fma_f16"),
    op<lane::fma<f16>>("v_fma_legacy_f16"),                 packed_op<lane::fma<f16>>("v_pk_fmac_f16"),
    op<unfused_mad<f16>>("v_mad_f16", kKeepsHighHalf),
    op<unfused_mad<f16>>("v_mac_f16", kKeepsHighHalf),
    op<unfused_mad<f16>>("v_madak_f16", kKeepsHighHalf),
    op<unfused_mad<f16>>("v_madmk_f16", kKeepsHighHalf),
    op<unfused_mad<f16>>("v_mad_legacy_f16"),
    op<dot2_f16>("v_dot2_f32_f16"),
    op<dot2_f16>("v_dot2c_f32_f16"),

    op<lane::fmin<f16>>("v_min_f16"),                       packed_op<lane::fmin<f16>>("v_pk_min_f16"),
    op<lane::fmax<f16>>("v_max_f16"),                       packed_op<lane::fmax<f16>>("v_pk_max_f16"),
    op<fmin3<f16>>("v_min3_f16", kKeepsHighHalf),
    op<fmax3<f16>>("v_max3_f16", kKeepsHighHalf),
    op<fmed3<f16>>("v_med3_f16", kKeepsHighHalf),

    op<lane::floor<f16>>("v_floor_f16"),
    op<lane::ceil<f16>>("v_ceil_f16"),
    op<lane::trunc<f16>>("v_trunc_f16"),
    op<rndne<f16>>("v_rndne_f16"),
    op<fract<f16>>("v_fract_f16"),
    op<ldexp_f16>("v_ldexp_f16"),
    op<frexp_mant<f16>>("v_frexp_mant_f16"),
    op<frexp_exp<f16, i16>>("v_frexp_exp_i16_f16"),
    op<div_fixup<f16>>("v_div_fixup_f16", kKeepsHighHalf),
    op<div_fixup<f16>>("v_div_fixup_legacy_f16"),

    op<rcp<f16>>("v_rcp_f16"),
    op<lane::sqrt<f16>>("v_sqrt_f16"),
    op<rsq<f16>>("v_rsq_f16"),
    op<lane::exp2<f16>>("v_exp_f16"),
    op<lane::log2<f16>>("v_log_f16"),
    op<lane::sin<f16>>("v_sin_f16"),
    op<lane::cos<f16>>("v_cos_f16"),
};
// clang-format on

}  // namespace

void add_half_floating(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
