// What assembly text does not show: which member each operand goes to, and what is refused.
#include "isa/decoder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "base/error.h"
#include "isa/llvm_comparison.h"
#include "isa/opcode_table.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Decoder decoder_for(std::string_view name) {
  const Processor& processor = *find_processor(name);
  return {processor, processor.default_wave_size()};
}

Bytes assemble(std::string_view name, const std::string& line) {
  const Processor& processor = *find_processor(name);
  return assemble_lines(processor, processor.default_wave_size(), {line}).front();
}

// The operation, then each member that is set: "dst=v4x2" is two registers from v4, and "#7" is a literal.
std::string describe(const Instruction& in) {
  std::string text(in.opcode->operation);
  for (unsigned role = 0; role < unsigned(Role::kImmediate); ++role) {
    const Operand& operand = operand_in(in, Role(role));
    if (!operand) continue;
    text += fmt::format(" {}=", role_name(Role(role)));
    if (operand.is_constant()) {
      text += fmt::format("{}{}", operand.kind == Operand::Kind::kLiteral ? "#" : "", operand.value);
    } else {
      text += fmt::format("{}{}", "-sva0?"[size_t(operand.kind)], operand.index);
      if (operand.dwords != 1) text += fmt::format("x{}", operand.dwords);
    }
    if (operand.select == Select::kWord1) text += ".h";
  }
  if (in.immediate != 0) text += fmt::format(" imm={}", in.immediate);
  if (in.memory.offset != 0) text += fmt::format(" offset={}", in.memory.offset);
  if (in.memory.coherent) text += " coherent";
  return text;
}

TEST(Decoder, PutsEachOperandWhereTheExecutorExpectsIt) {
  const struct {
    const char *why, *processor, *assembly, *members;
  } cases[] = {
      {"VCC is spelled out", "gfx90a", "v_addc_co_u32 v1, vcc, v2, v3, vcc",
       "v_addc_co_u32 dst=v1 mask_dst=s106x2 src0=v2 src1=v3 mask_src=s106x2"},
      {"a mask is one register in wave32", "gfx1030", "v_add_co_ci_u32 v1, s4, v2, v3, s5",
       "v_addc_co_u32 dst=v1 mask_dst=s4 src0=v2 src1=v3 mask_src=s5"},
      {"gfx8's add has a carry", "gfx803", "v_add_u32 v1, vcc, v2, v3",
       "v_add_co_u32 dst=v1 mask_dst=s106x2 src0=v2 src1=v3"},
      {"a comparison has no dst", "gfx90a", "v_cmpx_lt_f64 s[2:3], v[4:5], 1",
       "v_cmpx_lt_f64 mask_dst=s2x2 src0=v4x2 src1=1"},
      {"later cmpx writes only EXEC", "gfx1100", "v_cmpx_lt_u32 v4, v5", "v_cmpx_lt_u32 src0=v4 src1=v5"},
      {"VCC is not in its text", "gfx90a", "v_div_fmas_f32 v1, v2, v3, v4",
       "v_div_fmas_f32 dst=v1 src0=v2 src1=v3 src2=v4 mask_src=s106x2"},
      {"the accumulator is a source", "gfx90a", "v_fmac_f64 v[0:1], v[2:3], v[4:5]",
       "v_fmac_f64 dst=v0x2 src0=v2x2 src1=v4x2 src2=v0x2"},
      {"also under a later name", "gfx1100", "v_dot2acc_f32_f16 v1, v2, v3",
       "v_dot2c_f32_f16 dst=v1 src0=v2 src1=v3 src2=v1"},
      {"the literal is a factor", "gfx90a", "v_madmk_f32 v1, v2, 0x1000, v3",
       "v_madmk_f32 dst=v1 src0=v2 src1=#4096 src2=v3"},
      {"a scalar result", "gfx90a", "v_readlane_b32 s1, v2, m0", "v_readlane_b32 dst=s1 src0=v2 src1=s124"},
      {"M0 changed its code", "gfx1100", "s_mov_b32 m0, null", "s_mov_b32 dst=s124 src0=00"},
      {"so did the trap registers", "gfx803", "s_mov_b32 ttmp0, flat_scratch_hi", "s_mov_b32 dst=s108 src0=s129"},
      {"op_sel picks halves", "gfx90a", "v_fma_f16 v1, v2, v3, v4 op_sel:[0,1,0,1]",
       "v_fma_f16 dst=v1.h src0=v2 src1=v3.h src2=v4"},
      {"unless it means something else", "gfx1030", "v_permlane16_b32 v1, v2, s3, s4 op_sel:[1,1]",
       "v_permlane16_b32 dst=v1 src0=v2 src1=s3 src2=s4"},
      {"16-bit registers", "gfx1100", "v_fmac_f16 v1.h, v2.l, v3.h", "v_fmac_f16 dst=v1.h src0=v2 src1=v3.h src2=v1.h"},
      {"a 64-bit literal", "gfx1250", "s_mov_b64 s[2:3], 0x100000002", "s_mov_b64 dst=s2x2 src0=#4294967298"},
      {"SOPK reads and writes", "gfx90a", "s_addk_i32 s3, -2", "s_addk_i32 dst=s3 src0=s3 imm=-2"},
      {"SOPK only reads", "gfx90a", "s_cmpk_eq_u32 s3, 5", "s_cmpk_eq_u32 src0=s3 imm=5"},
      {"a literal beside simm16", "gfx90a", "s_setreg_imm32_b32 1, 9", "s_setreg_imm32_b32 src0=#9 imm=1"},
      {"a mode in a source field", "gfx90a", "s_set_gpr_idx_on s2, 8", "s_set_gpr_idx_on src0=s2 src1=#8"},
      {"SMEM's offset is a register", "gfx90a", "s_load_dwordx4 s[4:7], s[2:3], s9",
       "s_load_dwordx4 dst=s4x4 base=s2x2 soffset=s9"},
      {"or a signed number", "gfx1100", "s_load_b32 s4, s[2:3], -8", "s_load_dword dst=s4 base=s2x2 offset=-8"},
      {"both values of read2", "gfx90a", "ds_read2_b64 a[4:7], v1 offset0:3",
       "ds_read2_b64 dst=a4x4 address=v1 offset=3"},
      {"compare, then store", "gfx90a", "ds_cmpst_b32 v1, v2, v3", "ds_cmpst_b32 src0=v2 src1=v3 address=v1"},
      {"gfx11 turned them round", "gfx1100", "ds_cmpstore_b32 v1, v3, v2", "ds_cmpst_b32 src0=v2 src1=v3 address=v1"},
      {"an atomic that does not return", "gfx90a", "global_atomic_add v[2:3], v4, off offset:-4",
       "global_atomic_add src0=v4 address=v2x2 offset=-4"},
      {"one that does", "gfx1200",
       "global_atomic_cmpswap_b32 v1, v2, v[4:5], s[6:7] th:TH_ATOMIC_RETURN scope:SCOPE_DEV",
       "global_atomic_cmpswap dst=v1 src0=v4x2 address=v2 base=s6x2 coherent"},
      {"a buffer returns into its data", "gfx90a", "buffer_atomic_cmpswap v[4:5], v[2:3], s[8:11], 0 idxen offen glc",
       "buffer_atomic_cmpswap dst=v4 src0=v4x2 address=v2x2 base=s8x4 soffset=0 coherent"},
      {"an LDS atomic returns by name", "gfx1250", "ds_atomic_barrier_arrive_rtn_b64 v[2:3], v1, v[4:5]",
       "ds_atomic_barrier_arrive_rtn_b64 dst=v2x2 src0=v4x2 address=v1"},
      {"a load to LDS has no dst", "gfx90a", "buffer_load_dword off, s[8:11], s1 offset:4095 lds",
       "buffer_load_dword base=s8x4 soffset=s1 offset=4095"},
      {"scratch with no address", "gfx942", "scratch_store_dword off, v1, off offset:8",
       "scratch_store_dword src0=v1 offset=8"},
      {"flat offsets are unsigned", "gfx90a", "flat_load_dword v1, v[2:3] offset:4095",
       "flat_load_dword dst=v1 address=v2x2 offset=4095"},
      {"until gfx12", "gfx1200", "flat_load_u8 v1, v[2:3] offset:-1", "flat_load_ubyte dst=v1 address=v2x2 offset=-1"},
      {"a sparse product's index is a VGPR", "gfx942", "v_smfmac_f32_16x16x32_f16 a[0:3], v[4:5], a[8:11], v6",
       "v_smfmac_f32_16x16x32_f16 dst=a0x4 src0=v4x2 src1=a8x4 src2=v6"},
  };
  for (const auto& c : cases) {
    const Bytes bytes = assemble(c.processor, c.assembly);
    const Decoder decoder = decoder_for(c.processor);
    const std::optional<Instruction> instruction = decoder.decode(bytes);
    EXPECT_EQ(instruction ? describe(*instruction) : "refused", c.members) << c.why;
    for (size_t size = 0; size < bytes.size(); ++size)
      EXPECT_FALSE(decoder.decode(std::span(bytes).first(size))) << c.why << ", cut to " << size;
  }
}

TEST(Decoder, GivesBothHalvesOfAPair) {
  const Decoder decoder = decoder_for("gfx1100");
  const Instruction first =
      *decoder.decode(assemble("gfx1100", "v_dual_cndmask_b32 v2, v4, v5 :: v_dual_fmac_f32 v7, 0x1234, v6"));
  EXPECT_EQ(first.size, 12);
  EXPECT_EQ(describe(first), "v_cndmask_b32 dst=v2 src0=v4 src1=v5 mask_src=s106");
  EXPECT_EQ(describe(decoder.second_half(first)), "v_fmac_f32 dst=v7 src0=#4660 src1=v6 src2=v7");
}

TEST(Decoder, RefusesWhatWouldTakeTheExecutorOutOfBounds) {
  const struct {
    const char *why, *assembly;
    unsigned low, width;
    u32 value;
  } cases[] = {
      {"a pair from v255", "v_rcp_f64 v[0:1], v[2:3]", 17, 8, 255},
      {"sixteen from s96", "s_load_dwordx16 s[0:15], s[0:1], 0", 6, 7, 96},
      {"a pair from an odd SGPR", "s_mov_b64 s[0:1], s[2:3]", 0, 8, 3},
      {"a pair from M0", "s_mov_b64 s[0:1], s[2:3]", 16, 7, 124},
      {"a reserved code", "v_mov_b32 v0, v1", 0, 9, 209},
      {"null before gfx10", "v_mov_b32 v0, v1", 0, 9, 125},
      {"a literal in VOP3 before gfx10", "v_fma_f32 v0, v1, v2, v3", 32, 9, 255},
      {"a constant as a result", "v_cmp_eq_u32 s[0:1], v1, v2", 0, 8, 128},
      {"SCC as a result", "v_readfirstlane_b32 s0, v1", 17, 8, 253},
      {"an SGPR where a VGPR must be", "v_readlane_b32 s0, v1, 0", 32, 9, 1},
      {"SDWA has no eighth select", "v_mov_b32_sdwa v0, v1 src0_sel:WORD_1", 48, 3, 7},
      {"a DPP control of gfx10", "v_mov_b32 v0, v1 row_shl:1", 40, 9, 0x160},
      {"negating an integer", "v_add3_u32 v0, v1, v2, v3", 61, 1, 1},
  };
  const Decoder decoder = decoder_for("gfx90a");
  for (const auto& c : cases) {
    Bytes bytes = assemble("gfx90a", c.assembly);
    bytes.resize(16);
    EXPECT_TRUE(decoder.decode(bytes)) << c.why;
    Bits bits = 0;
    std::memcpy(&bits, bytes.data(), sizeof bits);
    bits = BitRange{u8(c.low), u8(c.width)}.with(bits, c.value);
    EXPECT_FALSE(decoder.decode({reinterpret_cast<const u8*>(&bits), sizeof bits})) << c.why;
  }
}

// The words are clang 15's, and the text is what its own disassembler makes of them.
TEST(Decoder, IgnoresTheModifiersThatClang15SetsOnAPermlane) {
  const struct {
    u32 words[2];
    const char* assembly;
  } cases[] = {{{0xd7781202, 0x42010100}, "v_permlanex16_b32 v2, v0, 0, 0 op_sel:[0,1]"},
               {{0xd7774900, 0x22010100}, "v_permlane16_b32 v0, v0, 0, 0 op_sel:[1,0]"}};
  const Decoder decoder = decoder_for("gfx1030");
  for (const auto& c : cases) {
    const auto stray = decoder.decode({reinterpret_cast<const u8*>(c.words), sizeof c.words});
    const auto clean = decoder.decode(assemble("gfx1030", c.assembly));
    if (!stray || !clean) FAIL() << c.assembly;
    EXPECT_EQ(describe(*stray), describe(*clean));
    EXPECT_EQ(stray->rare.op_sel, clean->rare.op_sel);
    EXPECT_FALSE(stray->src[0].neg || stray->src[0].abs || stray->src[1].neg || stray->src[1].abs);
  }
}

TEST(Decoder, KeepsOperandsInTheirFilesOnAnyBytes) {
  for (const InstructionSet& set : instruction_sets()) {
    std::mt19937 random(find_processor(set.name)->machine);
    const Decoder decoder = decoder_for(set.name);
    const unsigned vgprs = set.gfx == Gfx::k1250 ? 1024 : 256;
    for (int i = 0; i < 20000; ++i) {
      std::array<u32, 5> words;
      for (u32& word : words) word = random();
      const std::span code(reinterpret_cast<const u8*>(words.data()), 4 + i % 17);
      const std::optional<Instruction> instruction = decoder.decode(code);
      if (!instruction) continue;
      bool sound = instruction->size >= 4 && instruction->size <= code.size();
      for (unsigned role = 0; role < unsigned(Role::kImmediate); ++role) {
        const Operand& operand = operand_in(*instruction, Role(role));
        if (operand.is_vector()) sound &= operand.index + operand.dwords <= vgprs;
        if (operand.kind == Operand::Kind::kScalar) sound &= operand.index + operand.dwords <= kScalarRegisterCount;
      }
      ASSERT_TRUE(sound) << set.name << ' ' << decoder.to_text(*instruction);
    }
  }
}

TEST(Decoder, NamesAProcessorThatIsTooOld) {
  EXPECT_THAT([] { decoder_for("gfx700"); }, ThrowsMessage<Error>(HasSubstr("gfx700")));
}

TEST(Decoder, ReadsTheFirstMi300ProcessorsAsGfx942) {
  for (const char* processor : {"gfx940", "gfx941"})
    EXPECT_EQ(describe(*decoder_for(processor).decode(assemble("gfx942", "v_mov_b64 v[0:1], v[2:3]"))),
              "v_mov_b64 dst=v0x2 src0=v2x2");
}

}  // namespace
}  // namespace wavetank::test
