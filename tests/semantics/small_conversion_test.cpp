// Every conversion of a small format that a target has, against APFloat. What one should do is read off its name.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "exec/lane_model.h"
#include "exec/translation.h"
#include "isa/decoder.h"
#include "oracle.h"

namespace wavetank::test {
namespace {

// These need more registers than a snippet has.
constexpr u32 kSecondSource = 16, kSeed = 32, kScale = 33, kResult = 36, kRegisters = 68;
using Registers = std::array<u32, kRegisters>;
using WaveRegisters = std::array<Registers, kLanes>;

// The arguments are MODE, a pad, EXEC, and then the registers of each instruction in turn.
constexpr const char* kMacros = R"(
.macro begin_all
  s_load_dwordx4 s[4:7], s[0:1], 0
  s_setreg_b32 hwreg(1), s4
  v_mul_u32_u24 v68, 272, v0
.endm
.macro move_registers first, end, stores
  at = \first
  .rept (\end - \first) / 4
    .if \stores
      global_store_dwordx4 v68, v[at:at+3], s[0:1] offset:16+4*at
    .else
      global_load_dwordx4 v[at:at+3], v68, s[0:1] offset:16+4*at
    .endif
    at = at + 4
  .endr
.endm
.macro begin_one
  move_registers 0, 68, 0
  s_mov_b64 exec, s[6:7]
.endm
.macro end_one
  s_mov_b64 exec, -1
  move_registers 36, 68, 1
  s_add_u32 s0, s0, 272 * 64
  s_addc_u32 s1, s1, 0
.endm
)";

// The modifiers of one instruction, and what they should do.
struct Variant {
  std::string name, modifiers;
  u32 from_bit = 0, to_bit = 0;
  std::array<u32, 2> scale_bytes{};  // By half of the wave.
  u32 scale_lane = 0;
};

class Conversion {
 public:
  Conversion(Variant variant, Gfx gfx) : variant_(std::move(variant)) {
    std::string name = variant_.name.substr(0, variant_.name.find("_sdwa"));
    for (std::string* format : {&from_, &to_}) {
      *format = name.substr(name.rfind('_') + 1);
      name.resize(name.rfind('_'));
      if (gfx == Gfx::k942 && format->ends_with("8")) *format += "fnuz";
    }
    const size_t pack = name.find("pk");
    count_ = pack == std::string::npos ? 1
             : name.ends_with("pk")    ? 2
                                       : std::stoul(name.substr(pack + 2)) * (has("2x") ? 2 : 1);
    two_sources_ = has("2x") || (count_ == 2 && from_ == "f32" && !has("sr_pk_fp4"));
  }

  std::string assembly() const {
    const auto range = [](u32 first, u32 bits) {
      return bits <= 32 ? fmt::format("v{}", first) : fmt::format("v[{}:{}]", first, first + bits / 32 - 1);
    };
    const u32 source_bits = count_ * width_of(from_) / (two_sources_ ? 2 : 1);
    std::vector operands = {range(kResult, count_ * width_of(to_)), range(0, source_bits)};
    if (two_sources_) operands.push_back(range(kSecondSource, source_bits));
    if (has("_sr_")) operands.push_back(range(kSeed, 32));
    if (has("scale")) operands.push_back(range(kScale, 32));
    return fmt::format("{} {} {}", variant_.name, fmt::join(operands, ", "), variant_.modifiers);
  }

  void fill(Registers& registers) const {
    for (u32& bits : registers) bits = random_bits();
    const auto scale = [] { return u8(random_bits() % 8 == 0 ? awkward_value({2}) : 124 + random_bits() % 7); };
    registers[kScale] = has("scalef32") ? (registers[kScale] & 0x807f'ffff) | scale() << 23
                                        : scale() | scale() << 8 | scale() << 16 | scale() << 24;
    if (width_of(from_) < 16) return;
    // Mostly in or near the range of the result, and often a tie.
    for (u32 i = 0; i < count_; ++i) {
      const f64 near = std::ldexp(f64(i8(random_bits())) / 128, -int(random_bits() % 12)) * 2 * largest_value(to_);
      const u32 awkward =
          from_ == "f16" ? awkward_value({2, true}) : u32(awkward_value({4, true})) >> (32 - width_of(from_));
      put(registers, source_bit(i), width_of(from_), random_bits() % 3 == 0 ? awkward : code_of_value(from_, near));
    }
  }

  // Takes the bits of a NaN from `actual`.
  Registers expected(const WaveRegisters& wave, u32 lane, bool saturate, const Registers& actual) const {
    Registers registers = wave[lane];
    u32 seed = registers[kSeed];
    for (u32 i = 0; i < count_; ++i) {
      f64 value = value_of_code(from_, get(wave[lane], source_bit(i), width_of(from_)));
      value = width_of(to_) < width_of(from_) ? value / scale(wave, lane) : value * scale(wave, lane);
      if (has("_sr_")) value = rounded_stochastically(value, seed);
      seed = seed << 1 ^ (seed >> 31) * 197;
      const u32 at = 32 * kResult + variant_.to_bit + i * width_of(to_);
      put(registers, at, width_of(to_), code_for(value, saturate, get(actual, at, width_of(to_))));
    }
    return registers;
  }

 private:
  static u32 get(const Registers& registers, u32 at, u32 width) {
    u32 code = 0;
    for (u32 i = 0; i < width; ++i) code |= u32{has_lane(registers[(at + i) / 32], (at + i) % 32)} << i;
    return code;
  }
  static void put(Registers& registers, u32 at, u32 width, u32 code) {
    const u32 changes = get(registers, at, width) ^ code;
    for (u32 i = 0; i < width; ++i) registers[(at + i) / 32] ^= (changes >> i & 1) << (at + i) % 32;
  }

  bool has(std::string_view part) const { return variant_.name.find(part) != std::string::npos; }

  u32 source_bit(u32 index) const {
    return two_sources_ ? index % 2 * 32 * kSecondSource + index / 2 * 32 : variant_.from_bit + index * width_of(from_);
  }

  f64 scale(const WaveRegisters& wave, u32 lane) const {
    if (!has("scale")) return 1;
    if (has("scalef32")) return value_of_code("e8m0", wave[lane][kScale] >> 23);
    return value_of_code("e8m0", wave[variant_.scale_lane + lane % 16][kScale] >> 8 * variant_.scale_bytes[lane / 16]);
  }

  // As many of the seed's top bits count as an f32 has more than the result.
  f64 rounded_stochastically(f64 value, u32 seed) const {
    if (!std::isfinite(value)) return value;
    const f64 spacing = spacing_at(to_, value), grain = 0x1p-23 / spacing_at(to_, 1);
    const f64 chance = std::floor(seed * 0x1p-32 / grain) * grain;
    return std::copysign(std::floor(std::fabs(value) / spacing + chance) * spacing, value);
  }

  u32 code_for(f64 value, bool saturate, u32 actual) const {
    const f64 largest = largest_value(to_), got = value_of_code(to_, actual);
    const bool has_nan = width_of(to_) >= 8;
    if (std::isnan(value)) return (has_nan ? std::isnan(got) : std::fabs(got) == largest) ? actual : ~actual;
    const bool clamps = !has_nan || (saturate && to_ != "f32" && (std::isfinite(value) || to_.ends_with("fnuz")));
    return code_of_value(to_, clamps ? std::clamp(value, -largest, largest) : value);
  }

  Variant variant_;
  std::string from_, to_;
  u32 count_;
  bool two_sources_;
};

std::vector<Variant> plain_variants(const std::string& target) {
  std::set<std::string> names;
  for (const Opcode* opcode : Decoder(processor_of(target), lanes_of(target)).opcodes())
    for (const char* mark : {"_fp8", "_bf8", "_fp6", "_bf6", "_fp4", "_sr_"})
      if (opcode->operation.starts_with("v_cvt_") && opcode->operation.find(mark) != std::string_view::npos)
        names.emplace(opcode->operation);
  std::vector<Variant> variants;
  variants.reserve(names.size());
  for (const std::string& name : names)
    variants.push_back({.name = name, .scale_bytes = {0, name.ends_with('8') ? 0u : 1u}});
  return variants;
}

std::string problems_in(const Conversion& conversion, const WaveRegisters& before, const WaveRegisters& after, u64 exec,
                        bool saturate) {
  for (u32 lane = 0; lane < kLanes; ++lane) {
    const Registers expected =
        has_lane(exec, lane) ? conversion.expected(before, lane, saturate, after[lane]) : before[lane];
    if (after[lane] != expected)
      return fmt::format("lane {} gives {:#x}, not {:#x}, from {:#x}", lane,
                         fmt::join(std::span(after[lane]).subspan(kResult), " "),
                         fmt::join(std::span(expected).subspan(kResult), " "), fmt::join(before[lane], " "));
  }
  return "";
}

void check_conversions(const std::string& target, std::vector<Variant> variants, size_t opcode_count) {
  const std::vector<Variant> plain = plain_variants(target);
  ASSERT_EQ(plain.size(), opcode_count);
  variants.insert(variants.end(), plain.begin(), plain.end());
  std::vector<Conversion> conversions;
  std::string code = "begin_all\n";
  for (const Variant& variant : variants) {
    const std::string text = conversions.emplace_back(variant, processor_of(target).gfx).assembly();
    code += fmt::format("begin_one\n{}\nend_one\n", translated(text, target).value_or("untranslatable " + text));
  }

  Gpu gpu(1, target);
  const u64 kernel = gpu.load(
      {{code, processor_of(target).has_unified_vgprs() ? "next_free_vgpr=72 accum_offset=72" : "next_free_vgpr=72"}},
      kMacros)[0];
  const std::span<u32> arguments = gpu.allocate<u32>(4 + conversions.size() * kLanes * kRegisters);
  const std::span waves(reinterpret_cast<WaveRegisters*>(&arguments[4]), conversions.size());
  for (const bool saturate : {false, true}) {
    // No rounding or denormal mode makes a difference.
    const u64 exec = (saturate ? random_bits() | random_bits() : ~u64{0}) & ~u64{0} >> (64 - gpu.lanes);
    std::ranges::copy(std::array{saturate ? 0x80'000fu : 0xf0u, 0u, u32(exec), u32(exec >> 32)}, arguments.begin());
    std::vector<WaveRegisters> before(waves.size());
    std::vector<WaveRegisters> checked;
    for (size_t i = 0; i < before.size(); ++i)
      for (u32 lane = 0; lane < gpu.lanes; ++lane) conversions[i].fill(before[i][lane]);
    for (const std::string& level : host_levels()) {
      std::ranges::copy(before, waves.begin());
      gpu.finish(gpu.prepare(kernel, address_of(arguments), level));
      for (size_t i = 0; i < waves.size(); ++i)
        if (checked.empty() || checked[i] != waves[i])
          EXPECT_EQ(problems_in(conversions[i], before[i], waves[i], exec, saturate), "")
              << conversions[i].assembly() << " on " << level << (saturate ? ", saturating" : "");
      checked.assign(waves.begin(), waves.end());
    }
  }
}

// The modifiers are those that LLVM gives for each byte or half that its intrinsics ask for.
const std::vector<Variant> kGfx942Variants = {
    {"v_cvt_f32_fp8_sdwa", "src0_sel:BYTE_1", 8},     {"v_cvt_f32_bf8_sdwa", "src0_sel:BYTE_3", 24},
    {"v_cvt_pk_f32_fp8_sdwa", "src0_sel:WORD_1", 16}, {"v_cvt_pk_f32_bf8_sdwa", "src0_sel:WORD_1", 16},
    {"v_cvt_pk_fp8_f32", "op_sel:[0,0,1]", 0, 16},    {"v_cvt_sr_fp8_f32", "op_sel:[0,0,1,0]", 0, 8},
    {"v_cvt_sr_bf8_f32", "op_sel:[0,0,0,1]", 0, 16},
};
const std::vector<Variant> kGfx12Variants = {
    {"v_cvt_f32_fp8", "byte_sel:1", 8},       {"v_cvt_f32_bf8", "byte_sel:2", 16},
    {"v_cvt_pk_f32_fp8", "op_sel:[1,0]", 16}, {"v_cvt_pk_bf8_f32", "op_sel:[0,0,1]", 0, 16},
    {"v_cvt_sr_fp8_f32", "byte_sel:1", 0, 8}, {"v_cvt_sr_bf8_f32", "byte_sel:2", 0, 16},
};

TEST(SmallConversions, OnGfx942) { check_conversions("gfx942", kGfx942Variants, 8); }

TEST(SmallConversions, OnGfx950) {
  std::vector<Variant> variants = {
      {"v_cvt_scalef32_f32_fp8", "op_sel:[1,0,0]", 8},
      {"v_cvt_scalef32_f16_bf8", "op_sel:[0,1,1]", 16, 16},
      {"v_cvt_scalef32_pk_f32_fp8", "op_sel:[1,0,0]", 16},
      {"v_cvt_scalef32_pk_bf16_fp4", "op_sel:[0,1,0]", 16},
      {"v_cvt_scalef32_pk_fp8_f32", "op_sel:[0,0,0,1]", 0, 16},
      {"v_cvt_scalef32_pk_bf8_f16", "op_sel:[0,0,1]", 0, 16},
      {"v_cvt_scalef32_pk_fp4_f32", "op_sel:[0,0,1,0]", 0, 8},
      {"v_cvt_scalef32_pk_fp4_f16", "op_sel:[0,0,0,1]", 0, 16},
      {"v_cvt_scalef32_sr_fp8_bf16", "op_sel:[0,0,1,1]", 0, 24},
      {"v_cvt_scalef32_sr_pk_fp4_f32", "op_sel:[0,0,1,0]", 0, 8},
      {"v_cvt_sr_f16_f32", "op_sel:[0,0,1]", 0, 16},
  };
  variants.insert(variants.end(), kGfx942Variants.begin(), kGfx942Variants.end());
  check_conversions("gfx950", variants, 59);
}

TEST(SmallConversions, OnGfx12) {
  check_conversions("gfx1200", kGfx12Variants, 8);
  check_conversions("gfx1200 wave64", kGfx12Variants, 8);
}

// The scales are picked as Composable Kernel's tests and Triton expect.
TEST(SmallConversions, OnGfx1250) {
  std::vector<Variant> variants = {
      {"v_cvt_f16_fp8", "byte_sel:3", 24},
      {"v_cvt_pk_f16_bf8", "op_sel:[1,0]", 16},
      {"v_cvt_pk_fp8_f16", "op_sel:[0,1]", 0, 16},
      {"v_cvt_sr_bf8_f16", "op_sel:[1,0,0] byte_sel:1", 16, 8},
      {"v_cvt_scale_pk8_f32_fp8", "scale_sel:1", 0, 0, {0, 0}, 16},
      {"v_cvt_scale_pk8_f16_fp8", "scale_sel:2", 0, 0, {2, 2}},
      {"v_cvt_scale_pk8_bf16_fp8", "scale_sel:5", 0, 0, {1, 1}, 16},
      {"v_cvt_scale_pk8_f32_bf8", "scale_sel:6", 0, 0, {3, 3}},
      {"v_cvt_scale_pk8_f16_bf8", "scale_sel:8", 0, 0, {0, 1}},
      {"v_cvt_scale_pk8_bf16_bf8", "scale_sel:11", 0, 0, {2, 3}, 16},
      {"v_cvt_scale_pk8_f32_fp4", "scale_sel:3", 0, 0, {2, 3}, 16},
      {"v_cvt_scale_pk16_f16_fp6", "scale_sel:4", 0, 0, {0, 2}},
      {"v_cvt_scale_pk16_f32_bf6", "scale_sel:7", 0, 0, {1, 3}, 16},
  };
  variants.insert(variants.end(), kGfx12Variants.begin(), kGfx12Variants.end());
  check_conversions("gfx1250", variants, 63);
}

TEST(SmallConversions, SpecialCases) {
  run_cases(
      {
          {"clamp means E5M3", "v_cvt_f32_fp8 v0, v2 clamp ; v_cvt_pk_fp8_f32 v1.l, v3, v4 clamp",
           "v2=0xfe v3=1.125f v4=0x37000000", "v0=114688.0f v1=0x0179|0xdead"},
          {"NaNs have one code each",
           "v_cvt_pk_fp8_f32 v0.l, v2, v3 ; v_cvt_pk_bf8_f32 v0.h, v2, v3 ; v_cvt_f32_fp8 v1, 0x7f", "v2=0x7f800001,-1",
           "v0=0xfefeffff v1=0xffc00000"},
          {"signs, scalars and constants", "v_cvt_pk_bf8_f32 v0.l, -|s0|, 2.0", "s0=1.5f", "v0=0x40be|0xdead"},
          {"the result may overlap the source", "v_cvt_scale_pk8_f16_fp4 v[0:3], v0, 0x7f7f", "v0=0xf7654321",
           "v0=0.5h|1.0h,1.5h|2.0h,3.0h|4.0h,6.0h|-6.0h"},
          {"a byte is kept although nothing else reads it",
           "v_mov_b32 v0, 0x11223344 ; v_cvt_sr_fp8_f32 v0, 1.0, 0 byte_sel:2", "", "v0=0x11383344"},
          {"DPP", "v_cvt_f32_fp8_dpp v0, v1 row_shr:1 row_mask:1", "v1=0x38 v1@0=0x40 exec=0x10007", "v0@1=2.0f,1.0f"},
          {"the scale of an inactive lane",
           "v_mov_b32 v5, 0x80 ; s_mov_b32 exec_lo, 1 ; v_cvt_scale_pk8_f16_fp8 v[0:3], v[6:7], v5 scale_sel:1",
           "v6=0x38,0", "v5=0x80 v0@0=2.0h v1@0=0 v2@0=0 v3@0=0 exec=1"},
      },
      "gfx1250");
}

}  // namespace
}  // namespace wavetank::test
