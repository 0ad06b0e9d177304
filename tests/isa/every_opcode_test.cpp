// Walks through the instructions around every opcode in each of its encodings: try each modifier, then change one
// field, or one bit, and go on from there if LLVM still prints the same opcode. WAVETANK_WALK_STEPS makes the walks
// longer.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <random>

#include "isa/llvm_comparison.h"
#include "isa/opcode_table.h"
#include "support/process.h"

namespace wavetank::test {
namespace {

using testing::IsEmpty;

class Walker {
 public:
  Walker(LlvmComparison& comparison, const Layout& layout, Gfx gfx)
      : comparison_(comparison), layout_(layout), gfx_(gfx), random_(u32(layout.match)) {
    for (Field field = Field::kExtraDwords; field < Field::kNone; ++field)
      if (layout[field]) fields_.push_back(field);
  }

  // False if it finds nowhere to start.
  bool walk(u32 number, const OpcodeTable::Entry& entry, unsigned steps) {
    Bits bits = 0;
    bool valid = false;
    for (int attempt = 0; attempt < 400 && !valid; ++attempt)
      valid = is_valid(bits = guess(number, *entry.form, attempt), entry);
    // Graphics instructions have no operands in the table to make valid. Their names are still compared.
    if (!valid) return entry.form->format == Format::kGraphics;
    for (const Field modifier : entry.form->modifiers) is_valid(bits ^ Bits{1} << layout_[modifier].low, entry);
    for (unsigned step = 0; step < steps; ++step)
      if (const Bits next = changed(bits); is_valid(next, entry)) bits = next;
    return true;
  }

 private:
  u32 below(size_t limit) { return random_() % limit; }

  u32 some_value(Field field) {
    if (field >= kFirstCommonModifier || field == Field::kImmediate || below(3) == 0) return random_() >> below(24);
    const u32 aligned = 4 * below(24);
    const u32 values[] = {aligned,      kFirstVgprCode + aligned,    kFirstVgprCode + 128 + aligned,
                          kLiteralCode, kFirstFloatCode + below(15), 100 + below(28)};
    return values[below(std::size(values))];
  }

  // Plain registers for operands. Later attempts add the bits that some opcodes insist on.
  Bits guess(u32 number, const Form& form, int attempt) {
    Bits bits = layout_.blank(number);
    if (layout_.format == Format::kVopd) bits |= Bits{below(16)} << (layout_.second_half ? 22 : 17);
    for (const OperandForm& operand : form.operands)
      bits = operand.bits.with(bits, operand.vgpr || operand.agpr ? kFirstVgprCode + 8 * below(12) : 8);
    if (layout_.extension == Extension::kDpp16) bits = layout_[Field::kDppControl].with(bits, below(2) * 0x151);
    bits = layout_[Field::kBufferFormat].with(bits, 1);
    if (attempt == 0) return bits;

    const std::pair<Field, u32> wishes[] = {{Field::kOpSelHi0, 1},
                                            {Field::kOpSelHi1, 1},
                                            {Field::kOpSelHi2, 1},
                                            {Field::kGds, 1},
                                            {Field::kSrc2, kFirstVgprCode},
                                            {Field::kLds, 1},
                                            {Field::kDstSel, u32(Select::kDword)},
                                            {Field::kGlc, 1},
                                            {Field::kTemporalHint, 1},
                                            {Field::kDst, kExec},
                                            {Field::kBase, no_base_code(gfx_)}};
    for (const auto& [field, value] : wishes)
      if (below(2) == 0) bits = layout_[field].with(bits, value);
    if (layout_[Field::kScale0]) bits |= Bits{below(2)} << 58 | Bits{below(4)} << 123 | Bits{below(2)} << 78;
    if (layout_.format == Format::kImage) {
      const Bits image_bits[] = {gfx_ >= Gfx::k12 ? 0x400000U : 0x100U, gfx_ >= Gfx::k12 ? 0x3c00010U : 0x8f00U,
                                 gfx_ >= Gfx::k12   ? 1 | Bits{0x7c} << 56
                                 : gfx_ >= Gfx::k11 ? 0x80
                                                    : 0x1000};
      for (const Bits wish : image_bits) bits |= below(2) * wish;
    }
    return bits;
  }

  Bits changed(Bits bits) {
    if (fields_.empty() || below(4) == 0) return bits ^ Bits{1} << below(8 * layout_.size);
    const Field field = fields_[below(fields_.size())];
    return layout_[field].with(bits, layout_[field].width == 1 ? ~layout_[field].read(bits) : some_value(field));
  }

  bool is_valid(Bits bits, const OpcodeTable::Entry& entry) {
    u8 code[24] = {};
    std::memcpy(code, &bits, sizeof bits);
    // Some of these could have been inline constants.
    constexpr u64 kLiterals[] = {0x1234'5678'9abc'def1, 0x9abc'def1, 0x1234, 7,
                                 0xffff'ffff,           0x3f80'0000, 0x3c00, 0x3ff0'0000};
    const u64 literal = kLiterals[below(std::size(kLiterals))];
    std::memcpy(code + layout_.size, &literal, sizeof literal);
    const std::optional<LlvmDisassembler::Line> line = comparison_.add(code);
    return line && layout_.matches(bits) && line->text.find(entry.opcode->mnemonic) != std::string::npos &&
           line->text.find("/*") == std::string::npos;
  }

  LlvmComparison& comparison_;
  const Layout& layout_;
  Gfx gfx_;
  std::vector<Field> fields_;
  std::minstd_rand random_;
};

unsigned walk_steps() {
  const char* wanted = std::getenv("WAVETANK_WALK_STEPS");
  return wanted != nullptr ? std::stoul(wanted) : 8;
}

class EveryOpcode : public testing::TestWithParam<InstructionSet> {};

TEST_P(EveryOpcode, AgreesWithLlvm) {
  const unsigned steps = walk_steps();
  const Processor& processor = *find_processor(GetParam().name);
  for (const unsigned wave_size : {32, 64}) {
    if (!processor.has_wave_size(wave_size)) continue;
    LlvmComparison comparison(processor, wave_size);
    const OpcodeTable& table = opcode_table(*instruction_set_of(processor), wave_size);
    const bool usual = wave_size == processor.default_wave_size();
    std::vector<std::string> unconfirmed;
    for (const auto& [layout, entries] : table.encodings) {
      Walker walker(comparison, layout, processor.gfx);
      for (u32 number = 0; number < entries.size(); ++number)
        if (entries[number].form != nullptr && (usual || layout.format != Format::kVopd) &&
            !walker.walk(number, entries[number], usual ? steps : steps / 8))
          unconfirmed.push_back(
              fmt::format("{} in {} {}", entries[number].opcode->mnemonic, layout.name, int(layout.extension)));
    }

    for (const std::string& difference : comparison.differences()) ADD_FAILURE() << difference;
    for (const Opcode* opcode : table.opcodes)
      // Only wave32 has pairs.
      if (!comparison.confirmed().contains(opcode) && (usual || !opcode->mnemonic.starts_with("v_dual_")))
        unconfirmed.emplace_back(opcode->mnemonic);
    EXPECT_THAT(unconfirmed, IsEmpty()) << "in wave" << wave_size;
  }
}

// The walks start from our own table, so they would not find a whole encoding that it lacks.
TEST_P(EveryOpcode, AgreesWithLlvmOnRandomBytes) {
  const Processor& processor = *find_processor(GetParam().name);
  LlvmComparison comparison(processor, processor.default_wave_size());
  std::mt19937 random(processor.machine);
  for (unsigned i = 0; i < 1000 * walk_steps(); ++i) {
    // Fields that an opcode does not use must mostly be zero.
    std::array<u32, 6> words{u32(random())};
    for (size_t word = 1; word < words.size(); ++word)
      words[word] = random() & random() & (i % 2 == 0 ? random() : ~0U);
    comparison.add({reinterpret_cast<const u8*>(words.data()), sizeof words});
  }
  for (const std::string& difference : comparison.differences()) ADD_FAILURE() << difference;
  EXPECT_GT(comparison.confirmed().size(), 200U);
}

INSTANTIATE_TEST_SUITE_P(Isa, EveryOpcode, testing::ValuesIn(instruction_sets().begin(), instruction_sets().end()),
                         [](const auto& test) { return std::string(test.param.name); });

TEST(InstructionSet, HasTheOpcodesOfEveryProcessorThatItServes) {
  for (const Processor& processor : all_processors()) {
    const InstructionSet* set = instruction_set_of(processor);
    EXPECT_EQ(set != nullptr, processor.gfx >= Gfx::k8) << processor.name;
    // LLVM has dropped the last two.
    if (set == nullptr || set->name == processor.name || processor.name == "gfx940" || processor.name == "gfx941")
      continue;
    const LlvmDisassembler own(processor, processor.default_wave_size());
    const LlvmDisassembler stand_in(*find_processor(set->name), processor.default_wave_size());
    for (const Layout& layout : layouts_of(set->gfx)) {
      for (u32 number = 0; layout.extension == Extension::kNone && number < layout.opcode_count(); ++number) {
        const Bits bits[2] = {layout.blank(number)};
        const std::span code(reinterpret_cast<const u8*>(bits), sizeof bits);
        const auto text = [&](const LlvmDisassembler& llvm) {
          return llvm.disassemble(code).value_or(LlvmDisassembler::Line{}).text;
        };
        // A generic processor has only what all its members have.
        if (const std::string expected = text(own); !expected.empty() || !processor.is_generic())
          EXPECT_EQ(text(stand_in), expected) << processor.name;
      }
    }
  }
}

TEST(OpcodeTable, IsWhatTheGeneratorMakesOfLlvm) {
  // Not EXPECT_EQ, which would print both tables.
  EXPECT_TRUE(run_tool({TABLE_GENERATOR}) == read_file(OPCODE_TABLE)) << "build the target update_opcode_table";
}

}  // namespace
}  // namespace wavetank::test
