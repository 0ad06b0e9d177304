#include "exec/vector/families.h"
#include "exec/vector/overflowing_op.h"
#include "semantics/conversion.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// clang-format off
constexpr VectorOperation kOperations[] = {
    overflowing_op<convert<f16, f32>>("v_cvt_f16_f32"), op<convert<f32, f16>>("v_cvt_f32_f16"),
    op<convert<f32, f64>>("v_cvt_f32_f64"),             op<convert<f64, f32>>("v_cvt_f64_f32"),
    op<convert<f16, i16>>("v_cvt_f16_i16"),             op<to_integer<i16, f16>>("v_cvt_i16_f16"),
    overflowing_op<convert<f16, u16>>("v_cvt_f16_u16"), op<to_integer<u16, f16>>("v_cvt_u16_f16"),
    op<convert<f32, i32>>("v_cvt_f32_i32"),             op<to_integer<i32, f32>>("v_cvt_i32_f32"),
    op<convert<f32, u32>>("v_cvt_f32_u32"),             op<to_integer<u32, f32>>("v_cvt_u32_f32"),
    op<convert<f64, i32>>("v_cvt_f64_i32"),             op<to_integer<i32, f64>>("v_cvt_i32_f64"),
    op<convert<f64, u32>>("v_cvt_f64_u32"),             op<to_integer<u32, f64>>("v_cvt_u32_f64"),
    op<extend_half<i16>>("v_cvt_i32_i16"),              op<extend_half<u16>>("v_cvt_u32_u16"),
    op<floor_to_i32>("v_cvt_flr_i32_f32"),
    op<round_half_up_to_i32>("v_cvt_rpi_i32_f32"),

    op<byte_to_f32<0>>("v_cvt_f32_ubyte0"),
    op<byte_to_f32<1>>("v_cvt_f32_ubyte1"),
    op<byte_to_f32<2>>("v_cvt_f32_ubyte2"),
    op<byte_to_f32<3>>("v_cvt_f32_ubyte3"),
    op<sixteenths_to_f32>("v_cvt_off_f32_i4"),
    op<insert_f32_as_byte>("v_cvt_pk_u8_f32"),

    op<to_normalised<i16, f16>>("v_cvt_norm_i16_f16"),      op<to_normalised<u16, f16>>("v_cvt_norm_u16_f16"),
    op<pack_normalised<i16, f16>>("v_cvt_pknorm_i16_f16"),  op<pack_normalised<u16, f16>>("v_cvt_pknorm_u16_f16"),
    op<pack_normalised<i16, f32>>("v_cvt_pknorm_i16_f32"),  op<pack_normalised<u16, f32>>("v_cvt_pknorm_u16_f32"),
    op<pack_saturated<i16, i32>>("v_cvt_pk_i16_i32"),       op<pack_saturated<u16, u32>>("v_cvt_pk_u16_u32"),
    op<pack_integers<i16>>("v_cvt_pk_i16_f32"),             op<pack_integers<u16>>("v_cvt_pk_u16_f32"),
    op<saturate_bytes_to_nibbles<i32>>("v_sat_pk4_i4_i8"),  op<saturate_bytes_to_nibbles<u32>>("v_sat_pk4_u4_u8"),
    op<shift_and_pack_bytes<i8>>("v_ashr_pk_i8_i32", kKeepsHighHalf),
    op<shift_and_pack_bytes<u8>>("v_ashr_pk_u8_i32", kKeepsHighHalf),
    op<saturate_pair_to_bytes>("v_sat_pk_u8_i16"),
    op<pack_truncated>("v_cvt_pkrtz_f16_f32"),
    op<pack_rounded, DriverOptions{.modeless = true}>("v_cvt_pk_f16_f32"),
    op<pack_f16<false>>("v_pack_b32_f16"),                  op<pack_f16<true>>("v_pack_b32_f16 gfx12"),
};
// clang-format on

}  // namespace

void add_conversions(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
