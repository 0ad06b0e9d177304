// Multiply-adds in f32 whose sources and result may each have 16 bits. op_sel_hi says that a source has, and op_sel
// picks its half.
#include <fmt/core.h>

#include "exec/lower/register_indexing.h"
#include "exec/lower/rules.h"
#include "exec/lower/vector.h"

namespace wavetank {
namespace {

struct Mix {
  std::string_view stem, whole_suffix, half_suffix;
  Type half;
  std::string_view widen, multiply_add;
};

constexpr Mix kMixes[] = {
    {"v_mad_mix", "f32", "f16", Type::kF16, "widen_flushed_f16", "v_mad_f32"},
    {"v_fma_mix", "f32", "f16", Type::kF16, "v_cvt_f32_f16", "v_fma_f32"},
    {"v_fma_mix", "f32_bf16", "bf16", Type::kBf16, "v_cvt_f32_bf16", "v_fma_f32"},
};

Source widened_source(Emitter& out, const Mix& mix, unsigned index) {
  const Operand& operand = out.instruction().src[index];
  Source value = modified_source(out, index, operand.op_sel_hi ? mix.half : Type::kF32);
  if (!operand.op_sel_hi) return value;
  const bool neg = std::exchange(value.neg, false), abs = std::exchange(value.abs, false);
  if (operand.op_sel) value = out.compute("extract", {value}, part_control(Select::kWord1));
  value = out.compute(mix.widen, {value});
  value.neg = neg;
  value.abs = abs;
  return value;
}

Source result_of(Emitter& out, const Mix& mix, const std::array<Source, 3>& sources, bool is_half) {
  if (is_half && mix.half == Type::kBf16)
    return scaled_and_clamped(out, out.compute("fma_to_bf16", sources), Type::kBf16Pair);
  if (is_half && mix.multiply_add == "v_fma_f32")
    return scaled_and_clamped(out, out.compute("fma_to_f16", sources), Type::kF16);
  const Source result = scaled_and_clamped(out, out.compute(mix.multiply_add, sources), Type::kF32);
  return is_half ? out.compute("narrow_flushed_f16", {result}) : result;
}

void lower_mix(Emitter& out, const Mix& mix, Select part) {
  const std::array sources = {widened_source(out, mix, 0), widened_source(out, mix, 1), widened_source(out, mix, 2)};
  write_indexed_result(out, [&](u32 dst) {
    write_result(out, dst, result_of(out, mix, sources, part != Select::kDword), part, Unused::kPreserve);
  });
  end_dpp(out);
}

}  // namespace

void add_mixed_fma_rules(Rules& rules) {
  for (const Mix& mix : kMixes) {
    const auto rule = [&](Select part) { return [&mix, part](Emitter& out) { lower_mix(out, mix, part); }; };
    rules[fmt::format("{}_{}", mix.stem, mix.whole_suffix)] = rule(Select::kDword);
    rules[fmt::format("{}lo_{}", mix.stem, mix.half_suffix)] = rule(Select::kWord0);
    rules[fmt::format("{}hi_{}", mix.stem, mix.half_suffix)] = rule(Select::kWord1);
  }
}

}  // namespace wavetank
