// Compilers leave anything at all in the bits that they know an operation to drop, and pack unrelated values into one
// register. So each operation that they use in those ways has a rule here.
#include "check/init/bit_rules.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "semantics/bitwise.h"

namespace wavetank {
namespace {

using In = const RuleInputs&;
using enum BitRule::Flag;

Partial unknown_if(bool condition) { return condition ? kUnknown : Partial(); }
Partial spoilt_by(Partial source) { return unknown_if(source.unknown != 0); }
Partial of_all(In x) { return unknown_if(x.any_unknown() != 0); }
Partial copy(In x) { return x.a; }

Partial shifted_right(In x, Partial value, Partial count) {
  count = x.count(count);
  return extended(value >> count, x.bits - count.value, x.is_signed);
}

Partial field(In x, Partial at, Partial width) {
  return width.unknown != 0 ? kUnknown
                            : extended(shifted_right(x, x.a, at), std::min<u64>(width.value, x.bits), x.is_signed);
}

Partial less(In x, Partial a, Partial b) {
  const u64 sign = x.is_signed ? u64{1} << (x.bits - 1) : 0;
  a = (a & low_bits(x.bits)) ^ sign;
  b = (b & low_bits(x.bits)) ^ sign;
  return unknown_if(a.most() >= b.value && a.value < b.most());
}

Partial equal(In x) { return unknown_if(may_or_may_not_be_zero(x.narrowed(x.a ^ x.b))); }

Partial lowest_one(In x) { return unknown_if(std::countr_zero(x.a.unknown) < std::countr_zero(x.a.value)); }
Partial highest_one(In x) { return unknown_if(std::countl_zero(x.a.unknown) < std::countl_zero(x.a.value)); }

// Tries both values of each unknown bit.
Partial by_truth_table(In x) {
  const auto at = [&](unsigned corner) {
    const auto pick = [&](Partial source, unsigned bit) { return u32(corner & bit ? source.most() : source.value); };
    return lane::bitop3<u32>(Control{x.truth_table}, pick(x.a, 1), pick(x.b, 2), pick(x.c, 4));
  };
  u32 unknown = 0;
  for (unsigned corner = 1; corner < 8; ++corner) unknown |= at(corner) ^ at(0);
  return {0, unknown};
}

Partial permuted(In x) {
  if (x.c.unknown != 0) return kUnknown;
  return {0, lane::perm(x.a.unknown, x.b.unknown, x.c.value) & ~lane::perm(0, 0, x.c.value)};
}

Partial packed(Partial low, Partial high) { return (low & 0xffff) | high << 16; }
Partial converted_pair(In x) { return packed(spoilt_by(x.a), spoilt_by(x.b)); }

struct Row {
  std::string_view name;
  Partial (*apply)(In);
  BitRule::Flag flag = kNone;
};

// A name here is a whole one, or one without its integer type, or that without "v_" or "s_" too.
// clang-format off
constexpr Row kRows[] = {
    {"mov", copy}, {"movk", copy}, {"movreld", copy}, {"movrels", copy}, {"movrelsd", copy}, {"movrelsd_2", copy},
    {"accvgpr_mov", copy}, {"accvgpr_read", copy}, {"accvgpr_write", copy}, {"swap", copy}, {"swaprel", copy},
    {"cndmask", [](In x) { return chosen(x.flag, x.b, x.a); }},
    {"cselect", [](In x) { return chosen(x.flag, x.a, x.b); }},
    {"cmov", [](In x) { return chosen(x.flag, x.a, x.b); }},
    {"cmovk", [](In x) { return chosen(x.flag, x.a, x.b); }},

    {"not", [](In x) { return ~x.a; }, kNonzero},
    {"and", [](In x) { return x.a & x.b; }, kNonzero},     {"nand", [](In x) { return ~(x.a & x.b); }, kNonzero},
    {"or", [](In x) { return x.a | x.b; }, kNonzero},      {"nor", [](In x) { return ~(x.a | x.b); }, kNonzero},
    {"xor", [](In x) { return x.a ^ x.b; }, kNonzero},     {"xnor", [](In x) { return ~(x.a ^ x.b); }, kNonzero},
    {"andn1", [](In x) { return ~x.a & x.b; }, kNonzero},  {"andn2", [](In x) { return x.a & ~x.b; }, kNonzero},
    {"orn1", [](In x) { return ~x.a | x.b; }, kNonzero},   {"orn2", [](In x) { return x.a | ~x.b; }, kNonzero},
    {"or3", [](In x) { return x.a | x.b | x.c; }},         {"xor3", [](In x) { return x.a ^ x.b ^ x.c; }},
    {"and_or", [](In x) { return (x.a & x.b) | x.c; }},    {"bfi", [](In x) { return (x.a & x.b) | (~x.a & x.c); }},
    {"bitop3", by_truth_table},                            {"dual_bitop2", by_truth_table},
    {"bitset0", [](In x) { return x.b & ~(1 << x.count(x.a)); }},
    {"bitset1", [](In x) { return x.b | 1 << x.count(x.a); }},

    {"lshl", [](In x) { return x.a << x.count(x.b); }, kNonzero},
    {"lshr", [](In x) { return shifted_right(x, x.a, x.b); }, kNonzero},
    {"ashr", [](In x) { return shifted_right(x, x.a, x.b); }, kNonzero},
    {"lshlrev", [](In x) { return x.b << x.count(x.a); }},
    {"lshrrev", [](In x) { return shifted_right(x, x.b, x.a); }},
    {"ashrrev", [](In x) { return shifted_right(x, x.b, x.a); }},
    {"lshl_or", [](In x) { return x.a << x.count(x.b) | x.c; }},
    {"alignbit", [](In x) { return (x.a << 32 | x.b) >> x.count(x.c); }},
    {"alignbyte", [](In x) { return (x.a << 32 | x.b) >> ((x.c & 3) << 3); }},
    {"v_bfe", [](In x) { return field(x, x.b, x.count(x.c)); }},
    {"s_bfe", [](In x) { return field(x, x.b, x.b >> 16 & 0x7f); }, kNonzero},
    {"bfm", [](In x) { return spoilt_by(x.count(x.a | x.b)); }},
    {"bfrev", [](In x) { return Partial(0, lane::reverse_bits(u32(x.a.unknown))); }},
    {"brev", [](In x) { return Partial(0, lane::reverse_bits(x.a.unknown) >> (64 - x.bits)); }},
    {"perm", permuted},
    {"sext_i32", [](In x) { return x.narrowed(x.a); }},
    {"pack_ll_b32", [](In x) { return packed(x.a, x.b); }},
    {"pack_lh_b32", [](In x) { return packed(x.a, x.b >> 16); }},
    {"pack_hl_b32", [](In x) { return packed(x.a >> 16, x.b); }},
    {"pack_hh_b32", [](In x) { return packed(x.a >> 16, x.b >> 16); }},
    {"v_pack_b32_f16", [](In x) { return packed(x.a, x.b); }},
    {"v_cvt_u32_u16", copy},
    {"v_cvt_i32_i16", [](In x) { return x.narrowed(x.a); }},
    {"v_cvt_f32_ubyte0", [](In x) { return spoilt_by(x.a & 0xff); }},
    {"v_cvt_f32_ubyte1", [](In x) { return spoilt_by(x.a & 0xff00); }},
    {"v_cvt_f32_ubyte2", [](In x) { return spoilt_by(x.a & 0xff'0000); }},
    {"v_cvt_f32_ubyte3", [](In x) { return spoilt_by(x.a & 0xff00'0000); }},
    {"s_cvt_f32_f16", [](In x) { return spoilt_by(x.a & 0xffff); }},
    {"s_cvt_hi_f32_f16", [](In x) { return spoilt_by(x.a >> 16); }},
    {"v_cvt_pk_u8_f32", [](In x) { return Partial(0, x.c.unknown & ~(u64{0xff} << (x.b.value & 3) * 8)); }},

    {"add", [](In x) { return x.a + x.b; }, kOfAllSources},
    {"addk", [](In x) { return x.a + x.b; }, kOfAllSources},
    {"sub", [](In x) { return x.a - x.b; }, kOfAllSources},
    {"addc", [](In x) { return x.a + x.b + x.flag; }, kOfAllSources},
    {"subb", [](In x) { return x.a - x.b - x.flag; }, kOfAllSources},
    {"add_co", [](In x) { return x.a + x.b; }},            {"add_nc", [](In x) { return x.a + x.b; }},
    {"sub_co", [](In x) { return x.a - x.b; }},            {"sub_nc", [](In x) { return x.a - x.b; }},
    {"subrev", [](In x) { return x.b - x.a; }},            {"subrev_co", [](In x) { return x.b - x.a; }},
    {"addc_co", [](In x) { return x.a + x.b + x.flag; }},  {"subb_co", [](In x) { return x.a - x.b - x.flag; }},
    {"subbrev_co", [](In x) { return x.b - x.a - x.flag; }},
    {"add3", [](In x) { return x.a + x.b + x.c; }},        {"xad", [](In x) { return (x.a ^ x.b) + x.c; }},
    {"lshl_add", [](In x) { return (x.a << x.count(x.b)) + x.c; }},
    {"add_lshl", [](In x) { return (x.a + x.b) << x.count(x.c); }},
    {"lshl1_add", [](In x) { return (x.a << 1) + x.b; }, kOfAllSources},
    {"lshl2_add", [](In x) { return (x.a << 2) + x.b; }, kOfAllSources},
    {"lshl3_add", [](In x) { return (x.a << 3) + x.b; }, kOfAllSources},
    {"lshl4_add", [](In x) { return (x.a << 4) + x.b; }, kOfAllSources},
    {"mul_hi", [](In x) { return x.narrowed(x.a) * x.narrowed(x.b) >> 32; }},
    {"mul_hi_u32", [](In x) { return x.narrowed(x.a) * x.narrowed(x.b) >> 32; }},
    {"mul_hi_i32", [](In x) { return x.narrowed(x.a) * x.narrowed(x.b) >> 32; }},

    {"ff1_i32", lowest_one},      {"ffbl", lowest_one},
    {"s_flbit_i32_b32", highest_one},  {"s_flbit_i32_b64", highest_one},  {"v_ffbh_u32", highest_one},
    {"mbcnt_lo_u32", [](In x) { return spoilt_by(x.a & low_bits(x.lane)) + x.b; }},
    {"mbcnt_hi_u32", [](In x) { return spoilt_by(x.a & low_bits(x.lane) >> 32) + x.b; }},

    {"bitcmp0", [](In x) { return spoilt_by(x.a >> x.count(x.b) & 1); }, kResult},
    {"bitcmp1", [](In x) { return spoilt_by(x.a >> x.count(x.b) & 1); }, kResult},
    {"cmp_eq", equal, kResult},  {"cmp_ne", equal, kResult},  {"cmp_lg", equal, kResult},
    {"cmp_lt", [](In x) { return less(x, x.a, x.b); }, kResult},
    {"cmp_ge", [](In x) { return less(x, x.a, x.b); }, kResult},
    {"cmp_gt", [](In x) { return less(x, x.b, x.a); }, kResult},
    {"cmp_le", [](In x) { return less(x, x.b, x.a); }, kResult},

    // These are here for their SCC.
    {"min", of_all, kOfAllSources},  {"max", of_all, kOfAllSources},  {"abs", of_all, kNonzero},
    {"absdiff", of_all, kNonzero},   {"bcnt0_i32", of_all, kNonzero}, {"bcnt1_i32", of_all, kNonzero},
    {"quadmask", of_all, kNonzero},  {"wqm", of_all, kNonzero},
};

// A product has no third source, which is then zero.
constexpr std::string_view kProducts[] = {
    "mul", "mulk", "mul_lo", "mul_u32", "mul_i32", "mad", "mad_legacy", "mad_u32", "mad_i32", "mad_u64", "mad_i64",
    "mad_nc_u64", "mad_nc_i64",
};
// clang-format on

void erase_part(std::string& name, std::string_view part, size_t kept = 0) {
  if (const size_t at = name.find(part); at != std::string::npos) name.erase(at + kept, part.size() - kept);
}

}  // namespace

BitRule bit_rule_for(std::string_view operation, bool saturates) {
  std::string name(operation);
  if (name.starts_with("v_pk_")) erase_part(name, "pk_");
  for (const std::string_view part : {"_saveexec", "_wrexec"}) erase_part(name, part);
  for (const std::string_view comparison : {"_cmpx", "_cmpk"}) erase_part(name, comparison, sizeof("_cmp") - 1);
  const bool compares = std::string_view(name).substr(1).starts_with("_cmp_");

  BitRule rule{.apply = of_all, .flag = compares ? kResult : kNone};
  std::string_view stem = name;
  if (const size_t type = name.rfind('_') + 1;
      std::string_view("biu").find(name[type]) != std::string_view::npos &&
      std::from_chars(&name[type + 1], &name.back() + 1, rule.bits).ec == std::errc()) {
    rule.is_signed = name[type] == 'i';
    stem = stem.substr(0, type - 1);
  }
  if (saturates) return rule;

  for (const std::string_view key : {std::string_view(name), stem, stem.substr(2)}) {
    const Row* const row = std::ranges::find(kRows, key, &Row::name);
    if (row != std::end(kRows)) return {row->apply, row->flag, rule.bits, rule.is_signed};
  }
  if (std::ranges::count(kProducts, stem.substr(2)) != 0)
    rule.apply = [](In x) { return x.narrowed(x.a) * x.narrowed(x.b) + x.c; };
  if (name.substr(1).starts_with("_cvt_pk")) rule.apply = converted_pair;
  return rule;
}

}  // namespace wavetank
