#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using nlohmann::json;
using test::Outcome;
using test::run_wavetank;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

json entry_for(const json& report, std::string_view mnemonic) {
  for (const json& entry : report["instructions"])
    if (entry["mnemonic"] == mnemonic) return entry;
  throw std::runtime_error(fmt::format("no {}", mnemonic));
}

std::string kernel_with(std::string_view code, std::string_view setting = "") {
  return fmt::format(
      ".text\n.globl solve\n.p2align 8\n.type solve,@function\nsolve:\n{}\ns_endpgm\n.rodata\n.p2align 6\n"
      ".amdhsa_kernel solve\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 16\n{}\n.end_amdhsa_kernel\n",
      code, setting);
}

TEST(Isa, ListsATargetsInstructions) {
  const Outcome outcome = run_wavetank({"isa", "--target", "GFX1101", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json report = json::parse(outcome.out);
  const struct {
    const char *mnemonic, *status, *key, *note;
    bool compute = true;
  } cases[] = {
      {"ds_load_b32", "exact", "target", "gfx1101"},
      {"v_dual_fmac_f32", "exact", "target", "gfx1101"},
      {"v_sin_f32", "approximate", "bound", "ulp"},
      {"s_rfe_b64", "unsupported", "reason", "trap handler"},
      {"image_sample", "unsupported", "reason", "an image instruction", false},
      {"image_bvh_intersect_ray", "unsupported", "reason", "a ray-tracing instruction", false},
      {"lds_param_load", "unsupported", "reason", "a graphics instruction", false},
  };
  for (const auto& c : cases) {
    const json entry = entry_for(report, c.mnemonic);
    EXPECT_EQ(entry["status"], c.status) << entry;
    EXPECT_EQ(entry["compute"], c.compute) << entry;
    EXPECT_THAT(entry.value(c.key, ""), HasSubstr(c.note)) << entry;
  }
  EXPECT_THAT(run_wavetank({"isa", "--target", "gfx90a:xnack-"}).out,
              AllOf(testing::ContainsRegex("\nv_rcp_f32 +approximate +.*ulp"), Not(HasSubstr("ds_load_b32"))));
  EXPECT_THAT(run_wavetank({"isa"}).out, AllOf(HasSubstr("\ngfx803 "), HasSubstr("\ngfx1250 "), Not(HasSubstr("v_"))));
}

TEST(Isa, RefusesTargetsThatItCannotList) {
  for (const auto& [target, message] : {std::pair("gfx700", "gfx8 is the oldest"), std::pair("gfx90b", "gfx90b")}) {
    const Outcome outcome = run_wavetank({"isa", "--target", target, "--json"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Isa, NamesWhatABinaryCannotRun) {
  const struct {
    const char *why, *target, *code, *message, *setting = "";
  } cases[] = {
      {"an opcode, counted in different encodings", "gfx906",
       ".rept 2\nimage_load v0, v0, s[0:7] dmask:1\n.endr\nimage_load v1, v0, s[0:7] dmask:1",
       "gfx906: image_load (3 instructions): wavetank does not run image_load, an image instruction"},
      {"one use of an opcode", "gfx1030", "s_sendmsg sendmsg(MSG_INTERRUPT)\ns_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)",
       "s_sendmsg (1 instruction): wavetank does not run messages"},
      {"a hardware register", "gfx906", "s_setreg_b32 hwreg(HW_REG_STATUS), s0", "writes of hardware register"},
      {"a constant for MODE", "gfx906", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 12, 1), 1", "turns on exceptions"},
      {"an operand", "gfx906", "v_mov_b32 v0, v1\nv_mov_b32 v0, src_lds_direct",
       "`v_mov_b32_e32 v0, src_lds_direct` at 0x"},
      {"code that no branch reaches", "gfx906", "s_endpgm\ns_rfe_b64 s[0:1]", "s_rfe_b64 (1 instruction)"},
      {"bytes that are no instruction", "gfx1200", ".long 0xffffffff", "undecodable (1 word)"},
      {"a mode", "gfx906", "", "descriptor (1 kernel): its descriptor sets enable_exception_int_divide_by_zero",
       ".amdhsa_exception_int_div_zero 1"},
      {"a processor", "gfx700", "", "gfx700: image (1 image): wavetank can inspect code for gfx700"},
  };
  test::GpuInputs inputs;
  for (const auto& c : cases) {
    const std::string path = inputs.assemble(kernel_with(c.code, c.setting), c.target);
    const Outcome outcome = run_wavetank({"isa", path});
    EXPECT_EQ(outcome.status, 1) << c.why << outcome.err;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(c.message), HasSubstr(path), Not(HasSubstr("Everything")))) << c.why;
    if (c.target != std::string_view("gfx700")) EXPECT_THAT(outcome.out, HasSubstr("solve in ")) << c.why;
  }
}

TEST(Isa, CountsWhatABinaryHolds) {
  test::GpuInputs inputs;
  const std::string fine = inputs.assemble(
      kernel_with(".rept 3\nv_dual_mov_b32 v0, 1 :: v_dual_add_f32 v1, v2, v3\nv_fma_f32 v0, 1.25, v1, v2\n.endr\n"
                  "v_exp_f32 v0, v0\ns_trap 2"),
      "gfx1100");
  const std::string faulty = inputs.assemble(kernel_with(".long 0xffffffff"), "gfx906");

  // A trap is supported: it is how a failed assert ends.
  const Outcome kept = run_wavetank({"isa", fine, faulty, "--target", "gfx1100", "--json"});
  EXPECT_EQ(kept.status, 0) << kept.err;
  const json report = json::parse(kept.out);
  EXPECT_EQ(report["supported"], true);
  for (const char* mnemonic : {"v_dual_mov_b32", "v_dual_add_f32", "v_fma_f32"})
    EXPECT_EQ(entry_for(report, mnemonic)["count"], 3) << mnemonic;
  EXPECT_EQ(entry_for(report, "v_exp_f32")["status"], "approximate");

  const json both = json::parse(run_wavetank({"isa", fine, faulty, "--json"}).out);
  EXPECT_EQ(both["supported"], false);
  EXPECT_EQ(both["problems"][0]["kind"], "undecodable");
  EXPECT_EQ(both["problems"][0]["first"]["symbol"], "solve");

  const Outcome unreadable = run_wavetank({"isa", fine, inputs / "absent"});
  EXPECT_EQ(unreadable.status, 2);
  EXPECT_THAT(unreadable.out, Not(HasSubstr("Everything")));
}

TEST(Isa, CannotVouchForBitcode) {
  test::GpuInputs inputs;
  const Outcome outcome =
      run_wavetank({"isa", inputs.hip_object("__global__ void fill(int* p) { *p = 1; }", {"gfx90a"}, {"-fgpu-rdc"})});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("not machine code"));
}

TEST(Isa, SupportsAllOfRocrand) {
  const Outcome outcome = run_wavetank({"isa", ROCRAND_LIBRARY});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("\ngfx803 "), HasSubstr("\ngfx1030 "), HasSubstr("Everything is supported")));
}

}  // namespace
}  // namespace wavetank
