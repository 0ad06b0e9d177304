// Assembly text, written from the decoded members rather than from the bits, so that comparing it with LLVM's checks
// what the executor is given. Where LLVM has symbols for a number (hwreg, sendmsg, buffer formats), this has the
// number.
#include <fmt/format.h>

#include <algorithm>

#include "base/substrings.h"
#include "isa/decoder.h"
#include "isa/opcode_table.h"
#include "isa/operand_text.h"

namespace wavetank {
namespace {

std::string dpp_control_text(u32 control, Gfx gfx) {
  const u32 amount = control & 0xf;
  if (control <= 0xff)
    return fmt::format("quad_perm:[{},{},{},{}]", control & 3, control >> 2 & 3, control >> 4 & 3, control >> 6);
  if (control < 0x130) return fmt::format("row_{}:{}", std::array{"shl", "shr", "ror"}[control >> 4 & 3], amount);
  if (control < 0x140) return fmt::format("wave_{}:1", std::array{"shl", "rol", "shr", "ror"}[amount / 4]);
  if (control < 0x150) return std::array{"row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31"}[amount];
  return fmt::format("row_{}:{}", control >= 0x160 ? "xmask" : gfx >= Gfx::k10 ? "share" : "newbcast", amount);
}

std::string_view select_name(Select select) {
  constexpr std::string_view kNames[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"};
  return kNames[size_t(select)];
}

class Writer {
 public:
  Writer(const Instruction& instruction, Gfx gfx) : in_(instruction), form_(*instruction.form), gfx_(gfx) {}

  std::string write() {
    text_ = in_.opcode->mnemonic;
    write_suffix();
    write_operands();
    if (in_.format == Format::kSmem || in_.format >= Format::kDs) {
      write_memory_modifiers();
    } else {
      write_vector_modifiers();
    }
    return std::move(text_);
  }

 private:
  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    text_ += ' ';
    text_ += fmt::format(format, std::forward<Args>(args)...);
  }
  void flag(bool set, std::string_view name) {
    if (set) add("{}", name);
  }
  void number(std::string_view name, i64 value) {
    if (value != 0) add("{}:{}", name, value);
  }
  void bit_list(std::string_view name, unsigned bits, unsigned count) {
    add("{}:[", name);
    for (unsigned i = 0; i < count; ++i) text_ += fmt::format("{}{}", bits >> i & 1, i + 1 < count ? ',' : ']');
  }

  bool named(std::string_view part) const { return contains(in_.opcode->mnemonic, part); }
  // The mixed-precision forms use neg_lo and neg_hi as neg and abs.
  bool is_mix() const { return named("_mix"); }

  void write_suffix() {
    const bool is_long = in_.format == Format::kVop3 || in_.format == Format::kVop3p;
    if (in_.extension == Extension::kNone) {
      if (form_.suffix) text_ += is_long ? "_e64" : "_e32";
    } else if (in_.extension == Extension::kSdwa) {
      if (in_.format != Format::kVopc || gfx_ != Gfx::k8) text_ += "_sdwa";
    } else if (is_long || in_.format != Format::kVopc) {
      text_ += is_long ? "_e64_dpp" : "_dpp";
    }
  }

  std::string source_text(const Operand& operand, const OperandForm& form) const {
    std::string text = operand_text(operand, form);
    if (operand.sext) return fmt::format("sext({})", text);
    if (in_.format == Format::kVop3p && !is_mix()) return text;
    const bool abs = operand.abs || operand.neg_hi;
    if (abs) text = fmt::format("|{}|", text);
    if (!operand.neg) return text;
    return operand.is_constant() && !abs ? fmt::format("neg({})", text) : "-" + text;
  }

  // Empty if assembly leaves the operand out.
  std::string text_of(const OperandForm& form) const {
    if (form.hidden) return {};
    if (form.role == Role::kImmediate)
      return in_.format == Format::kSmem ? fmt::format("{:#x}", in_.memory.offset) : immediate_text(in_, gfx_);
    const Operand& operand = operand_in(in_, form.role);
    if (operand) return source_text(operand, form);
    if (in_.format == Format::kSmem && form.role == Role::kScalarOffset)
      return named("prefetch") || (gfx_ >= Gfx::k10 && in_.memory.offset == 0 && gfx_ < Gfx::k12)
                 ? "null"
                 : fmt::format("{:#x}", in_.memory.offset);
    if (named("tensor_")) return "null";
    return form.role == Role::kDst || in_.format == Format::kFlat ? "" : "off";
  }

  void write_operands() {
    std::string_view separator = " ";
    for (const OperandForm& form : form_.operands) {
      const std::string text = text_of(form);
      if (text.empty()) continue;
      text_ += separator;
      text_ += text;
      separator = ", ";
    }
  }

  void write_memory_modifiers() {
    const MemoryFields& memory = in_.memory;
    // Every generation's default is an 8-bit normalised number.
    if (in_.format == Format::kMtbuf && memory.buffer_format != 1) add("format:{}", memory.buffer_format);
    flag(memory.idxen, "idxen");
    flag(memory.offen, "offen");
    if (in_.format != Format::kSmem) {
      number(form_.has(Field::kOffset0) ? "offset0" : "offset", memory.offset);
      number("offset1", memory.offset1);
    } else if (has_both_smem_offsets()) {
      add("offset:{:#x}", memory.offset);
    }
    flag(memory.scale_offset, "scale_offset");
    flag(memory.gds, "gds");
    const bool lds_first = named("store_lds");
    flag(memory.lds && lds_first, "lds");
    gfx_ >= Gfx::k12 ? write_hint_and_scope() : write_cache_bits();
    flag(memory.lds && !lds_first, "lds");
    flag(memory.tfe, "tfe");
  }

  bool has_both_smem_offsets() const {
    if (!in_.memory.scalar_offset || named("prefetch")) return false;
    if (gfx_ >= Gfx::k10) return in_.memory.offset != 0 || gfx_ >= Gfx::k12;
    // Here an offset of zero is a different encoding from none.
    return (*form_.layout)[Field::kHasScalarOffset].read(in_.words) != 0 &&
           (*form_.layout)[Field::kOffsetIsImmediate].read(in_.words) != 0;
  }

  void write_cache_bits() {
    const u8 policy = in_.memory.cache_policy;
    const bool renamed = (gfx_ == Gfx::k942 || gfx_ == Gfx::k950) && in_.format != Format::kSmem;
    flag((policy & kGlcBit) != 0, renamed ? "sc0" : "glc");
    flag((policy & kSlcBit) != 0, renamed ? "nt" : "slc");
    flag((policy & kDlcBit) != 0, "dlc");
    flag((policy & kSccBit) != 0, renamed ? "sc1" : "scc");
  }

  void write_hint_and_scope() {
    constexpr std::string_view kAtomic[] = {"", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""};
    constexpr std::string_view kOther[] = {"", "NT", "HT", "", "NT_RT", "RT_NT", "NT_HT", "NT_WB"};
    constexpr std::string_view kScopes[] = {"CU", "SE", "DEV", "SYS"};
    const unsigned hint = in_.memory.cache_policy & 7, scope = in_.memory.cache_policy >> kScopeShift & 3;
    const bool store = named("_store") || named("tensor_");
    const bool cascades = form_.atomic && hint >= 4;
    if (cascades && scope < 2) {
      add("th:TH_ATOMIC_{:#x}", hint);
    } else if (hint != 0 && form_.atomic) {
      add("th:TH_ATOMIC_{}", kAtomic[cascades ? hint & 6 : hint]);
    } else if (hint == 7 && !store) {
      add("th:{:#x}", hint);
    } else if (hint != 0) {
      add("th:TH_{}_{}", store ? "STORE" : "LOAD",
          hint != 3    ? kOther[hint]
          : scope == 3 ? "BYPASS"
          : store      ? "WB"
                       : "LU");
    }
    if (scope != 0) add("scope:SCOPE_{}", kScopes[scope]);
    flag((in_.memory.cache_policy & kNonVolatileBit) != 0, "nv");
  }

  unsigned listed_sources() const {
    return std::ranges::count_if(form_.operands, [](const OperandForm& operand) {
      return operand.role >= Role::kSrc0 && operand.role <= Role::kSrc2;
    });
  }

  void write_op_sel() {
    unsigned bits = in_.rare.op_sel;
    if (!form_.raw_op_sel) {
      bits = in_.dst.select == Select::kWord1 ? 8 : 0;
      for (unsigned i = 0; i < listed_sources(); ++i) bits |= unsigned(in_.src[i].select == Select::kWord1) << i;
    }
    if (bits == 0 || named("cndmask")) return;
    if (named("permlane") && named("swap")) {
      flag((bits & 2) != 0, "bound_ctrl:1");
      return flag((bits & 1) != 0, "fi:1");
    }
    if (named("permlane")) return bit_list("op_sel", bits, 2);
    const unsigned sources =
        form_.accumulates || (form_.raw_op_sel && form_.has(Field::kOpSel2)) ? 3 : listed_sources();
    bit_list("op_sel", (bits & 7) | (bits >> 3) << sources, sources + (in_.dst ? 1 : 0));
  }

  void write_packed_modifiers() {
    const std::span<const Operand> operands =
        in_.scale[0] && gfx_ == Gfx::k950 ? std::span<const Operand>(in_.scale) : in_.src;
    const unsigned count = named("wmma") || in_.scale[0] ? 3 : listed_sources();
    const auto gather = [&](bool Operand::* member) {
      unsigned bits = 0;
      for (size_t i = 0; i < operands.size(); ++i) bits |= unsigned(operands[i].*member) << i;
      return bits;
    };
    if (gather(&Operand::op_sel) != 0) bit_list("op_sel", gather(&Operand::op_sel), count);
    if (form_.has(Field::kOpSelHi0) && gather(&Operand::op_sel_hi) != (is_mix() ? 0 : low_bits(count)))
      bit_list("op_sel_hi", gather(&Operand::op_sel_hi), count);
    write_matrix_modifiers();
    if (is_mix()) return;
    if (gather(&Operand::neg) != 0) bit_list("neg_lo", gather(&Operand::neg), count);
    if (gather(&Operand::neg_hi) != 0) bit_list("neg_hi", gather(&Operand::neg_hi), count);
  }

  void write_matrix_modifiers() {
    const RareModifiers& rare = in_.rare;
    number("cbsz", rare.cbsz);
    number("abid", rare.abid);
    if (rare.blgp != 0 && gfx_ >= Gfx::k942 && named("v_mfma_f64")) {
      bit_list("neg", rare.blgp, 3);
    } else {
      number("blgp", rare.blgp);
    }
    number("index_key", rare.index_key);

    const auto each = [&](const std::array<u8, 2>& values, std::string_view name, std::string_view prefix,
                          std::initializer_list<std::string_view> value_names) {
      for (size_t i = 0; i < values.size(); ++i)
        if (values[i] > value_names.size()) {
          add("matrix_{}_{}:{}", "ab"[i], name, values[i]);
        } else if (values[i] != 0) {
          add("matrix_{}_{}{}{}", "ab"[i], name, prefix, value_names.begin()[values[i] - 1]);
        }
    };
    each(rare.matrix_format, "fmt", ":MATRIX_FMT_", {"BF8", "FP6", "BF6", "FP4"});
    each(rare.matrix_scale, "scale", ":MATRIX_SCALE_", {"ROW1"});
    each(rare.matrix_scale_format, "scale_fmt", ":MATRIX_SCALE_FMT_", {"E5M3", "E4M3"});
    each(rare.matrix_reuse, "reuse", "", {""});
  }

  void write_vector_modifiers() {
    const u8 bitop3 = in_.rare.bitop3;
    if (bitop3 != 0) bitop3 <= 10 ? add("bitop3:{}", bitop3) : add("bitop3:{:#x}", bitop3);
    if (in_.format == Format::kVop3) write_op_sel();
    if (in_.format == Format::kVop3p) write_packed_modifiers();
    number("scale_sel", in_.rare.scale_sel);
    number("byte_sel", in_.rare.byte_sel);
    flag(in_.clamp, "clamp");
    flag(in_.omod != 0, std::array{"", "mul:2", "mul:4", "div:2"}[in_.omod]);
    if (in_.extension == Extension::kSdwa) write_sdwa();
    if (in_.extension == Extension::kDpp16 || in_.extension == Extension::kDpp8) write_dpp();
  }

  void write_sdwa() {
    if (in_.dst && !in_.form->whole_dst) {
      add("dst_sel:{}", select_name(in_.dst.select));
      add("dst_unused:UNUSED_{}", std::array{"PAD", "SEXT", "PRESERVE"}[size_t(in_.unused)]);
    }
    for (unsigned i = 0; i < listed_sources(); ++i) add("src{}_sel:{}", i, select_name(in_.src[i].select));
  }

  void write_dpp() {
    const Dpp& dpp = in_.dpp;
    if (in_.extension == Extension::kDpp8) {
      add("dpp8:[");
      for (unsigned lane = 0; lane < 8; ++lane)
        text_ += fmt::format("{}{}", dpp.control >> 3 * lane & 7, lane < 7 ? ',' : ']');
    } else {
      add("{} row_mask:{:#x} bank_mask:{:#x}", dpp_control_text(dpp.control, gfx_), dpp.row_mask, dpp.bank_mask);
      flag(dpp.bound_ctrl, "bound_ctrl:1");
    }
    flag(dpp.fetch_inactive, "fi:1");
  }

  const Instruction& in_;
  const Form& form_;
  const Gfx gfx_;
  std::string text_;
};

}  // namespace

std::string Decoder::to_text(const Instruction& instruction) const {
  std::string text = Writer(instruction, table_->gfx).write();
  if (instruction.format == Format::kVopd && !instruction.form->layout->second_half)
    text += " :: " + to_text(second_half(instruction));
  return text;
}

}  // namespace wavetank
