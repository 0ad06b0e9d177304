// LLVM works out these operations itself when their operands are constants, so a program gives the same answers
// whether or not it was optimised only if the executor agrees with it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <sstream>

#include "base/bits.h"
#include "lane_model.h"
#include "support/process.h"

namespace wavetank::test {
namespace {

struct Type {
  const char* name;
  ValueType value;
  u64 mask = ~u64{0};  // Of random operands.
};
constexpr Type kF16{"half", {2, true}}, kF32{"float", {4, true}}, kF64{"double", {8, true}}, kI16{"i16", {2}},
    kI32{"i32", {4}}, kFlag{"i1", {}}, kSelectors{"i32", {4}, 0x0f0f0f0f}, kHalves{"<2 x half>", {4}};

struct Intrinsic {
  const char *code, *name;
  Type result;
  std::vector<Type> sources;
  bool takes_nans = true;
};

constexpr u32 kWaves = 6;

std::vector<WaveState> operands_for(const Intrinsic& intrinsic) {
  std::vector<WaveState> waves(kWaves);
  for (WaveState& wave : waves) {
    for (u32* const registers : wave.v) {
      for (size_t i = 0; i < intrinsic.sources.size(); ++i) {
        const Type& type = intrinsic.sources[i];
        u64 bits = 0;
        do bits = awkward_value(type.value) & type.mask;
        while (!intrinsic.takes_nans && type.value.is_float && is_nan_bits(type.value, bits));
        std::memcpy(registers + 2 + 2 * i, &bits, sizeof bits);
      }
    }
  }
  return waves;
}

u64 register_value(const u32* registers, ValueType type) {
  return (registers[0] | u64{registers[1]} << 32) & low_bits(type.bytes * 8);
}

// One function for each lane, which returns the result's bits.
std::string ir_for(const Intrinsic& intrinsic, const u32* registers, size_t number) {
  std::vector<std::string> arguments;
  for (size_t i = 0; i < intrinsic.sources.size(); ++i) {
    const Type& type = intrinsic.sources[i];
    arguments.push_back(
        fmt::format("{0} bitcast (i{1} {2} to {0})", type.name, type.value.bytes * 8,
                    sign_extend(register_value(registers + 2 + 2 * i, type.value), type.value.bytes * 8)));
  }
  return fmt::format(
      "define i{0} @f{1}() {{\n%r = call {2} @llvm.amdgcn.{3}({4})\n%b = bitcast {2} %r to i{0}\nret i{0} %b\n}}\n",
      std::max(intrinsic.result.value.bytes * 8, 1u), number, intrinsic.result.name, intrinsic.name,
      fmt::join(arguments, ", "));
}

std::vector<u64> folded_results(const std::string& ir) {
  const TempFolder folder;
  std::istringstream words(run_tool({"opt-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-passes=instcombine",
                                     "-S", folder.write("folds.ll", ir)}));
  std::vector<u64> results;
  for (std::string word; words >> word;) {
    if (word != "ret") continue;
    words >> word >> word;
    if (word.starts_with('%')) throw std::runtime_error(fmt::format("LLVM does not fold f{}", results.size()));
    results.push_back(word == "true" ? 1 : word == "false" ? 0 : std::stoull(word));
  }
  return results;
}

std::string compare(const Intrinsic& intrinsic, const WaveState& after, const u64* folded) {
  const ValueType type = intrinsic.result.value;
  for (u32 lane = 0; lane < kLanes && has_lane(after.exec, lane); ++lane) {
    const u64 actual = type.bytes == 0 ? has_lane(after.vcc, lane) : register_value(after.v[lane], type);
    const u64 expected = folded[lane] & low_bits(std::max(type.bytes * 8, 1u));
    if (actual != expected && !(type.is_float && is_nan_bits(type, actual) && is_nan_bits(type, expected)))
      return fmt::format("from {:#x} it gives {:#x}, but LLVM {:#x}",
                         fmt::join(after.v[lane] + 2, after.v[lane] + 8, " "), actual, expected);
  }
  return {};
}

TEST(LlvmFolding, AgreesWithTheExecutor) {
  const Intrinsic intrinsics[] = {
      {"v_cubeid_f32 v0, v2, v4, v6", "cubeid", kF32, {kF32, kF32, kF32}},
      {"v_cubesc_f32 v0, v2, v4, v6", "cubesc", kF32, {kF32, kF32, kF32}},
      {"v_cubetc_f32 v0, v2, v4, v6", "cubetc", kF32, {kF32, kF32, kF32}},
      {"v_cubema_f32 v0, v2, v4, v6", "cubema", kF32, {kF32, kF32, kF32}},
      {"v_perm_b32 v0, v2, v4, v6", "perm", kI32, {kI32, kI32, kSelectors}},
      {"v_perm_b32 v0, v2, v4, v6", "perm", kI32, {kI32, kI32, kI32}},
      {"v_med3_f32 v0, v2, v4, v6", "fmed3", kF32, {kF32, kF32, kF32}, false},
      {"v_med3_f16 v0, v2, v4, v6", "fmed3", kF16, {kF16, kF16, kF16}, false},
      {"v_fract_f16 v0, v2", "fract", kF16, {kF16}},
      {"v_fract_f32 v0, v2", "fract", kF32, {kF32}},
      {"v_fract_f64 v[0:1], v[2:3]", "fract", kF64, {kF64}},
      {"v_frexp_mant_f16 v0, v2", "frexp.mant", kF16, {kF16}},
      {"v_frexp_mant_f32 v0, v2", "frexp.mant", kF32, {kF32}},
      {"v_frexp_mant_f64 v[0:1], v[2:3]", "frexp.mant", kF64, {kF64}},
      {"v_frexp_exp_i16_f16 v0, v2", "frexp.exp", kI16, {kF16}},
      {"v_frexp_exp_i32_f32 v0, v2", "frexp.exp", kI32, {kF32}},
      {"v_frexp_exp_i32_f64 v0, v[2:3]", "frexp.exp", kI32, {kF64}},
      {"v_cmp_class_f16 vcc, v2, v4", "class", kFlag, {kF16, kI32}},
      {"v_cmp_class_f32 vcc, v2, v4", "class", kFlag, {kF32, kI32}},
      {"v_cmp_class_f64 vcc, v[2:3], v4", "class", kFlag, {kF64, kI32}},
      {"v_cvt_pkrtz_f16_f32 v0, v2, v4", "cvt.pkrtz", kHalves, {kF32, kF32}, false},
      {"v_cvt_off_f32_i4 v0, v2", "cvt.off.f32.i4", kF32, {kI32}},
      {"v_mul_legacy_f32 v0, v2, v4", "fmul.legacy", kF32, {kF32, kF32}},
      {"v_bfe_u32 v0, v2, v4, v6", "ubfe", kI32, {kI32, kI32, kI32}},
      {"v_bfe_i32 v0, v2, v4, v6", "sbfe", kI32, {kI32, kI32, kI32}},
      {"v_trig_preop_f64 v[0:1], v[2:3], v4", "trig.preop", kF64, {kF64, kI32}},
  };
  std::string ir;
  std::vector<u64> folded;
  std::vector<Snippet> snippets;
  size_t count = 0;
  for (const Intrinsic& intrinsic : intrinsics) {
    Snippet& snippet = snippets.emplace_back(intrinsic.code, operands_for(intrinsic));
    for (WaveState& wave : snippet.waves) {
      wave.s[0] = count;  // Where its results start.
      for (const u32* registers : wave.v) ir += ir_for(intrinsic, registers, count++);
    }
    snippet.check = [&](const WaveState& before, const WaveState& after) {
      return compare(intrinsic, after, &folded.at(before.s[0]));
    };
  }
  folded = folded_results(ir);
  ASSERT_EQ(folded.size(), count);
  run_translated(snippets);
}

}  // namespace
}  // namespace wavetank::test
