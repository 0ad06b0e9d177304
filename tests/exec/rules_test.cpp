#include "exec/lower/rules.h"

#include <gmock/gmock.h>

#include "device/processor.h"
#include "gpu.h"
#include "isa/decoder.h"

namespace wavetank::test {
namespace {

TEST(Rules, CoverEveryComputeOpcodeOfGfx90a) {
  const std::vector<std::string_view> graphics_and_trap_handlers = {
      "s_endpgm_ordered_ps_done", "v_screen_partition_4se_b32", "s_rfe_b64", "s_rfe_restore_b64", "s_sendmsghalt"};
  const Decoder decoder(*Gpu().device.arch.processor, 64);
  for (const std::string& level : host_levels()) {
    const Rules& rules = rules_for(*find_host_handlers(level));
    std::vector<std::string_view> without_rule;
    for (const Opcode* opcode : decoder.opcodes()) {
      const std::string_view name = opcode->operation;
      if (!rules.contains(name) && !name.starts_with("image_")) without_rule.push_back(name);
    }
    EXPECT_THAT(without_rule, testing::UnorderedElementsAreArray(graphics_and_trap_handlers)) << level;
  }
}

}  // namespace
}  // namespace wavetank::test
