#include "exec/bounds.h"
#include "exec/vector/driver.h"
#include "exec/vector/families.h"
#include "semantics/division.h"
#include "semantics/transcendental.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// Nearly always no quotient needs scaling, and then this is a plain multiply-add.
template <Floating F>
WAVETANK_HANDLER void run_div_fmas(Wave& wave, const Step* step) {
  constexpr Handler kUnscaled = op<lane::fma<F>>("").run, kScaled = serial_op<div_fmas<F>>("").run;
  const bool is_plain = (wave.scalar<u64>(step->mask_src) & wave.exec()) == 0 &&
                        wave.mode.keeps_denormal_inputs(FloatFormat<F>::kPrecision);
  WAVETANK_CONTINUE_IN(is_plain ? kUnscaled : kScaled, wave, step);
}

template <Floating F>
constexpr VectorOperation div_fmas_op(std::string_view name) {
  return {name, signature_of(div_fmas<F>), run_div_fmas<F>};
}

template <auto kLane>
constexpr VectorOperation close_op(std::string_view name, std::string_view bound = kOneUlpBound) {
  return approximately(op<kLane>(name), bound);
}

// clang-format off
constexpr VectorOperation kOperations[] = {
    signed_op<lane::fadd<f32>>("v_add_f32"),            signed_op<lane::fadd<f64>>("v_add_f64"),
    signed_op<lane::fsub<f32>>("v_sub_f32"),
    signed_op<lane::fsub<f32>>("v_subrev_f32", kReversed),
    signed_op<lane::fmul<f32>>("v_mul_f32"),            signed_op<lane::fmul<f64>>("v_mul_f64"),
    signed_op<lane::fma<f32>>("v_fma_f32"),             signed_op<lane::fma<f64>>("v_fma_f64"),
    signed_op<lane::fma<f32>>("v_fmac_f32"),            signed_op<lane::fma<f64>>("v_fmac_f64"),
    signed_op<lane::fma<f32>>("v_fmaak_f32"),           signed_op<lane::fma<f64>>("v_fmaak_f64"),
    signed_op<lane::fma<f32>>("v_fmamk_f32"),           signed_op<lane::fma<f64>>("v_fmamk_f64"),
    op<unfused_mad<f32>>("v_mad_f32"),
    op<unfused_mad<f32>>("v_mac_f32"),
    op<unfused_mad<f32>>("v_madak_f32"),
    op<unfused_mad<f32>>("v_madmk_f32"),
    op<mul_legacy>("v_mul_legacy_f32"),
    op<mad_legacy>("v_mad_legacy_f32"),                 op<mad_legacy>("v_mac_legacy_f32"),
    op<fma_legacy>("v_fma_legacy_f32"),                 op<fma_legacy>("v_fmac_legacy_f32"),
    op<mul_for_lighting>("v_mullit_f32"),

    op<lane::floor<f32>>("v_floor_f32"),                op<lane::floor<f64>>("v_floor_f64"),
    op<lane::ceil<f32>>("v_ceil_f32"),                  op<lane::ceil<f64>>("v_ceil_f64"),
    op<lane::trunc<f32>>("v_trunc_f32"),                op<lane::trunc<f64>>("v_trunc_f64"),
    op<rndne<f32>>("v_rndne_f32"),                      op<rndne<f64>>("v_rndne_f64"),
    op<fract<f32>>("v_fract_f32"),                      op<fract<f64>>("v_fract_f64"),
    op<ldexp_f32>("v_ldexp_f32"),                       op<ldexp_f64>("v_ldexp_f64"),
    op<frexp_mant<f32>>("v_frexp_mant_f32"),            op<frexp_mant<f64>>("v_frexp_mant_f64"),
    op<frexp_exp<f32, i32>>("v_frexp_exp_i32_f32"),     op<frexp_exp<f64, i32>>("v_frexp_exp_i32_f64"),

    op<div_scale<f32>>("v_div_scale_f32"),              op<div_scale<f64>>("v_div_scale_f64"),
    div_fmas_op<f32>("v_div_fmas_f32"),                 div_fmas_op<f64>("v_div_fmas_f64"),
    op<div_fixup<f32>>("v_div_fixup_f32"),              op<div_fixup<f64>>("v_div_fixup_f64"),
    signed_op<divide<f32>>("divide_f32"),               signed_op<divide<f64>>("divide_f64"),

    close_op<rcp<f32>>("v_rcp_f32"),                    close_op<rcp<f64>>("v_rcp_f64", kEstimateBound),
    close_op<rcp<f32>>("v_rcp_iflag_f32"),
    close_op<lane::sqrt<f32>>("v_sqrt_f32"),            close_op<lane::sqrt<f64>>("v_sqrt_f64", kEstimateBound),
    close_op<rsq<f32>>("v_rsq_f32"),                    close_op<rsq<f64>>("v_rsq_f64", kEstimateBound),
    close_op<lane::exp2<f32>>("v_exp_f32"),             close_op<lane::exp2<f32>>("v_exp_legacy_f32"),
    close_op<lane::log2<f32>>("v_log_f32"),             close_op<lane::log2<f32>>("v_log_legacy_f32"),
    close_op<lane::sin<f32>>("v_sin_f32"),              op<within_256_turns<lane::sin<f32>>>("v_sin_f32 gfx8"),
    close_op<lane::cos<f32>>("v_cos_f32"),              op<within_256_turns<lane::cos<f32>>>("v_cos_f32 gfx8"),
    close_op<lane::tanh<f32>>("v_tanh_f32"),
    serial_op<trig_preop>("v_trig_preop_f64"),

    op<cube_face>("v_cubeid_f32"),
    op<cube_s>("v_cubesc_f32"),
    op<cube_t>("v_cubetc_f32"),
    op<cube_twice_major>("v_cubema_f32"),
};
// clang-format on

}  // namespace

void add_floating(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
