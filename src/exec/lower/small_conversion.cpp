// Conversions to and from fp8, bf8, fp6, bf6 and fp4, and all stochastic ones.
//
// A name spells out what its instruction does: v_cvt_scalef32_sr_pk8_fp4_f16 divides by the exponent of an f32, rounds
// stochastically, and turns eight f16 into eight fp4. Its sources are the values, then any seed, then any scale.
#include "exec/small_conversion.h"

#include <fmt/core.h>

#include "base/substrings.h"
#include "exec/bounds.h"
#include "exec/lower/register_indexing.h"
#include "exec/lower/rules.h"
#include "exec/lower/vector.h"

namespace wavetank {
namespace {

using namespace lane;

struct NamedFormat {
  std::string_view name;
  SmallFormat format;
  Type type = Type::kU32;  // Of an inline constant.
};

constexpr NamedFormat kF32 = {"f32", kF32Format, Type::kF32}, kF16 = {"f16", kF16Format, Type::kF16},
                      kBf16 = {"bf16", kBf16Format, Type::kBf16}, kFp8 = {"fp8", kFp8Format},
                      kBf8 = {"bf8", kBf8Format}, kFp6 = {"fp6", kFp6Format}, kBf6 = {"bf6", kBf6Format},
                      kFp4 = {"fp4", kFp4Format};

enum class Scaling : u8 {
  kNone,
  kByExponent,   // Of an f32 in the same lane.
  kByOtherLane,  // By a byte that scale_sel picks.
};

struct Family {
  std::string_view stem;
  u32 count;
  std::vector<NamedFormat> to, from;

  bool is_stochastic() const { return contains(stem, "_sr"); }
  Scaling scaling() const {
    return stem.starts_with("v_cvt_scalef32") ? Scaling::kByExponent
           : stem.starts_with("v_cvt_scale")  ? Scaling::kByOtherLane
                                              : Scaling::kNone;
  }
};

std::vector<Family> families() {
  const std::vector wide = {kF32, kF16, kBf16}, eight = {kFp8, kBf8}, six = {kFp6, kBf6},
                    eight_or_four = {kFp8, kBf8, kFp4};
  return {
      {"v_cvt", 1, {kF32, kF16}, eight},
      {"v_cvt_pk", 2, {kF32, kF16}, eight},
      {"v_cvt_pk", 2, eight, {kF32, kF16}},
      {"v_cvt_sr", 1, eight, {kF32, kF16}},
      {"v_cvt_sr", 1, {kF16, kBf16}, {kF32}},
      {"v_cvt_sr_pk", 2, {kF16, kBf16}, {kF32}},

      {"v_cvt_scalef32", 1, {kF32, kF16}, eight},
      {"v_cvt_scalef32_pk", 2, wide, eight_or_four},
      {"v_cvt_scalef32_pk32", 32, wide, six},
      {"v_cvt_scale_pk8", 8, wide, eight_or_four},
      {"v_cvt_scale_pk16", 16, wide, six},

      {"v_cvt_scalef32_pk", 2, eight_or_four, wide},
      {"v_cvt_scalef32_pk8", 8, eight_or_four, wide},
      {"v_cvt_scalef32_pk16", 16, six, wide},
      {"v_cvt_scalef32_pk32", 32, six, {kF16, kBf16}},
      {"v_cvt_scalef32_2xpk16", 32, six, {kF32}},
      {"v_cvt_scalef32_sr", 1, eight, wide},
      {"v_cvt_scalef32_sr_pk", 2, {kFp4}, wide},
      {"v_cvt_scalef32_sr_pk8", 8, eight_or_four, wide},
      {"v_cvt_scalef32_sr_pk16", 16, six, wide},
      {"v_cvt_scalef32_sr_pk32", 32, six, wide},
  };
}

struct Shape {
  NamedFormat to, from;
  u32 count;
  Scaling scaling;
  bool is_stochastic;
};

// gfx942 has 8-bit formats of its own, and on gfx1250 the clamp modifier turns fp8 into E5M3.
SmallFormat format_meant(const Emitter& out, SmallFormat named) {
  if (named == kFp8Format && out.instruction().clamp) return kE5m3Format;
  if (out.traits().gfx() != Gfx::k942) return named;
  return named == kFp8Format ? kFp8FnuzFormat : named == kBf8Format ? kBf8FnuzFormat : named;
}

void refuse_output_modifiers(const Emitter& out, const Shape& shape) {
  const bool picks_e5m3 =
      out.traits().gfx() == Gfx::k1250 && (shape.to.format == kFp8Format || shape.from.format == kFp8Format);
  if (out.instruction().omod != 0 || (out.instruction().clamp && !picks_e5m3)) refuse("it with an output modifier");
}

// Where less than a dword starts in its register. The decoder has already dealt with SDWA and with register halves.
u32 first_source_bit(const Emitter& out, const Shape& shape) {
  const RareModifiers& rare = out.instruction().rare;
  const u32 bits = shape.count * shape.from.format.width();
  if (out.traits().gfx() >= Gfx::k12) return bits == 8 ? 8 * rare.byte_sel : 0;
  return bits == 8 ? 8 * (rare.op_sel & 3) : bits == 16 ? 16 * (rare.op_sel & 1) : 0;
}

u32 first_result_bit(const Emitter& out, const Shape& shape) {
  const Instruction& instruction = out.instruction();
  const u32 bits = shape.count * shape.to.format.width();
  if (bits == 8) return 8 * (out.traits().gfx() >= Gfx::k12 ? instruction.rare.byte_sel : instruction.rare.op_sel >> 2);
  return bits == 16 && (instruction.dst.select == Select::kWord1 || (instruction.rare.op_sel & 8) != 0) ? 16 : 0;
}

u32 row_holding(Emitter& out, const Source& value) {
  return value.row ? *value.row : *out.compute("v_mov_b32", {value.dword(0)}).row;
}

// The low bit of scale_sel picks the lanes that hold the scales, and the rest picks a byte for each half of the wave.
SmallConversion::Scales scales_from_other_lanes(const Emitter& out, const Shape& shape, u32 row) {
  using Bytes = std::array<u32, 2>;
  static constexpr Bytes kForEightBits[] = {{0, 0}, {2, 2}, {1, 1}, {3, 3}, {0, 1}, {2, 3}};
  static constexpr Bytes kForFewerBits[] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}};
  const auto choices = shape.from.format.width() == 8 ? std::span<const Bytes>(kForEightBits) : kForFewerBits;
  const u32 select = out.instruction().rare.scale_sel;
  if (select / 2 >= choices.size()) refuse("it with a reserved scale_sel");
  return {row, {8 * choices[select / 2][0], 8 * choices[select / 2][1]}, select % 2 * 16};
}

void lower_conversion(Emitter& out, const Shape& shape) {
  refuse_output_modifiers(out, shape);
  const auto& operands = out.instruction().src;
  const u32 operand_count = operands[2] ? 3 : operands[1] ? 2 : 1;
  SmallConversion conversion{.from = {format_meant(out, shape.from.format), first_source_bit(out, shape)},
                             .to = {format_meant(out, shape.to.format), first_result_bit(out, shape)},
                             .count = shape.count,
                             .input_count = operand_count - shape.is_stochastic - (shape.scaling != Scaling::kNone)};
  u32 next = 0;
  for (; next < conversion.input_count; ++next) {
    const Source value = modified_source(out, next, shape.from.type);
    conversion.inputs.at(next) = {row_holding(out, value), value.neg, value.abs};
  }
  if (shape.is_stochastic) conversion.seed_row = row_holding(out, indexed_source(out, next++, Type::kU32));
  if (shape.scaling != Scaling::kNone) {
    constexpr u32 kExponentBit = FloatFormat<f32>::kFractionBits;
    const u32 row = row_holding(out, indexed_source(out, next, Type::kF32));
    conversion.scales = shape.scaling == Scaling::kByExponent
                            ? SmallConversion::Scales{row, {kExponentBit, kExponentBit}}
                            : scales_from_other_lanes(out, shape, row);
  }
  write_indexed_result(out, [&](u32 dst) {
    Step& step = out.emit(out.handlers().convert_small);
    step.dst = dst;
    step.set_pointer(out.keep(conversion));
  });
  end_dpp(out);
}

}  // namespace

void add_small_conversion_rules(Rules& rules) {
  for (const Family& family : families()) {
    for (const NamedFormat& to : family.to) {
      for (const NamedFormat& from : family.from) {
        const Shape shape{to, from, family.count, family.scaling(), family.is_stochastic()};
        // The use of the seed is known only where one value becomes a byte.
        const bool is_exact = !shape.is_stochastic || (family.count == 1 && to.format.width() == 8);
        rules[fmt::format("{}_{}_{}", family.stem, to.name, from.name)] =
            approximately([shape](Emitter& out) { lower_conversion(out, shape); }, is_exact ? "" : kStochasticBound);
      }
    }
  }
}

}  // namespace wavetank
