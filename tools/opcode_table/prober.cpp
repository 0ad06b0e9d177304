// Learns what an opcode looks like by experiment, since LLVM's operand names are not public. First find any bits that
// LLVM accepts with that opcode. Then give each operand field a register number of its own and see where, and how wide,
// it appears in the text. Last, flip each modifier and see whether the text changes.
#include "prober.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "assembly_line.h"
#include "base/error.h"
#include "binary/llvm_disassembler.h"
#include "roles.h"

namespace wavetank {
namespace {

using enum Field;

constexpr u32 kLiteralMark = 0x87654321;
constexpr u32 kInverseTwoPiCode = kFirstFloatCode + 8;
constexpr u32 kDualMove = 8;  // The VOPD opcode that fills the half which is not being probed.

// Far enough apart that no ranges overlap in the text, and aligned for any width.
u32 mark_of(Field field) { return 8 * (field - kFirstOperand + 1); }

// What a modifier adds to the text, if it shares its bits with another.
std::string keyword_of(Field field) {
  if (field >= kBitop3Low && field <= kBitop3High) return "bitop3:";
  if (field == kSrcByteSel || field == kDstByteSel) return "byte_sel:";
  if (field == kMatrixBFormatHigh) return "matrix_b_fmt:";
  if (field >= kSext0 && field <= kSext2) return "sext(";
  if (field == kMatrixAReuse || field == kMatrixBReuse || field == kGds || field == kLds)
    return fmt::format(" {}", field_name(field));
  return field < kOffset ? fmt::format("{}:", field_name(field)) : "";
}

struct Llvm {
  Gfx gfx;
  std::vector<Layout> layouts;
  LlvmDisassembler usual;
  std::optional<LlvmDisassembler> wave64;  // Where that is not the usual size.
};

class Probe {
 public:
  Probe(const Llvm& llvm, const Layout& layout) : llvm_(llvm), layout_(layout) {}

  std::optional<FoundOpcode> run(u32 number) {
    if (!find_valid_bits(layout_.blank(number))) return std::nullopt;
    FoundOpcode found{line_->mnemonic, std::string(layout_.name), number};
    if (layout_.format >= Format::kImage) return found;
    if (found.mnemonic.starts_with("v_interp")) return found.signature += " ; graphics", found;

    if (contains_any(found.mnemonic, {"_atomic_"})) adopt(layout_[kTemporalHint].with(layout_[kGlc].with(bits_, 1), 1));
    found.signature += describe_operands(found.mnemonic, layout_, find_operands());
    const std::string modifiers = find_modifiers();
    found.signature +=
        fmt::format(" ;{}{}{}", line_->has_suffix ? " suffix" : "", describe_flags(found.mnemonic, layout_), modifiers);
    found.signature += find_extensions(modifiers);
    if (found.signature.ends_with(" ;")) found.signature.resize(found.signature.size() - 2);
    return found;
  }

 private:
  std::optional<AssemblyLine> ask(Bits bits, const LlvmDisassembler& disassembler) const {
    std::array<u32, 6> words{};
    std::ranges::copy(std::bit_cast<std::array<u32, 4>>(bits), words.begin());
    words[layout_.size / 4] = kLiteralMark;
    const auto line = disassembler.disassemble({reinterpret_cast<const u8*>(words.data()), sizeof words});
    if (!line || line->size < layout_.size) return std::nullopt;

    std::string_view text = line->text;
    if (layout_.format == Format::kVopd) {
      const size_t middle = text.find(" :: ");
      text = layout_.second_half ? text.substr(middle + 4) : text.substr(0, middle);
    }
    AssemblyLine parsed(text, line->size);
    if (line_ && parsed.mnemonic != line_->mnemonic) return std::nullopt;
    return parsed;
  }
  std::optional<AssemblyLine> ask(Bits bits) const { return ask(bits, llvm_.usual); }

  bool adopt(Bits bits) {
    std::optional<AssemblyLine> line = ask(bits);
    if (!line) return false;
    bits_ = bits;
    line_ = std::move(line);
    return true;
  }

  // Bits that some opcodes of the layout insist on having flipped.
  std::vector<Bits> seeds() const {
    const auto with = [&](Field field, u32 value) { return layout_[field].with(0, value); };
    switch (layout_.format) {
      case Format::kSmem:
        return {with(kOffsetIsImmediate, 1)};
      case Format::kVop1:
        return {with(kSrc0, kFirstVgprCode)};
      case Format::kVop3:
        return {with(kDst, kExec), with(kSrc0, kFirstVgprCode)};
      case Format::kVop3p:
        return {with(kOpSelHi0, 1) | with(kOpSelHi1, 1), with(kOpSelHi2, 1), with(kSrc2, kFirstVgprCode),
                layout_[kScale0] ? BitRange{50, 9}.with(0, kFirstVgprCode) : with(kSrc0, kFirstVgprCode),
                layout_[kScale0] ? BitRange{123, 2}.with(0, 3) | BitRange{78, 1}.mask() : with(kSrc1, kFirstVgprCode)};
      case Format::kDs:
        return {with(kGds, 1)};
      case Format::kFlat:
      case Format::kGlobal:
      case Format::kScratch:
        return {with(kBase, no_base_code(llvm_.gfx)), with(kGlc, 1) | with(kTemporalHint, 1), with(kLds, 1)};
      case Format::kMubuf:
        return {with(kGlc, 1) | with(kTemporalHint, 1), with(kLds, 1)};
      case Format::kImage:
        return image_seeds();
      default:
        return {};
    }
  }

  // The first channel, the others, and what ray tracing and tensor loads require.
  std::vector<Bits> image_seeds() const {
    if (llvm_.gfx >= Gfx::k12) return {1 << 22, 0xe << 22, 1 << 4, 1 | Bits{0x7c} << 56};
    return {1 << 8, 0xe << 8, 1 << 15, llvm_.gfx >= Gfx::k11 ? 1U << 7 : 1U << 12};
  }

  bool find_valid_bits(Bits blank) {
    const Layout* other_half = layout_.format != Format::kVopd ? nullptr : &layout_ + (layout_.second_half ? -1 : 1);
    for (const Layout* earlier = llvm_.layouts.data(); earlier != &layout_; ++earlier)
      if (earlier != other_half && earlier->matches(blank)) return false;
    if (other_half != nullptr) blank |= other_half->blank(kDualMove);
    blank = layout_[kOffsetIsImmediate].with(blank, 1);

    const std::vector<Bits> options = seeds();
    for (unsigned subset = 0; subset < 1U << options.size(); ++subset) {
      Bits bits = blank;
      for (size_t i = 0; i < options.size(); ++i)
        if ((subset >> i & 1) != 0) bits ^= options[i];
      if (adopt(bits)) return true;
    }
    return false;
  }

  static std::optional<size_t> position_of(const AssemblyLine& line, Field field) {
    for (size_t i = 0; i < line.operands.size(); ++i) {
      const OperandText& operand = line.operands[i];
      // The second half of a VOPD pair makes the number odd.
      if (operand.registers && !operand.invalid && (operand.registers->first & ~1U) == mark_of(field)) return i;
    }
    return std::nullopt;
  }

  // Puts the field's mark in it. Returns where the field appears in the text, if it does.
  std::optional<size_t> mark(Field field) {
    const BitRange range = layout_[field];
    for (const u32 code : {mark_of(field) + (range.width == 9 ? kFirstVgprCode : 0), mark_of(field)}) {
      const std::optional<AssemblyLine> line = ask(range.with(bits_, code));
      if (line && position_of(*line, field) && adopt(range.with(bits_, code))) return position_of(*line_, field);
    }
    // Not a register, so perhaps a number.
    for (const Bits bits : {range.with(bits_, 1), range.with(bits_, 0xff81)}) {
      const std::optional<AssemblyLine> line = ask(bits);
      for (size_t i = 0; line && layout_.format <= Format::kSmem && i < line->operands.size(); ++i)
        if ((i >= line_->operands.size() || line->operands[i].text != line_->operands[i].text) && adopt(bits)) return i;
    }
    return std::nullopt;
  }

  std::optional<OperandText> operand_with(Field field, size_t position, u32 code) const {
    const std::optional<AssemblyLine> line = ask(layout_[field].with(bits_, code));
    if (!line || position >= line->operands.size() || line->operands[position].invalid) return std::nullopt;
    return line->operands[position];
  }

  void classify(FoundOperand& operand, size_t position) const {
    const std::optional<RegisterText> registers = line_->operands[position].registers;
    if (!registers) {
      const std::optional<OperandText> m0 = operand_with(operand.field, position, llvm_.gfx >= Gfx::k11 ? 125 : 124);
      const bool is_number = !m0 || m0->text != "m0";
      operand.kinds = is_number ? "n" : "sc";
      operand.dwords = 1;
      return;
    }
    operand.dwords = registers->count;
    if (llvm_.wave64 && registers->file == 'v')
      if (const auto line = ask(bits_, *llvm_.wave64))
        operand.wave64_dwords = line->operands[position].registers->count;
    operand.kinds = registers->half ? 'h' : registers->file;
    const unsigned width = layout_[operand.field].width;
    if (operand.field == kDst || width < 8 || (width == 8 && registers->file != 's')) return;

    if (registers->file != 's' && operand_with(operand.field, position, mark_of(operand.field))) operand.kinds += 's';
    const std::optional<OperandText> constant = operand_with(operand.field, position, kInverseTwoPiCode);
    if (!constant) return;
    operand.kinds += 'c';
    const auto literal = layout_.takes_literal ? operand_with(operand.field, position, kLiteralCode) : std::nullopt;
    if (literal && literal->text == "0x4321") operand.type = "b16";
    const bool is_pair =
        line_->mnemonic.starts_with("v_pk_") || contains_any(line_->mnemonic, {"v_dot2c", "v_dot2acc"});
    if (literal && is_pair && line_->mnemonic.ends_with("_f16")) operand.type = "f16x2";
    if (constant->text == "0x3118") operand.type = "i16";
    if (constant->text == "0.15915494309189532") operand.type = contains_any(line_->mnemonic, {"f64"}) ? "f64" : "i64";
  }

  // An operand that no field controls, or whose field is not in use in the probe.
  FoundOperand explain(const OperandText& operand) const {
    if (operand.text.starts_with("vcc")) return {.implied = "vcc"};
    if (contains_any(operand.text, {"4321"})) return {.implied = "literal", .dwords = (line_->size - layout_.size) / 4};
    if (operand.text == "off") return {.field = kAddress, .kinds = "v", .dwords = 1};
    if (layout_.format == Format::kSmem && llvm_.gfx >= Gfx::k12) return {.field = kOffset};
    if (layout_.format == Format::kSmem) return {.field = kScalarOffset, .kinds = "s", .dwords = 1};
    throw Error("cannot explain the operand {} of: {}", operand.text, line_->text);
  }

  std::vector<FoundOperand> find_operands() {
    std::vector<std::pair<size_t, Field>> positions;
    for (Field field = kFirstOperand; field < kFirstCommonModifier; ++field) {
      if (!layout_[field]) continue;
      if (const std::optional<size_t> position = mark(field)) {
        positions.emplace_back(*position, field);
        claimed_ |= layout_[field].mask();
      }
    }

    std::vector<FoundOperand> operands;
    for (size_t i = 0; i < line_->operands.size(); ++i) {
      const auto found = std::ranges::find(positions, i, &std::pair<size_t, Field>::first);
      if (found == positions.end()) {
        // A modifier that directly follows the mnemonic is no operand.
        if (line_->operands[i].text != "gds") operands.push_back(explain(line_->operands[i]));
        continue;
      }
      operands.push_back({.field = found->second});
      if (found->second != kImmediate) classify(operands.back(), i);
    }
    return operands;
  }

  static auto count_agprs(const AssemblyLine& line) {
    return std::ranges::count_if(line.operands,
                                 [](auto& text) { return text.registers && text.registers->file == 'a'; });
  }

  bool has_modifier(Field field) const {
    const std::string keyword = keyword_of(field);
    if ((field == kGds || field == kLds) && contains_any(line_->text, {keyword})) return true;
    // LLVM lets one atomic of gfx942 use AGPRs only if it does not return.
    const Bits bits = field == kAcc ? layout_[kGlc].with(bits_, 0) : bits_;
    // In wave64 a register has room for twice as many sets of indices, so there may be a choice only there.
    const LlvmDisassembler& llvm = field == kIndexKey && llvm_.wave64 ? *llvm_.wave64 : llvm_.usual;
    const std::optional<AssemblyLine> flipped = ask(bits ^ Bits{1} << layout_[field].low, llvm);
    if (!flipped || flipped->text == line_->text) return false;
    // Given op_sel for a source that does not exist, LLVM falls back on a table that has no 16-bit registers.
    if (contains_any(line_->text, {".l"}) && !contains_any(flipped->text, {".l", ".h"})) return false;
    if (field >= kAcc && field <= kAcc1) return count_agprs(*flipped) != count_agprs(*line_);
    if (field == kBlgp && contains_any(flipped->text, {" neg:["})) return true;
    return contains_any(flipped->text, {keyword});
  }

  std::string find_modifiers() {
    std::string words;
    for (Field field = kFirstListedModifier; field < kNone; ++field) {
      if (!layout_[field] || (claimed_ & layout_[field].mask()) != 0 || !has_modifier(field)) continue;
      claimed_ |= layout_[field].mask();
      words += fmt::format(" {}", field_name(field));
    }
    return words;
  }

  std::string find_extensions(const std::string& plain_modifiers) const {
    std::string words;
    Extension last = Extension::kNone;
    for (const Layout& layout : llvm_.layouts) {
      if (layout.name != layout_.name || layout.extension <= last) continue;
      last = layout.extension;
      Probe probe(llvm_, layout);
      probe.line_ = line_;
      probe.claimed_ =
          layout_[kMaskDst].read(claimed_) != 0 && layout_[kMaskDst].read(bits_) != 0 ? layout_[kMaskDst].mask() : 0;
      Bits bits = layout[kSrc0].with((bits_ & ~layout.mask) | layout.match, mark_of(kSrc0));
      // Valid for 64-bit operands too, where those have DPP.
      if (layout.extension == Extension::kDpp16) bits = layout[kDppControl].with(bits, 0x151);
      // Some conversions can select only from their source.
      if (layout.extension == Extension::kSdwa) bits = layout[kDstSel].with(bits, u32(Select::kDword));
      if (!probe.adopt(bits) || probe.line_->size != layout.size ||
          contains_any(probe.line_->text, {"nvalid immediate"}))
        continue;
      const std::string modifiers = probe.find_modifiers();
      const bool same = !modifiers.empty() && modifiers == plain_modifiers;
      words += fmt::format(" ; {}{}", extension_name(layout.extension), same ? " same" : modifiers);
    }
    return words;
  }

  const Llvm& llvm_;
  const Layout& layout_;
  Bits bits_ = 0;                     // What LLVM last accepted,
  std::optional<AssemblyLine> line_;  // and what it made of them.
  Bits claimed_ = 0;                  // By the fields found so far.
};

}  // namespace

std::vector<FoundOpcode> sweep(const InstructionSet& set) {
  const Processor& processor = *find_processor(set.name);
  Llvm llvm{set.gfx, layouts_of(set.gfx), LlvmDisassembler(processor, set.gfx >= Gfx::k10 ? 32 : 64)};
  if (set.gfx >= Gfx::k10 && set.gfx != Gfx::k1250) llvm.wave64.emplace(processor, 64);

  std::vector<FoundOpcode> found;
  for (const Layout& layout : llvm.layouts) {
    if (layout.extension != Extension::kNone) continue;
    for (u32 number = 0; number < layout.opcode_count(); ++number)
      if (std::optional<FoundOpcode> opcode = Probe(llvm, layout).run(number)) found.push_back(std::move(*opcode));
  }
  return found;
}

}  // namespace wavetank
