#include "isa/decoder.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "isa/opcode_table.h"

namespace wavetank {
namespace {

using Kind = Operand::Kind;

bool is_dpp_control(u32 control, Gfx gfx) {
  if (control <= 0xff || control == 0x140 || control == 0x141) return true;  // quad_perm and the mirrors.
  if (control < 0x130) return (control & 0xf) != 0;                          // Row shifts and rotation.
  if (control < 0x140) return gfx < Gfx::k10 && control % 4 == 0;            // Wave shifts and rotations.
  if (control < 0x150) return gfx < Gfx::k10 && control <= 0x143;            // row_bcast.
  if (control < 0x160) return gfx >= Gfx::k90a;                              // row_newbcast, later row_share.
  return gfx >= Gfx::k10 && control < 0x170;                                 // row_xmask.
}

// Fills in one instruction whose opcode is known. Each step returns false if the bytes are not valid.
class Reader {
 public:
  Reader(const OpcodeTable& table, const OpcodeTable::Entry& entry, Bits bits, std::span<const u8> code,
         Instruction& out)
      : table_(table), form_(*entry.form), layout_(*form_.layout), bits_(bits), code_(code), out_(out) {
    out.opcode = entry.opcode;
    out.form = &form_;
    out.format = form_.format;
    out.extension = layout_.extension;
    out.size = layout_.size + 4 * get(Field::kExtraDwords);
  }

  bool read() {
    if (const Bits refused = bits_ & form_.refused_bits; refused != 0 && refused != stray_bits_of_clang15())
      return false;
    const bool memory = layout_.format == Format::kSmem || layout_.format >= Format::kDs;
    for (const OperandForm& operand : form_.operands)
      if (!(memory ? read_memory_operand(operand) : read_operand(operand))) return false;
    if ((bits_ & form_.modifier_bits) != 0)
      for (const Field field : form_.modifiers)
        if (const u32 value = get(field)) apply(field, value);

    if (memory) read_memory_modifiers();
    if (layout_.extension != Extension::kNone && !read_extension()) return false;
    if (form_.by_format && !size_matrices()) return false;
    if (form_.accumulates) out_.src[2] = out_.dst;
    return out_.size <= code_.size();
  }

 private:
  u32 get(Field field) const { return layout_[field].read(out_.words); }

  // A permlane keeps its two flags in op_sel. With each, clang 15 also sets that source's abs and neg. Its code ships,
  // the device library's wave reductions among it, so they can have no effect.
  Bits stray_bits_of_clang15() const {
    if (out_.opcode->operation != "v_permlane16_b32" && out_.opcode->operation != "v_permlanex16_b32") return 0;
    Bits stray = 0;
    for (unsigned i = 0; i < 2; ++i)
      if (get(Field::kOpSel0 + i) != 0)
        stray = layout_[Field::kAbs0 + i].with(layout_[Field::kNeg0 + i].with(stray, 1), 1);
    return stray;
  }

  bool fits(const Operand& vector) const {
    // On gfx1250 an instruction names only the low eight bits of one of 1,024 registers.
    return vector.index + vector.dwords <= 256 || table_.gfx == Gfx::k1250;
  }

  bool read_literal(Operand& operand, unsigned bytes) {
    if (!layout_.takes_literal || bytes > 4U * operand.dwords || code_.size() < layout_.size + bytes) return false;
    // All operands share one literal.
    if (out_.size != layout_.size && out_.size < layout_.size + bytes) return false;
    out_.size = std::max<u8>(out_.size, layout_.size + bytes);
    operand.kind = Kind::kLiteral;
    std::memcpy(&operand.value, code_.data() + layout_.size, 4);
    if (bytes == 8) {
      std::memcpy(&operand.value, code_.data() + layout_.size, 8);
      operand.index = kLiteral64;
    }
    return true;
  }

  [[gnu::always_inline]] bool read_scalar(Operand& operand, u32 code, bool may_be_register, bool may_be_constant) {
    const ScalarCode& meaning = table_.scalar_codes[code];
    operand.kind = meaning.kind;
    operand.index = meaning.index;
    operand.value = meaning.value;
    // As a source, null is one more way to write zero.
    const bool allowed =
        operand.is_constant() ? may_be_constant : may_be_register || (may_be_constant && meaning.kind == Kind::kNull);
    if (operand.dwords > meaning.most_dwords || !allowed) return false;
    return meaning.kind != Kind::kLiteral || read_literal(operand, code == kLiteral64Code ? 8 : 4);
  }

  [[gnu::always_inline]] bool read_operand(const OperandForm& form) {
    u32 code = form.bits.read(out_.words);
    if (form.role == Role::kImmediate) {
      out_.immediate = i32(sign_extend(code, 16));
      return true;
    }
    Operand& operand = operand_in(out_, form.role);
    operand.dwords = form.dwords;
    if (form.source != OperandForm::Source::kField) return read_implied(form, code, operand);

    // A field that can name only vector registers does without the ninth bit.
    const bool vector = form.vgpr || form.agpr;
    if (!vector || (form.bits.width == 9 && code < kFirstVgprCode)) {
      // Only the codes below 128 can be written.
      const u32 limit = form.role <= Role::kMaskDst ? 128 : kFirstVgprCode;
      return code < limit && read_scalar(operand, code, form.scalar, form.constant);
    }

    code %= kFirstVgprCode;
    if (form.half && layout_.format != Format::kVop3) {
      if (code >= 128) operand.select = Select::kWord1;
      code %= 128;
    }
    operand.kind = form.vgpr ? Kind::kVgpr : Kind::kAgpr;
    operand.index = code;
    return fits(operand) || (form_.by_format && form.role != Role::kDst && form.role != Role::kSrc2);
  }

  bool read_implied(const OperandForm& form, u32 code, Operand& operand) {
    if (form.source == OperandForm::Source::kLiteral) return read_literal(operand, 4 * form.dwords);
    if (form.source == OperandForm::Source::kVcc) {
      operand.kind = Kind::kScalar;
      operand.index = kVcc;
    } else {
      operand.kind = Kind::kLiteral;
      operand.value = code;
    }
    return true;
  }

  // Which parts of an address are present, and how wide they are, depends on other fields.
  bool read_memory_operand(OperandForm form) {
    const bool flat = layout_.format >= Format::kFlat && layout_.format <= Format::kScratch;
    if (form.role == Role::kAddress && layout_.format != Format::kDs) {
      form.dwords = flat ? flat_address_dwords() : get(Field::kOffen) + get(Field::kIdxen);
      if (form.dwords == 0) return true;
    } else if (form.role == Role::kBase && flat) {
      if (!has_flat_base()) return true;
    } else if (form.role == Role::kScalarOffset && layout_[Field::kOffsetIsImmediate]) {
      if (get(Field::kHasScalarOffset) == 0) {
        if (get(Field::kOffsetIsImmediate) != 0) return true;
        form.bits = {layout_[Field::kOffset].low, 7};
      }
    } else if (form.role == Role::kImmediate) {
      return true;
    } else if (form.role == Role::kDst) {
      const bool returns = ((get(Field::kGlc) | get(Field::kTemporalHint)) & 1) != 0;
      if (get(Field::kLds) != 0 || (form_.atomic && !returns)) return true;
      form.dwords += get(Field::kTfe);
    }
    return read_operand(form);
  }

  bool has_flat_base() const {
    if (layout_.format == Format::kFlat && table_.gfx != Gfx::k1250) return false;
    const u32 code = get(Field::kBase);
    return code != no_base_code(table_.gfx) && !(code == 127 && layout_.format == Format::kScratch && is_gfx10());
  }

  bool is_gfx10() const { return table_.gfx == Gfx::k10 || table_.gfx == Gfx::k103; }

  u8 flat_address_dwords() const {
    if (layout_.format != Format::kScratch) return has_flat_base() ? 1 : 2;
    if (layout_[Field::kHasAddress]) return get(Field::kHasAddress);
    return get(Field::kBase) == no_base_code(table_.gfx) ? 1 : 0;
  }

  i32 extend_offset(u32 offset) const {
    const unsigned width = layout_[Field::kOffset].width;
    switch (layout_.format) {
      case Format::kSmem:
        if (layout_[Field::kOffsetIsImmediate] && get(Field::kOffsetIsImmediate) == 0) return 0;
        return table_.gfx == Gfx::k8 ? i32(offset) : i32(sign_extend(offset, width));
      case Format::kGlobal:
      case Format::kScratch:
        return i32(sign_extend(offset, width));
      case Format::kFlat:  // Until gfx12 the sign bit is ignored.
        return i32(table_.gfx >= Gfx::k12 ? sign_extend(offset, width) : offset & low_bits(width - 1));
      default:
        return i32(table_.gfx >= Gfx::k12 && layout_.format != Format::kDs ? sign_extend(offset, width) : offset);
    }
  }

  void read_memory_modifiers() {
    MemoryFields& memory = out_.memory;
    memory.offen = get(Field::kOffen) != 0;
    memory.idxen = get(Field::kIdxen) != 0;
    memory.buffer_format = get(Field::kBufferFormat);
    if (table_.gfx >= Gfx::k12) {
      memory.cache_policy =
          get(Field::kTemporalHint) | get(Field::kScope) << kScopeShift | get(Field::kNonVolatile) * kNonVolatileBit;
      memory.coherent = get(Field::kScope) != 0;
    } else {
      memory.cache_policy = get(Field::kGlc) * kGlcBit | get(Field::kSlc) * kSlcBit | get(Field::kDlc) * kDlcBit |
                            get(Field::kScc) * kSccBit;
      // Without glc, dlc is only a hint that the data will not be used again.
      memory.coherent = (memory.cache_policy & (kGlcBit | kSccBit)) != 0;
    }
    if (memory.scalar_offset.kind == Kind::kNull && layout_.format == Format::kSmem) memory.scalar_offset = {};
  }

  static void use_agprs(Operand& operand) {
    if (operand.kind == Kind::kVgpr) operand.kind = Kind::kAgpr;
  }

  void apply_op_sel(unsigned which) {
    const bool scaled = layout_[Field::kScale0].width != 0;
    Operand& operand = which == 3 ? out_.dst : scaled ? out_.scale[which] : out_.src[which];
    if (layout_.format == Format::kVop3p) {
      operand.op_sel = true;
      return;
    }
    out_.rare.op_sel |= 1 << which;
    const Role role = which == 3 ? Role::kDst : Role(unsigned(Role::kSrc0) + which);
    const auto is_that_half = [&](const OperandForm& form) { return form.role == role && form.half; };
    if (operand && (!form_.raw_op_sel || std::ranges::any_of(form_.operands, is_that_half)))
      operand.select = Select::kWord1;
  }

  void apply(Field field, u32 value) {
    using enum Field;
    MemoryFields& memory = out_.memory;
    RareModifiers& rare = out_.rare;
    // clang-format off
    switch (field) {
      case kOffset: memory.offset = extend_offset(value); break;
      case kOffset0: memory.offset = i32(value); break;
      case kOffset1: memory.offset1 = value; break;
      case kScaleOffset: memory.scale_offset = true; break;
      case kGds: memory.gds = true; break;
      case kLds: memory.lds = true; break;
      case kTfe: memory.tfe = true; break;

      case kSext0: case kSext1: case kSext2: out_.src[field - kSext0].sext = true; break;
      case kNeg0: case kNeg1: case kNeg2: out_.src[field - kNeg0].neg = true; break;
      case kAbs0: case kAbs1: case kAbs2: out_.src[field - kAbs0].abs = true; break;
      case kNegHi0: case kNegHi1: case kNegHi2: out_.src[field - kNegHi0].neg_hi = true; break;
      case kOpSel0: case kOpSel1: case kOpSel2: case kOpSelDst: apply_op_sel(field - kOpSel0); break;
      case kOpSelHi0: case kOpSelHi1: case kOpSelHi2:
        (layout_[kScale0] ? out_.scale[field - kOpSelHi0] : out_.src[field - kOpSelHi0]).op_sel_hi = true;
        break;
      case kClamp: out_.clamp = true; break;
      case kOmod: out_.omod = value; break;

      case kAcc0: case kAcc1: use_agprs(out_.src[field - kAcc0]); break;
      case kAcc:
        use_agprs(out_.dst);
        if (layout_.format != Format::kVop3p) std::ranges::for_each(out_.src, use_agprs);
        // A sparse product accumulates in dst, and its src2 is an index.
        else if (out_.src[2].dwords == out_.dst.dwords) use_agprs(out_.src[2]);
        break;

      case kBitop3Low: case kBitop3Middle: case kBitop3High: rare.bitop3 |= value << 3 * (field - kBitop3Low); break;
      case kCbsz: rare.cbsz = value; break;
      case kAbid: rare.abid = value; break;
      case kBlgp: rare.blgp = value; break;
      case kSrcByteSel: rare.byte_sel = (value >> 1 | value << 1) & 3; break;  // Its bits are swapped.
      case kDstByteSel: rare.byte_sel = value; break;
      case kScaleSel: rare.scale_sel = value; break;
      case kIndexKey: rare.index_key = value; break;
      case kMatrixAFormat: case kMatrixBFormat: rare.matrix_format[field - kMatrixAFormat] |= value; break;
      case kMatrixBFormatHigh: rare.matrix_format[1] |= value << 2; break;
      case kMatrixAScale: case kMatrixBScale: rare.matrix_scale[field - kMatrixAScale] = value; break;
      case kMatrixAScaleFormat: case kMatrixBScaleFormat:
        rare.matrix_scale_format[field - kMatrixAScaleFormat] = value;
        break;
      case kMatrixAReuse: case kMatrixBReuse: rare.matrix_reuse[field - kMatrixAReuse] = value; break;
      default: break;
    }
    // clang-format on
  }

  // The table has the widths for 8-bit elements.
  bool size_matrices() {
    constexpr u8 kElementBits[] = {8, 8, 6, 6, 4, 8, 8, 8};
    const RareModifiers& rare = out_.rare;
    const auto formats = table_.gfx == Gfx::k950 ? std::array{rare.cbsz, rare.blgp} : rare.matrix_format;
    for (size_t i = 0; i < formats.size(); ++i) {
      out_.src[i].dwords = out_.src[i].dwords * kElementBits[formats[i]] / 8;
    }
    return fits(out_.src[0]) && fits(out_.src[1]);
  }

  bool read_extension() {
    if (layout_.extension == Extension::kSdwa) return read_sdwa();
    Dpp& dpp = out_.dpp;
    dpp.control = get(Field::kDppControl);
    dpp.fetch_inactive = get(Field::kFetchInactive) != 0;
    if (layout_.extension == Extension::kDpp8) return true;
    dpp.row_mask = get(Field::kRowMask);
    dpp.bank_mask = get(Field::kBankMask);
    dpp.bound_ctrl = get(Field::kBoundCtrl) != 0;
    return is_dpp_control(dpp.control, table_.gfx);
  }

  bool read_select(Operand& operand, Field field) {
    operand.select = Select(get(field));
    return operand.select <= Select::kDword;
  }

  bool read_sdwa() {
    for (unsigned i = 0; i < 2 && out_.src[i]; ++i) {
      Operand& source = out_.src[i];
      if (!read_select(source, Field::kSrc0Sel + i)) return false;
      if (get(Field::kScalarSrc0 + i) != 0 && !read_scalar(source, source.index, true, true)) return false;
    }
    if (get(Field::kHasMaskDst) != 0 && out_.mask_dst)
      return read_scalar(out_.mask_dst, get(Field::kMaskDst), true, false);
    if (!out_.dst) return true;
    if (form_.whole_dst) return Select(get(Field::kDstSel)) == Select::kDword;
    out_.unused = Unused(get(Field::kDstUnused));
    return out_.unused <= Unused::kPreserve && read_select(out_.dst, Field::kDstSel);
  }

  const OpcodeTable& table_;
  const Form& form_;
  const Layout& layout_;
  const Bits bits_;
  const std::span<const u8> code_;
  Instruction& out_;
};

const OpcodeTable::Encoding& encoding_after(const OpcodeTable& table, const Layout* layout) {
  return *(std::ranges::find(table.encodings, layout, [](const auto& encoding) { return &encoding.layout; }) + 1);
}

bool read_second_half(const OpcodeTable& table, const Instruction& first, std::span<const u8> code, Instruction& out) {
  out.words = first.words;
  const auto bits = std::bit_cast<Bits>(first.words);
  const OpcodeTable::Encoding& encoding = encoding_after(table, first.form->layout);
  const OpcodeTable::Entry& entry = encoding.entries[encoding.layout.opcode(out.words)];
  if (entry.form == nullptr || !Reader(table, entry, bits, code, out).read()) return false;
  // The halves of a short pair write registers of opposite parity, so the second leaves out its low bit.
  if (encoding.layout[Field::kDst].dropped != 0) out.dst.index |= ~first.dst.index & 1;
  if (entry.form->accumulates) out.src[2] = out.dst;
  out.size = std::max(out.size, first.size);
  return true;
}

bool read_instruction(const OpcodeTable& table, std::span<const u8> code, Instruction& out) {
  Bits bits = 0;
  if (code.size() >= sizeof bits) {
    std::memcpy(&bits, code.data(), sizeof bits);
  } else {
    std::ranges::copy(code, reinterpret_cast<u8*>(&bits));
  }
  out.words = std::bit_cast<decltype(out.words)>(bits);

  for (const OpcodeTable::Encoding* encoding : table.by_prefix[u32(bits) >> (32 - OpcodeTable::kPrefixBits)]) {
    if (!encoding->layout.matches(bits)) continue;
    const OpcodeTable::Entry& entry = encoding->entries[encoding->layout.opcode(out.words)];
    if (entry.form == nullptr) continue;
    if (!Reader(table, entry, bits, code, out).read()) return false;
    if (out.format == Format::kVopd) {
      Instruction second;
      if (!read_second_half(table, out, code, second)) return false;
      out.size = second.size;
    }
    return true;
  }
  return false;
}

const OpcodeTable& table_for(const Processor& processor, unsigned wave_size) {
  const InstructionSet* set = instruction_set_of(processor);
  if (set == nullptr) throw Error("cannot decode instructions for {}: gfx8 is the oldest supported", processor.name);
  if (wave_size != 32 && wave_size != 64) throw Error("a wave has 32 or 64 lanes, not {}", wave_size);
  return opcode_table(*set, wave_size);
}

}  // namespace

Decoder::Decoder(const Processor& processor, unsigned wave_size) : table_(&table_for(processor, wave_size)) {}

std::optional<Instruction> Decoder::decode(std::span<const u8> code) const {
  // Copying this takes a few wide stores, where constructing one takes many narrow ones.
  static constexpr std::optional<Instruction> kBlank = Instruction{};
  std::optional<Instruction> instruction = kBlank;
  if (!read_instruction(*table_, code, *instruction)) instruction.reset();
  return instruction;
}

Instruction Decoder::second_half(const Instruction& first_half) const {
  Instruction second;
  const std::span code(reinterpret_cast<const u8*>(first_half.words.data()), first_half.size);
  if (first_half.format != Format::kVopd || !read_second_half(*table_, first_half, code, second))
    throw Error("{} is not the first half of a pair", first_half.opcode->mnemonic);
  return second;
}

std::span<const Opcode* const> Decoder::opcodes() const { return table_->opcodes; }

}  // namespace wavetank
