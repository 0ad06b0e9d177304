#include "operation_names.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <vector>

namespace wavetank {
namespace {

struct Renaming {
  Gfx first, last;
  const char *pattern, *replacement;
};

constexpr Renaming from(Gfx first, const char* pattern, const char* replacement) {
  return {first, Gfx::k1250, pattern, replacement};
}

using enum Gfx;

// Applied in order, each to the result of the one before.
constexpr Renaming kRenamings[] = {
    // gfx9 gave these names to new operations.
    {k8, k8, "^v_(add|sub|subrev|addc|subb|subbrev)_u32$", R"(v_\1_co_u32)"},
    {k8, k8, "^v_(mad|fma|div_fixup|interp_p2)_([fiu]16)$", R"(v_\1_legacy_\2)"},

    {k942, k950, "^(v_mfma_f.._[0-9x]+)(_[0-9]+b)?_(f32|f64)$", R"(\1\3)"},
    {k942, k950, "^(v_mfma_i32_[0-9x]+)_[0-9]+b_i8$", R"(\1i8)"},
    {k942, k950, "^(v_mfma_f32_([0-9x]+x4|32x32x8|16x16x16))(_[0-9]+b)?_f16$", R"(\1f16)"},
    {k942, k950, "^(v_mfma_f32_([0-9x]+x4|32x32x8|16x16x16))(_[0-9]+b)?_bf16$", R"(\1bf16_1k)"},

    from(k11, "^v_dual_([^b].*)", R"(v_\1)"),
    from(k10, "^v_(add|sub|subrev)_nc_([iu](16|32))$", R"(v_\1_\2)"),
    from(k10, "^v_add_co_ci_", "v_addc_co_"),
    from(k10, "^v_sub(rev)?_co_ci_", R"(v_subb\1_co_)"),
    from(k10, "^v_mul_lo_i32$", "v_mul_lo_u32"),
    from(k10, "_atomic_f(min|max)_x2$", R"(_atomic_\1_f64)"),

    from(k12, "^s_add_co_ci_", "s_addc_"),
    from(k12, "^s_sub_co_ci_", "s_subb_"),
    from(k12, "^(s_add|s_addk|s_sub|v_mad)_co_", R"(\1_)"),
    from(k12, "_num_(rtn_)?(f[0-9]+)$", R"(_\1\2)"),
    from(k1250, "^(v_pk_m..3)_f16$", R"(\1_num_f16)"),  // These never had another name.
    from(k12, "^(buffer|global)_atomic_sub_clamp_", R"(\1_atomic_csub_)"),
    from(k12, "^image_atomic_(min|max)_int$", R"(image_atomic_s\1)"),
    from(k12, "^image_atomic_(min|max)_uint$", R"(image_atomic_u\1)"),
    from(k12, "^image_atomic_(min|max)_flt$", R"(image_atomic_f\1)"),
    from(k12, "^(image_atomic_[a-z]+)_uint$", R"(\1)"),
    from(k12, "^ds_bvh_stack_push4_pop1_", "ds_bvh_stack_"),
    from(k12, "^s_wait_alu$", "s_waitcnt_depctr"),
    from(k12, "^ds_(param|direct)_load$", R"(lds_\1_load)"),
    from(k12, "^export$", "exp"),
    from(k1250, "^s_(get|set|swap)_pc_i64$", R"(s_\1pc_b64)"),
    from(k1250, "^s_(call|rfe)_i64$", R"(s_\1_b64)"),
    from(k1250, "^global_load_tr(8|16)_", "global_load_tr_"),

    from(k11, "^s_(and|or)_not0_", R"(s_\1n1_)"),
    from(k11, "^s_(and|or)_not1_", R"(s_\1n2_)"),
    from(k11, "^s_cls_", "s_flbit_"),
    from(k11, "^s_clz_i32_u", "s_flbit_i32_b"),
    from(k11, "^s_ctz_", "s_ff1_"),
    from(k11, "^s_set_inst_prefetch_distance$", "s_inst_prefetch"),
    from(k11, "^v_cls_i32$", "v_ffbh_i32"),
    from(k11, "^v_clz_i32_u32$", "v_ffbh_u32"),
    from(k11, "^v_ctz_i32_b32$", "v_ffbl_b32"),
    from(k11, "^(v_cmpx?)_t_f", R"(\1_tru_f)"),
    from(k11, "^v_cvt_floor_", "v_cvt_flr_"),
    from(k11, "^v_cvt_nearest_", "v_cvt_rpi_"),
    from(k11, "^v_cvt_pk_(norm|rtz)_", R"(v_cvt_pk\1_)"),
    from(k11, "^v_dot2acc_", "v_dot2c_"),
    from(k11, "_dx9_zero_", "_legacy_"),

    from(k11, "^ds_load_([^t])", R"(ds_read_\1)"),
    from(k11, "^ds_store_", "ds_write_"),
    from(k11, "^ds_storexchg_", "ds_wrxchg_"),
    from(k11, "^ds_cmpstore_", "ds_cmpst_"),
    from(k11, "_2addr_stride64_", "2st64_"),
    from(k11, "_2addr_", "2_"),

    from(k11, "_(d16|d16_hi)_format_", R"(_format_\1_)"),
    from(k11, "_(load|store)_(d16|d16_hi|addtid)_([biu][0-9]+)$", R"(_\1_\3_\2)"),
    from(k11, "^((s|s_buffer|buffer|flat|global|scratch)_(load|store))_b32", R"(\1_dword)"),
    from(k11, "^((s|s_buffer|buffer|flat|global|scratch)_(load|store))_b64", R"(\1_dwordx2)"),
    from(k11, "^((buffer|flat|global|scratch)_(load|store))_b96", R"(\1_dwordx3)"),
    from(k11, "^((s|s_buffer|buffer|flat|global|scratch)_(load|store))_b128", R"(\1_dwordx4)"),
    from(k11, "_load_b256$", "_load_dwordx8"),
    from(k11, "_load_b512$", "_load_dwordx16"),
    from(k11, "^((buffer|flat|global|scratch)_load)_i(8|16)", R"(\1_s\3)"),
    from(k11, "^((buffer|flat|global|scratch)_(load|store))_(b|([su]))8", R"(\1_\5byte)"),
    from(k11, "^((buffer|flat|global|scratch)_(load|store))_(b|([su]))16", R"(\1_\5short)"),

    from(k11, "_atomic_(min|max|cmpswap)_f32$", R"(_atomic_f\1)"),
    from(k11, "_atomic_(min|max)_i", R"(_atomic_s\1_b)"),
    from(k11, "_atomic_(min|max)_u", R"(_atomic_u\1_b)"),
    from(k11, "_atomic_([a-z]+)_[bu]32$", R"(_atomic_\1)"),
    from(k11, "_atomic_([a-z]+)_[bu]64$", R"(_atomic_\1_x2)"),
};

}  // namespace

std::string operation_name(std::string mnemonic, Gfx gfx) {
  static const std::vector<llvm::Regex> patterns = [] {
    std::vector<llvm::Regex> compiled;
    for (const Renaming& renaming : kRenamings) compiled.emplace_back(renaming.pattern);
    return compiled;
  }();
  for (size_t i = 0; i < patterns.size(); ++i)
    if (kRenamings[i].first <= gfx && gfx <= kRenamings[i].last)
      mnemonic = patterns[i].sub(kRenamings[i].replacement, mnemonic);
  return mnemonic;
}

}  // namespace wavetank
