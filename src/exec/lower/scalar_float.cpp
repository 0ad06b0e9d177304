// Scalar floating point, and the vector instructions that compute one transcendental function into a scalar register.
#include "exec/bounds.h"
#include "exec/lower/scalar_driver.h"
#include "exec/lower/vector.h"
#include "semantics/conversion.h"
#include "semantics/modifiers.h"
#include "semantics/transcendental.h"

namespace wavetank {
namespace {

using namespace lane;
using namespace scalar;

// clang-format off
constexpr Operation kOperations[] = {
    op<fadd<f32>>("s_add_f32"),                 op<kWithOverflowMode<fadd<f16>>>("s_add_f16"),
    op<fsub<f32>>("s_sub_f32"),                 op<kWithOverflowMode<fsub<f16>>>("s_sub_f16"),
    op<fmul<f32>>("s_mul_f32"),                 op<kWithOverflowMode<fmul<f16>>>("s_mul_f16"),
    op<fma<f32>>("s_fmac_f32"),                 op<kWithOverflowMode<fma<f16>>>("s_fmac_f16"),
    op<fma<f32>>("s_fmaak_f32"),
    op<fma<f32>>("s_fmamk_f32"),
    op<fmin<f32>>("s_min_f32"),                 op<fmin<f16>>("s_min_f16"),
    op<fmax<f32>>("s_max_f32"),                 op<fmax<f16>>("s_max_f16"),
    op<minimum<f32>>("s_minimum_f32"),          op<minimum<f16>>("s_minimum_f16"),
    op<maximum<f32>>("s_maximum_f32"),          op<maximum<f16>>("s_maximum_f16"),
    op<floor<f32>>("s_floor_f32"),              op<floor<f16>>("s_floor_f16"),
    op<ceil<f32>>("s_ceil_f32"),                op<ceil<f16>>("s_ceil_f16"),
    op<trunc<f32>>("s_trunc_f32"),              op<trunc<f16>>("s_trunc_f16"),
    op<rndne<f32>>("s_rndne_f32"),              op<rndne<f16>>("s_rndne_f16"),

    op<convert<f32, i32>>("s_cvt_f32_i32"),     op<to_integer<i32, f32>>("s_cvt_i32_f32"),
    op<convert<f32, u32>>("s_cvt_f32_u32"),     op<to_integer<u32, f32>>("s_cvt_u32_f32"),
    op<convert<f32, f16>>("s_cvt_f32_f16"),     op<kWithOverflowMode<convert<f16, f32>>>("s_cvt_f16_f32"),
    op<high_half_to_f32>("s_cvt_hi_f32_f16"),   op<pack_truncated>("s_cvt_pk_rtz_f16_f32"),

    op<less<f32>>("s_cmp_lt_f32"),                            op<less<f16>>("s_cmp_lt_f16"),
    op<less<f32>>("s_cmp_nlt_f32", kInverted),                op<less<f16>>("s_cmp_nlt_f16", kInverted),
    op<equal<f32>>("s_cmp_eq_f32"),                           op<equal<f16>>("s_cmp_eq_f16"),
    op<equal<f32>>("s_cmp_neq_f32", kInverted),               op<equal<f16>>("s_cmp_neq_f16", kInverted),
    op<less_or_equal<f32>>("s_cmp_le_f32"),                   op<less_or_equal<f16>>("s_cmp_le_f16"),
    op<less_or_equal<f32>>("s_cmp_nle_f32", kInverted),       op<less_or_equal<f16>>("s_cmp_nle_f16", kInverted),
    op<less<f32>>("s_cmp_gt_f32", kReversed),                 op<less<f16>>("s_cmp_gt_f16", kReversed),
    op<less<f32>>("s_cmp_ngt_f32", kReversed | kInverted),
    op<less<f16>>("s_cmp_ngt_f16", kReversed | kInverted),
    op<less_or_greater<f32>>("s_cmp_lg_f32"),                 op<less_or_greater<f16>>("s_cmp_lg_f16"),
    op<less_or_greater<f32>>("s_cmp_nlg_f32", kInverted),     op<less_or_greater<f16>>("s_cmp_nlg_f16", kInverted),
    op<less_or_equal<f32>>("s_cmp_ge_f32", kReversed),        op<less_or_equal<f16>>("s_cmp_ge_f16", kReversed),
    op<less_or_equal<f32>>("s_cmp_nge_f32", kReversed | kInverted),
    op<less_or_equal<f16>>("s_cmp_nge_f16", kReversed | kInverted),
    op<ordered<f32>>("s_cmp_o_f32"),                          op<ordered<f16>>("s_cmp_o_f16"),
    op<ordered<f32>>("s_cmp_u_f32", kInverted),               op<ordered<f16>>("s_cmp_u_f16", kInverted),
};

// These run whatever EXEC is.
constexpr Operation kTranscendentals[] = {
    op<rcp<f32>>("v_s_rcp_f32"),                op<kWithOverflowMode<rcp<f16>>>("v_s_rcp_f16"),
    op<sqrt<f32>>("v_s_sqrt_f32"),              op<sqrt<f16>>("v_s_sqrt_f16"),
    op<rsq<f32>>("v_s_rsq_f32"),                op<kWithOverflowMode<rsq<f16>>>("v_s_rsq_f16"),
    op<exp2<f32>>("v_s_exp_f32"),               op<kWithOverflowMode<exp2<f16>>>("v_s_exp_f16"),
    op<log2<f32>>("v_s_log_f32"),               op<kWithOverflowMode<log2<f16>>>("v_s_log_f16"),
};
// clang-format on

void lower_transcendental(Emitter& out, const Operation& operation) {
  const Instruction& instruction = out.instruction();
  const bool half = operation.signature.result == Type::kF16;
  const u32 sign = half ? FloatFormat<f16>::kSign : FloatFormat<f32>::kSign;
  Source value = out.source(instruction.src[0], operation.signature.result);
  const u8 held = out.temporary_slot();
  const auto apply = [&](const Operation& next, u32 control) {
    Step& step = out.emit(next.run, {std::exchange(value, Source::in_slot(held))});
    step.dst = held;
    step.control = i32(control);
  };
  if (instruction.src[0].abs) apply(op<clear_sign>(""), sign);
  if (instruction.src[0].neg) apply(op<flip_sign>(""), sign);
  apply(operation, 0);
  if (instruction.omod != 0) apply(half ? op<kWithOverflowMode<omod<f16>>>("") : op<omod<f32>>(""), omod_control(out));
  if (instruction.clamp) apply(half ? op<clamp<f16>>("") : op<clamp<f32>>(""), 0);
  out.last_step().dst = out.slot_of(instruction.dst);
}

}  // namespace

void add_scalar_float_rules(Rules& rules) {
  for (const Operation& operation : kOperations) rules.emplace(operation.name, rule_for(operation));
  for (const Operation& operation : kTranscendentals)
    rules.emplace(operation.name,
                  approximately([&operation](Emitter& out) { lower_transcendental(out, operation); }, kOneUlpBound));
}

}  // namespace wavetank
