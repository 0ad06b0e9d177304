#include "semantics/bitwise.h"

#include "exec/vector/driver.h"
#include "exec/vector/families.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// clang-format off
constexpr VectorOperation kOperations[] = {
    op<move<u32>>("v_mov_b32"),                         op<move<u16>>("v_mov_b16"),
    op<move<u64>>("v_mov_b64"),
    op<move<u32>>("v_accvgpr_mov_b32"),
    op<move<u32>>("v_accvgpr_read_b32"),
    op<move<u32>>("v_accvgpr_write_b32"),
    op<select<u32>>("v_cndmask_b32"),                   op<select<u16>>("v_cndmask_b16"),

    op<bit_not<u32>>("v_not_b32"),                      op<bit_not<u16>>("v_not_b16"),
    op<bit_and<u32>>("v_and_b32"),                      op<bit_and<u16>>("v_and_b16"),
    op<bit_or<u32>>("v_or_b32"),                        op<bit_or<u16>>("v_or_b16"),
    op<bit_xor<u32>>("v_xor_b32"),                      op<bit_xor<u16>>("v_xor_b16"),
    op<bit_xnor<u32>>("v_xnor_b32"),
    op<or3>("v_or3_b32"),
    op<xor3>("v_xor3_b32"),
    op<and_or>("v_and_or_b32"),
    op<xor_add>("v_xad_u32"),
    op<bitop3<u32>>("v_bitop3_b32"),                    op<bitop3<u16>>("v_bitop3_b16", kKeepsHighHalf),
    op<bitop2>("v_dual_bitop2_b32"),
    op<next_random>("v_prng_b32"),

    op<shift_left<u16>>("v_lshlrev_b16", kReversed),    packed_op<shift_left<u16>>("v_pk_lshlrev_b16", kReversed),
    op<shift_right<u16>>("v_lshrrev_b16", kReversed),   packed_op<shift_right<u16>>("v_pk_lshrrev_b16", kReversed),
    op<shift_right<i16>>("v_ashrrev_i16", kReversed),   packed_op<shift_right<i16>>("v_pk_ashrrev_i16", kReversed),
    op<shift_left<u32>>("v_lshlrev_b32", kReversed),    op<shift_left<u64>>("v_lshlrev_b64", kReversed),
    op<shift_right<u32>>("v_lshrrev_b32", kReversed),   op<shift_right<u64>>("v_lshrrev_b64", kReversed),
    op<shift_right<i32>>("v_ashrrev_i32", kReversed),   op<shift_right<i64>>("v_ashrrev_i64", kReversed),
    op<extend_and_shift>("extend_and_shift"),
    op<lshl_add>("v_lshl_add_u32"),                     op<lshl_add_u64>("v_lshl_add_u64"),
    op<lshl_or>("v_lshl_or_b32"),
    op<add_lshl>("v_add_lshl_u32"),
    op<alignbit>("v_alignbit_b32"),
    op<alignbyte>("v_alignbyte_b32"),

    op<bfe<u32>>("v_bfe_u32"),
    op<bfe<i32>>("v_bfe_i32"),
    op<bfi>("v_bfi_b32"),
    op<bfm<u32>>("v_bfm_b32"),
    op<perm>("v_perm_b32"),
    op<reverse_bits<u32>>("v_bfrev_b32"),

    op<count_ones_add>("v_bcnt_u32_b32"),
    op<mbcnt<0>>("v_mbcnt_lo_u32_b32"),
    op<mbcnt<32>>("v_mbcnt_hi_u32_b32"),
    op<twins_mbcnt>("twins_mbcnt"),
    op<first_one_from_low<u32>>("v_ffbl_b32"),
    op<first_one_from_high<u32>>("v_ffbh_u32"),
    op<first_unlike_sign<i32>>("v_ffbh_i32"),
};
// clang-format on

}  // namespace

void add_bitwise(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
