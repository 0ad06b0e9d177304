#include "exec/lower/rules.h"

#include <gmock/gmock.h>

#include "exec/lower/left_out.h"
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

}  // namespace
}  // namespace wavetank::test
