#include "exec/lower/rules.h"

#include <gmock/gmock.h>

#include "base/byte_view.h"
#include "exec/lower/left_out.h"
#include "exec/support.h"
#include "gpu.h"
#include "isa/opcode_table.h"

namespace wavetank::test {
namespace {

TEST(Rules, AreTheSameOnEveryHost) {
  const auto names_on = [](const std::string& level) {
    std::vector<std::pair<std::string, std::string_view>> names;
    for (const auto& [name, rule] : rules_for(*find_host_handlers(level))) names.emplace_back(name, rule.bound);
    return names;
  };
  for (const std::string& level : host_levels()) EXPECT_TRUE(names_on(level) == names_on("baseline")) << level;
}

// The table goes by names, and the decoder by encodings.
TEST(Rules, LeaveOutAsNotComputeWhatIsEncodedAsImageOrGraphics) {
  const Rules& rules = rules_for(host_handlers());
  std::set<std::string_view> exceptions;
  for (const InstructionSet& set : instruction_sets()) {
    for (const auto& encoding : opcode_table(set, find_processor(set.name)->default_wave_size()).encodings) {
      for (const auto& [opcode, form] : encoding.entries) {
        if (form == nullptr) continue;
        EXPECT_TRUE(is_compute(*opcode) || !rules.contains(opcode->operation)) << opcode->mnemonic;
        if (is_compute(*opcode) == (form->format >= Format::kImage)) exceptions.insert(opcode->operation);
      }
    }
  }
  // Tensor transfers borrow the image encoding. The others have ordinary ones.
  EXPECT_THAT(exceptions,
              testing::Each(testing::MatchesRegex("tensor_.*|ds_bvh_.*|ds_.*_gs_reg_rtn|.*_ps_done|v_screen_.*")));
}

TEST(Rules, ThatTakeALowHalfTakeAHighHalfToo) {
  size_t tried = 0;
  for (const InstructionSet& set : instruction_sets()) {
    const Processor& processor = *find_processor(set.name);
    const auto is_refused = [&](Bits bits) {
      return why_refused(processor, processor.default_wave_size(), ByteView(&bits, sizeof bits).bytes()).has_value();
    };
    for (const auto& [layout, entries] : opcode_table(set, processor.default_wave_size()).encodings) {
      if (layout.format != Format::kVop3 || layout.extension != Extension::kNone) continue;
      for (u32 number = 0; number < entries.size(); ++number) {
        const auto& [opcode, form] = entries[number];
        if (form == nullptr) continue;
        Bits bits = layout.blank(number);
        for (const OperandForm& operand : form->operands)
          if (operand.vgpr) bits = operand.bits.with(bits, kFirstVgprCode);
        if (is_refused(bits)) continue;
        for (const OperandForm& operand : form->operands) {
          if (!operand.half && operand.type != ConstantType::kI16 && operand.type != ConstantType::kB16) continue;
          const Field op_sel = operand.role == Role::kDst
                                   ? Field::kOpSelDst
                                   : Field::kOpSel0 + (unsigned(operand.role) - unsigned(Role::kSrc0));
          EXPECT_FALSE(is_refused(layout[op_sel].with(bits, 1))) << set.name << ": " << opcode->mnemonic;
          ++tried;
        }
      }
    }
  }
  EXPECT_GT(tried, 100);
}

}  // namespace
}  // namespace wavetank::test
