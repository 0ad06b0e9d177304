// What each opcode of one instruction set looks like, read from opcodes.inc and arranged for the decoder.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "isa/instruction.h"
#include "isa/instruction_set.h"
#include "isa/layout.h"

namespace wavetank {

// Where an operand goes in an Instruction.
enum class Role : u8 {
  kDst,
  kMaskDst,
  kSrc0,
  kSrc1,
  kSrc2,
  kScale0,
  kScale1,
  kMaskSrc,
  kAddress,
  kBase,
  kScalarOffset,
  kImmediate,
};
std::string_view role_name(Role role);

// How an operand reads constants, as far as their text shows it.
enum class ConstantType : u8 { kB32, kI16, kB16, kTwoF16, kI64, kF64 };

struct OperandForm {
  enum class Source : u8 { kField, kVcc, kLiteral, kNumber };  // kNumber: the field's value is the operand.

  Role role;
  Source source = Source::kField;
  BitRange bits;
  u8 dwords = 0;
  bool vgpr = false, agpr = false, scalar = false, constant = false;  // What the field may name.
  bool half = false;                                                  // A VGPR here is a 16-bit register.
  bool hidden = false;                                                // Assembly leaves it out.
  ConstantType type = ConstantType::kB32;
};

// Everything that opcodes with the same signature have in common, in one layout.
struct Form {
  const Layout* layout = nullptr;
  Format format;
  std::vector<OperandForm> operands;  // In the order of assembly.
  std::vector<Field> modifiers;       // The listed ones.
  Bits modifier_bits = 0;
  Bits refused_bits = 0;     // Of modifiers that the opcode does not have.
  bool suffix = false;       // Its mnemonic takes _e32 or _e64.
  bool accumulates = false;  // src[2] is dst.
  bool atomic = false;       // It has dst only if the cache policy says so.
  bool raw_op_sel = false;   // op_sel does not choose halves.
  bool whole_dst = false;    // SDWA cannot select a part of the result.
  bool by_format = false;    // A matrix's width depends on its number format.

  bool has(Field modifier) const;
};

// The meaning of a code below 256 in an operand field.
struct ScalarCode {
  Operand::Kind kind = Operand::Kind::kNone;
  u8 most_dwords = 0;  // That an operand starting here may have.
  u16 index = 0;
  i16 value = 0;
};

struct OpcodeTable {
  struct Entry {
    const Opcode* opcode = nullptr;
    const Form* form = nullptr;
  };
  struct Encoding {
    Layout layout;
    std::vector<Entry> entries;  // By opcode number.
  };
  static constexpr unsigned kPrefixBits = 9;

  Gfx gfx;
  std::vector<Encoding> encodings;
  // The encodings that an instruction may be in, by the top bits of its first dword.
  std::array<std::vector<const Encoding*>, 1 << kPrefixBits> by_prefix;
  std::array<ScalarCode, 256> scalar_codes;
  std::vector<const Opcode*> opcodes;

  std::deque<Opcode> opcode_storage;
  std::deque<Form> form_storage;
};

// Built on first use, and never freed.
const OpcodeTable& opcode_table(const InstructionSet& set, unsigned wave_size);

template <typename SomeInstruction>
auto& operand_in(SomeInstruction& instruction, Role role) {
  static constexpr size_t kOffsets[] = {
      offsetof(Instruction, dst),
      offsetof(Instruction, mask_dst),
      offsetof(Instruction, src),
      offsetof(Instruction, src) + sizeof(Operand),
      offsetof(Instruction, src) + 2 * sizeof(Operand),
      offsetof(Instruction, scale),
      offsetof(Instruction, scale) + sizeof(Operand),
      offsetof(Instruction, mask_src),
      offsetof(Instruction, memory.address),
      offsetof(Instruction, memory.base),
      offsetof(Instruction, memory.scalar_offset),
  };
  // A switch here would be the decoder's least predictable branch.
  return *reinterpret_cast<decltype(&instruction.dst)>(reinterpret_cast<uintptr_t>(&instruction) +
                                                       kOffsets[size_t(role)]);
}

}  // namespace wavetank
