#include "roles.h"

#include <fmt/core.h>

#include "assembly_line.h"

namespace wavetank {
namespace {

bool is_atomic(std::string_view mnemonic) {
  // LDS atomics say in their names whether they return.
  return contains_any(mnemonic, {"_atomic_"}) && !mnemonic.starts_with("ds_");
}

std::string word_for(Role role, const FoundOperand& operand, bool hidden = false) {
  std::string word(role_name(role));
  const std::string_view source = operand.field == Field::kNone ? operand.implied : field_name(operand.field);
  if (source != word) word += fmt::format("={}", source);
  if (role != Role::kMaskDst && role != Role::kMaskSrc && role != Role::kImmediate) {
    word += fmt::format(":{}{}", operand.kinds, operand.dwords);
    if (operand.wave64_dwords != 0 && operand.wave64_dwords != operand.dwords)
      word += fmt::format("/{}", operand.wave64_dwords);
    if (!operand.type.empty()) word += fmt::format(".{}", operand.type);
  }
  return hidden ? fmt::format(" ({})", word) : " " + word;
}

class RoleAssigner {
 public:
  RoleAssigner(std::string_view mnemonic, const Layout& layout) : mnemonic_(mnemonic), layout_(layout) {}

  std::string words_for(const FoundOperand& operand) {
    switch (operand.field) {
      case Field::kDst:
        return layout_.format == Format::kSopk ? sopk_register(operand)
                                               : word_for(named({"v_cmp"}) ? Role::kMaskDst : Role::kDst, operand);
      case Field::kData:
        return data(operand);
      case Field::kMaskDst:
        return word_for(Role::kMaskDst, operand);
      case Field::kScale0:
        return word_for(Role::kScale0, operand);
      case Field::kScale1:
        return word_for(Role::kScale1, operand);
      case Field::kAddress:  // The global wave sync instructions keep their data there.
        return named({"ds_gws"}) ? source(operand) : word_for(Role::kAddress, operand);
      case Field::kBase:
        return word_for(Role::kBase, operand);
      case Field::kScalarOffset:
        return word_for(Role::kScalarOffset, operand);
      case Field::kImmediate:
      case Field::kOffset:  // Prefetches write it as an operand.
        return word_for(Role::kImmediate, operand);
      default:
        return source(operand);
    }
  }

 private:
  bool named(std::initializer_list<std::string_view> parts) const { return contains_any(mnemonic_, parts); }

  std::string source(const FoundOperand& operand) {
    if (operand.implied == "vcc") return word_for(sources_ == 0 ? Role::kMaskDst : Role::kMaskSrc, operand);
    if (sources_ == 2 && named({"cndmask", "v_addc", "v_subb", "_co_ci_"})) return word_for(Role::kMaskSrc, operand);
    // ds_cmpstore is ds_cmpst with its two values the other way round.
    const unsigned index = named({"ds_cmpstore"}) ? 1 - sources_ : sources_;
    ++sources_;
    return word_for(Role(unsigned(Role::kSrc0) + index), operand);
  }

  std::string sopk_register(const FoundOperand& operand) {
    if (named({"s_cmpk", "s_setreg", "_fork", "s_waitcnt"})) return source(operand);
    const bool reads = named({"s_addk", "s_mulk", "s_cmovk", "s_subvector"});
    return word_for(Role::kDst, operand) + (reads ? word_for(Role::kSrc0, operand, true) : "");
  }

  // SMEM and buffer instructions have one field for what they load and what they store.
  std::string data(const FoundOperand& operand) {
    if (operand.kinds == "n" || named({"_store"})) return source(operand);
    if (!is_atomic(mnemonic_)) return word_for(Role::kDst, operand);
    FoundOperand result = operand;
    if (named({"cmpswap"})) result.dwords /= 2;
    return source(operand) + word_for(Role::kDst, result, true);
  }

  std::string_view mnemonic_;
  const Layout& layout_;
  unsigned sources_ = 0;
};

}  // namespace

std::string describe_operands(std::string_view mnemonic, const Layout& layout, const std::vector<FoundOperand>& found) {
  RoleAssigner assigner(mnemonic, layout);
  std::string words;
  for (const FoundOperand& operand : found) words += assigner.words_for(operand);
  const bool dual_cndmask = layout.format == Format::kVopd && contains_any(mnemonic, {"cndmask"}) && found.size() == 3;
  if (dual_cndmask || mnemonic.starts_with("v_div_fmas")) words += word_for(Role::kMaskSrc, {.implied = "vcc"}, true);
  return words;
}

std::string describe_flags(std::string_view mnemonic, const Layout& layout) {
  std::string words;
  const bool dot_accumulator = mnemonic.find("_dot") != std::string_view::npos && contains_any(mnemonic, {"c_"});
  if (dot_accumulator || contains_any(mnemonic, {"_mac_", "_fmac_"})) words += " accumulates";
  if (is_atomic(mnemonic)) words += " atomic";
  if (layout.format == Format::kVop3 && contains_any(mnemonic, {"permlane", "fp8", "bf8", "fp6", "bf6", "fp4"}))
    words += " raw_sel";
  if (layout.format == Format::kVop1 && contains_any(mnemonic, {"f32_fp8", "f32_bf8"})) words += " whole_dst";
  if (mnemonic.ends_with("f8f6f4")) words += " by_format";
  return words;
}

}  // namespace wavetank
