#include <gmock/gmock.h>

#include <set>

#include "isa/llvm_comparison.h"
#include "isa/opcode_table.h"

namespace wavetank::test {
namespace {

const OpcodeTable& table_of(const InstructionSet& set) {
  return opcode_table(set, find_processor(set.name)->default_wave_size());
}

TEST(OperationName, IsTheMnemonicOnGfx90a) {
  for (const Opcode* opcode : Decoder(*find_processor("gfx90a"), 64).opcodes())
    EXPECT_EQ(opcode->operation, opcode->mnemonic);
}

TEST(OperationName, IsSomeProcessorsMnemonic) {
  std::set<std::string_view> mnemonics;
  for (const InstructionSet& set : instruction_sets())
    for (const Opcode* opcode : table_of(set).opcodes) mnemonics.insert(opcode->mnemonic);
  for (const InstructionSet& set : instruction_sets())
    for (const Opcode* opcode : table_of(set).opcodes)
      EXPECT_TRUE(mnemonics.contains(opcode->operation)) << opcode->mnemonic << " became " << opcode->operation;
}

// LLVM's assembler accepts most old mnemonics on the processors that renamed them. So for every mnemonic of gfx90a or
// gfx1030 that a later processor lacks but assembles, we know which of its opcodes is that operation.
TEST(OperationName, AgreesWithLlvmsAliases) {
  size_t checked = 0;
  for (const auto& [old_name, new_name] : {std::pair{"gfx90a", "gfx942"},
                                           {"gfx1030", "gfx1100"},
                                           {"gfx1030", "gfx1200"},
                                           {"gfx1100", "gfx1200"},
                                           {"gfx1200", "gfx1250"}}) {
    const Processor &older = *find_processor(old_name), &newer = *find_processor(new_name);
    const Decoder old_decoder(older, older.default_wave_size()), new_decoder(newer, newer.default_wave_size());
    std::vector<std::string> lines;
    std::vector<const Opcode*> opcodes;
    for (const auto& [layout, entries] : table_of(*instruction_set_of(older)).encodings) {
      if (layout.extension != Extension::kNone || layout.format == Format::kVopd) continue;
      for (u32 number = 0; number < entries.size(); ++number) {
        if (entries[number].form == nullptr) continue;
        Bits bits = layout.blank(number);
        for (const OperandForm& operand : entries[number].form->operands)
          bits = operand.bits.with(bits, operand.vgpr ? kFirstVgprCode + 32 * u32(operand.role) : 0);
        const auto instruction = old_decoder.decode({reinterpret_cast<const u8*>(&bits), sizeof bits});
        if (!instruction) continue;
        lines.push_back(old_decoder.to_text(*instruction));
        opcodes.push_back(instruction->opcode);
      }
    }

    const std::vector<Bytes> assembled = assemble_lines(newer, newer.default_wave_size(), lines);
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::optional<Instruction> instruction = new_decoder.decode(assembled[i]);
      // The integer dot products that replaced the signed ones are signed only with a modifier.
      if (!instruction || instruction->opcode->mnemonic.find("_i32_iu") != std::string_view::npos) continue;
      EXPECT_EQ(instruction->opcode->operation, opcodes[i]->operation) << lines[i] << " on " << new_name;
      checked += instruction->opcode->mnemonic != opcodes[i]->mnemonic ? 1 : 0;
    }
  }
  EXPECT_GT(checked, 400U);
}

}  // namespace
}  // namespace wavetank::test
