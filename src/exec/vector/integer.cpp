#include "semantics/integer.h"

#include "exec/vector/driver.h"
#include "exec/vector/families.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// clang-format off
constexpr VectorOperation kOperations[] = {
    op<add<u32>>("v_add_u32"),                          op<add<u32, kSaturate>>("v_add_u32 clamp"),
    op<sub<u32>>("v_sub_u32"),                          op<sub<u32, kSaturate>>("v_sub_u32 clamp"),
    op<sub<u32>>("v_subrev_u32", kReversed),            op<sub<u32, kSaturate>>("v_subrev_u32 clamp", kReversed),
    op<add<u32>>("v_add_i32"),                          op<add<i32, kSaturate>>("v_add_i32 clamp"),
    op<sub<u32>>("v_sub_i32"),                          op<sub<i32, kSaturate>>("v_sub_i32 clamp"),
    op<add3>("v_add3_u32"),                             op<add_carry>("add_carry_u32"),

    op<wrapping_add<u64>>("add_u64"),
    op<wrapping_add<u64>>("v_add_nc_u64"),              op<saturating_add_u64>("v_add_nc_u64 clamp"),
    op<wrapping_sub<u64>>("v_sub_nc_u64"),              op<saturating_sub_u64>("v_sub_nc_u64 clamp"),
    op<add_co<>>("v_add_co_u32"),                       op<add_co<kSaturate>>("v_add_co_u32 clamp"),
    op<sub_co<>>("v_sub_co_u32"),                       op<sub_co<kSaturate>>("v_sub_co_u32 clamp"),
    op<sub_co<>>("v_subrev_co_u32", kReversed),         op<sub_co<kSaturate>>("v_subrev_co_u32 clamp", kReversed),
    op<add_with_carry<>>("v_addc_co_u32"),              op<add_with_carry<kSaturate>>("v_addc_co_u32 clamp"),
    op<sub_with_borrow<>>("v_subb_co_u32"),             op<sub_with_borrow<kSaturate>>("v_subb_co_u32 clamp"),
    op<sub_with_borrow<>>("v_subbrev_co_u32", kReversed),
    op<sub_with_borrow<kSaturate>>("v_subbrev_co_u32 clamp", kReversed),

    op<mul_lo<u32>>("v_mul_lo_u32"),                    op<mad<u32, u32>>("mad_lo_u32"),
    op<mul_lo<u64>>("v_mul_u64"),                       op<mad<u32, u32>>("v_mad_u32"),
    op<mul_hi<u32>>("v_mul_hi_u32"),                    op<mul_hi<i32>>("v_mul_hi_i32"),
    op<mul24_hi<u32>>("v_mul_hi_u32_u24"),              op<mul24_hi<i32>>("v_mul_hi_i32_i24"),
    op<mul24<u32>>("v_mul_u32_u24"),                    op<mul24<u32, kSaturate>>("v_mul_u32_u24 clamp"),
    op<mul24<i32>>("v_mul_i32_i24"),                    op<mul24<i32, kSaturate>>("v_mul_i32_i24 clamp"),
    op<mad24<u32>>("v_mad_u32_u24"),                    op<mad24<u32, kSaturate>>("v_mad_u32_u24 clamp"),
    op<mad24<i32>>("v_mad_i32_i24"),                    op<mad24<i32, kSaturate>>("v_mad_i32_i24 clamp"),
    op<mad<u16, u32>>("v_mad_u32_u16"),                 op<mad<u16, u32, kSaturate>>("v_mad_u32_u16 clamp"),
    op<mad<i16, i32>>("v_mad_i32_i16"),                 op<mad<i16, i32, kSaturate>>("v_mad_i32_i16 clamp"),
    op<mad_u64<>>("v_mad_u64_u32"),                     op<mad_u64<kSaturate>>("v_mad_u64_u32 clamp"),
    op<mad_i64<>>("v_mad_i64_i32"),                     op<mad_i64<kSaturate>>("v_mad_i64_i32 clamp"),
    op<mad_nc_u64<>>("v_mad_nc_u64_u32"),               op<mad_nc_u64<kSaturate>>("v_mad_nc_u64_u32 clamp"),
    op<mad_nc_i64<>>("v_mad_nc_i64_i32"),               op<mad_nc_i64<kSaturate>>("v_mad_nc_i64_i32 clamp"),

    op<min<u32>>("v_min_u32"),     op<min<i32>>("v_min_i32"),
    op<max<u32>>("v_max_u32"),     op<max<i32>>("v_max_i32"),
    op<min3<u32>>("v_min3_u32"),   op<min3<i32>>("v_min3_i32"),
    op<max3<u32>>("v_max3_u32"),   op<max3<i32>>("v_max3_i32"),
    op<med3<u32>>("v_med3_u32"),   op<med3<i32>>("v_med3_i32"),
    op<min<u64>>("v_min_u64"),     op<min<i64>>("v_min_i64"),
    op<max<u64>>("v_max_u64"),     op<max<i64>>("v_max_i64"),
    op<min_then_max<u32>>("v_minmax_u32"),              op<min_then_max<i32>>("v_minmax_i32"),
    op<max_then_min<u32>>("v_maxmin_u32"),              op<max_then_min<i32>>("v_maxmin_i32"),
    op<add_min<u32>>("v_add_min_u32"),                  op<add_min<i32>>("v_add_min_i32"),
    op<add_max<u32>>("v_add_max_u32"),                  op<add_max<i32>>("v_add_max_i32"),

    op<add<u16>>("v_add_u16"),                          op<add<u16, kSaturate>>("v_add_u16 clamp"),
    op<sub<u16>>("v_sub_u16"),                          op<sub<u16, kSaturate>>("v_sub_u16 clamp"),
    op<sub<u16>>("v_subrev_u16", kReversed),            op<sub<u16, kSaturate>>("v_subrev_u16 clamp", kReversed),
    op<add<u16>>("v_add_i16", kKeepsHighHalf),          op<add<i16, kSaturate>>("v_add_i16 clamp", kKeepsHighHalf),
    op<sub<u16>>("v_sub_i16", kKeepsHighHalf),          op<sub<i16, kSaturate>>("v_sub_i16 clamp", kKeepsHighHalf),
    op<mul_lo<u16>>("v_mul_lo_u16"),
    op<mad<u16, u16>>("v_mad_u16", kKeepsHighHalf),     op<mad<u16, u16, kSaturate>>("v_mad_u16 clamp", kKeepsHighHalf),
    op<mad<u16, u16>>("v_mad_i16", kKeepsHighHalf),     op<mad<i16, i16, kSaturate>>("v_mad_i16 clamp", kKeepsHighHalf),
    op<mad<u16, u16>>("v_mad_legacy_u16"),              op<mad<u16, u16, kSaturate>>("v_mad_legacy_u16 clamp"),
    op<mad<u16, u16>>("v_mad_legacy_i16"),              op<mad<i16, i16, kSaturate>>("v_mad_legacy_i16 clamp"),
    op<min<u16>>("v_min_u16"),                          op<min<i16>>("v_min_i16"),
    op<max<u16>>("v_max_u16"),                          op<max<i16>>("v_max_i16"),
    op<min3<u16>>("v_min3_u16", kKeepsHighHalf),        op<min3<i16>>("v_min3_i16", kKeepsHighHalf),
    op<max3<u16>>("v_max3_u16", kKeepsHighHalf),        op<max3<i16>>("v_max3_i16", kKeepsHighHalf),
    op<med3<u16>>("v_med3_u16", kKeepsHighHalf),        op<med3<i16>>("v_med3_i16", kKeepsHighHalf),

    packed_op<add<u16>>("v_pk_add_u16"),                packed_op<add<u16, kSaturate>>("v_pk_add_u16 clamp"),
    packed_op<add<u16>>("v_pk_add_i16"),                packed_op<add<i16, kSaturate>>("v_pk_add_i16 clamp"),
    packed_op<sub<u16>>("v_pk_sub_u16"),                packed_op<sub<u16, kSaturate>>("v_pk_sub_u16 clamp"),
    packed_op<sub<u16>>("v_pk_sub_i16"),                packed_op<sub<i16, kSaturate>>("v_pk_sub_i16 clamp"),
    packed_op<mad<u16, u16>>("v_pk_mad_u16"),           packed_op<mad<u16, u16, kSaturate>>("v_pk_mad_u16 clamp"),
    packed_op<mad<u16, u16>>("v_pk_mad_i16"),           packed_op<mad<i16, i16, kSaturate>>("v_pk_mad_i16 clamp"),
    packed_op<mul_lo<u16>>("v_pk_mul_lo_u16"),
    packed_op<min<u16>>("v_pk_min_u16"),                packed_op<min<i16>>("v_pk_min_i16"),
    packed_op<max<u16>>("v_pk_max_u16"),                packed_op<max<i16>>("v_pk_max_i16"),
    packed_op<min3<u16>>("v_pk_min3_u16"),              packed_op<min3<i16>>("v_pk_min3_i16"),
    packed_op<max3<u16>>("v_pk_max3_u16"),              packed_op<max3<i16>>("v_pk_max3_i16"),
    packed_op<add_min<u16>>("v_pk_add_min_u16"),        packed_op<add_min<i16>>("v_pk_add_min_i16"),
    packed_op<add_max<u16>>("v_pk_add_max_u16"),        packed_op<add_max<i16>>("v_pk_add_max_i16"),

    op<dot2<u32>>("v_dot2_u32_u16"),                    op<dot2<u32, kSaturate>>("v_dot2_u32_u16 clamp"),
    op<dot2<i32>>("v_dot2_i32_i16"),                    op<dot2<i32, kSaturate>>("v_dot2_i32_i16 clamp"),
    op<dot2<i32>>("v_dot2c_i32_i16"),                   op<dot2<i32, kSaturate>>("v_dot2c_i32_i16 clamp"),
    op<dot<u32, 8>>("v_dot4_u32_u8"),                   op<dot<u32, 8, kSaturate>>("v_dot4_u32_u8 clamp"),
    op<dot<i32, 8>>("v_dot4_i32_i8"),                   op<dot<i32, 8, kSaturate>>("v_dot4_i32_i8 clamp"),
    op<dot<i32, 8>>("v_dot4c_i32_i8"),                  op<dot<i32, 8, kSaturate>>("v_dot4c_i32_i8 clamp"),
    op<dot<u32, 4>>("v_dot8_u32_u4"),                   op<dot<u32, 4, kSaturate>>("v_dot8_u32_u4 clamp"),
    op<dot<i32, 4>>("v_dot8_i32_i4"),                   op<dot<i32, 4, kSaturate>>("v_dot8_i32_i4 clamp"),
    op<dot<i32, 4>>("v_dot8c_i32_i4"),                  op<dot<i32, 4, kSaturate>>("v_dot8c_i32_i4 clamp"),
    op<mixed_sign_dot<8>>("v_dot4_i32_iu8"),            op<mixed_sign_dot<8, kSaturate>>("v_dot4_i32_iu8 clamp"),
    op<mixed_sign_dot<4>>("v_dot8_i32_iu4"),            op<mixed_sign_dot<4, kSaturate>>("v_dot8_i32_iu4 clamp"),

    op<sad<8, false>>("v_sad_u8"),                      op<sad<8, false, kSaturate>>("v_sad_u8 clamp"),
    op<sad<16, false>>("v_sad_u16"),                    op<sad<16, false, kSaturate>>("v_sad_u16 clamp"),
    op<sad<32, false>>("v_sad_u32"),                    op<sad<32, false, kSaturate>>("v_sad_u32 clamp"),
    op<sad<8, true>>("v_msad_u8"),                      op<sad<8, true, kSaturate>>("v_msad_u8 clamp"),
    op<sad_hi<>>("v_sad_hi_u8"),                        op<sad_hi<kSaturate>>("v_sad_hi_u8 clamp"),
    serial_op<quad_sad<false>>("v_qsad_pk_u16_u8"),     serial_op<quad_sad<false, kSaturate>>("v_qsad_pk_u16_u8 clamp"),
    serial_op<quad_sad<true>>("v_mqsad_pk_u16_u8"),     serial_op<quad_sad<true, kSaturate>>("v_mqsad_pk_u16_u8 clamp"),
    op<lerp_u8>("v_lerp_u8"),
};
// clang-format on

}  // namespace

void add_integer(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
