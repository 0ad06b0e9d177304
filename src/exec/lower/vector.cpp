// Vector arithmetic. An operation is the same in every encoding; the modifiers become steps around it.
#include "exec/lower/vector.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/substrings.h"
#include "exec/lower/register_indexing.h"
#include "exec/lower/rules.h"
#include "isa/opcode_table.h"
#include "semantics/lane_routing.h"
#include "semantics/modifiers.h"

namespace wavetank {
namespace {

using enum VectorOperation::Trait;

std::string for_type(std::string_view name, Type type) {
  return fmt::format("{}_f{}", name, type == Type::kF16 ? 16 : type == Type::kF32 ? 32 : 64);
}

// How far ahead the sources are, if that is the same for all lanes that have one. Otherwise zero.
i32 common_distance(const LaneRoute& route) {
  std::optional<i32> common;
  for (const u32 lane : LanesOf(route.has_source)) {
    const i32 distance = i32(route.source[lane] - lane);
    if (common.value_or(distance) != distance) return 0;
    common = distance;
  }
  return common.value_or(0);
}

// Turns lanes off until the end of the instruction.
Source begin_dpp(Emitter& out, const Source& value, Type type) {
  if (!value.row) refuse("it with a scalar for the source that DPP moves");
  const LaneRoute* route = out.keep(dpp_route(out));
  const u32 rows = is_wide(type) ? 2 : 1, routed = out.temporary_rows(rows);
  for (u32 i = 0; i < rows; ++i) {
    if (i > 0) out.copy_to_slot(kExec, Source::in_slot(kSavedExecSlot), Type::kU64);
    Step& step = out.emit(out.handlers().begin_dpp);
    step.dst = routed + i * kRowBytes;
    step.src[1] = *value.dword(i).row;
    step.control = common_distance(*route);
    step.set_pointer(route);
    out.explain({Meaning::kBeginDpp});
  }
  return Source::in_row(routed);
}

bool has_dpp(const Instruction& instruction) {
  return instruction.extension == Extension::kDpp16 || instruction.extension == Extension::kDpp8;
}

// Where gfx8, gfx11 or gfx12 gives an operation another meaning, that has a row with the generation after its name.
VectorOperation form_for_generation(const Emitter& out, const VectorOperation& operation) {
  const Gfx gfx = out.traits().gfx();
  if (gfx > Gfx::k8 && gfx < Gfx::k11) return operation;
  const int generation = gfx == Gfx::k8 ? 8 : gfx < Gfx::k12 ? 11 : 12;
  const auto found = out.handlers().operations.find(fmt::format("{} gfx{}", operation.name, generation));
  return found == out.handlers().operations.end() ? operation : *found->second;
}

// A truth table, or which sources of a dot product are signed.
u32 control_of(const Instruction& instruction) {
  return instruction.format == Format::kVop3p && contains(instruction.opcode->operation, "_iu")
             ? u32{instruction.src[0].neg} | u32{instruction.src[1].neg} << 1
             : instruction.rare.bitop3;
}

// The clamp modifier keeps a floating-point result within 0 to 1, and makes an integer one saturate.
VectorOperation saturating_form(const Emitter& out, const VectorOperation& operation) {
  const bool saturates_anyway = operation.signature.any(is_float) || operation.signature.result == Type::kNone ||
                                contains(operation.name, "_min") || contains(operation.name, "_max");
  if (!out.instruction().clamp || saturates_anyway) return operation;
  const auto found = out.handlers().operations.find(fmt::format("{} clamp", operation.name));
  if (found == out.handlers().operations.end()) refuse("it with the clamp modifier");
  return *found->second;
}

// A 16-bit result clears the other half of its register on gfx8, mostly on gfx9, and never from gfx10.
Select part_written(const Emitter& out, const VectorOperation& operation) {
  if (out.instruction().dst.select == Select::kWord1) {
    if (!is_half(operation.signature.result)) refuse("it with op_sel on a result that fills its register");
    return Select::kWord1;
  }
  const Gfx gfx = out.traits().gfx();
  const bool keeps = (gfx >= Gfx::k9 && operation.has(kKeepsHighHalf)) ||
                     out.instruction().dst.select == Select::kWord0 ||
                     (gfx >= Gfx::k10 && is_half(operation.signature.result) && !operation.has(kPacked));
  return keeps ? Select::kWord0 : Select::kDword;
}

// A lane function may take a dword of which it uses only the low half.
bool is_16_bits(const Instruction& instruction, unsigned index, Type type) {
  return is_half(type) || std::ranges::any_of(instruction.form->operands, [&](const OperandForm& operand) {
           return operand.half && operand.role == Role(unsigned(Role::kSrc0) + index);
         });
}

void lower_operation(Emitter& out, const VectorOperation& plain_form) {
  const Instruction& instruction = out.instruction();
  const VectorOperation operation = saturating_form(out, form_for_generation(out, plain_form));
  const Signature& signature = operation.signature;

  VectorCall call{.control = control_of(instruction), .mask_dst = out.slot_of(instruction.mask_dst)};
  const bool result_is_exec = operation.has(kWritesExec) || call.mask_dst == kExec;
  if (call.mask_dst == kExec && (has_dpp(instruction) || signature.result != Type::kNone))
    call.mask_dst = out.temporary_slot();
  if (signature.reads_flag) {
    const Source mask = out.source(instruction.mask_src, Type::kU64);
    call.mask_src = mask.slot;
    if (mask.constant != 0) out.copy_to_slot(call.mask_src = out.temporary_slot(), mask, Type::kU64);
  }
  for (unsigned i = 0; i < signature.source_count; ++i) {
    const Type type = signature.sources[matching_source(operation, i)];
    call.sources[i] = modified_source(out, i, type, operation.has(kPacked));
  }

  if (signature.result == Type::kNone) {
    out.emit_vector(operation, call);
  } else {
    write_indexed_result(out, [&](u32 dst) {
      call.dst = out.temporary_rows(is_wide(signature.result) ? 2 : 1);
      out.emit_vector(operation, call);
      const Source result = scaled_and_clamped(out, Source::in_row(call.dst), signature.result, operation.has(kPacked));
      if (instruction.extension == Extension::kSdwa)
        return write_result(out, dst, result, instruction.dst.select, instruction.unused);
      write_result(out, dst, result, part_written(out, operation), Unused::kPreserve);
    });
  }
  end_dpp(out);
  if (result_is_exec && call.mask_dst != kExec)
    out.copy_to_slot(kExec, Source::in_slot(call.mask_dst), out.traits().mask_type());
}

// One dword of a source that holds two. A constant is in the low one only, but gfx1250 reads just one dword of any
// scalar and uses it for both.
Source packed_f32_source(Emitter& out, const Source& pair, unsigned index, bool high) {
  const Operand& operand = out.instruction().src[index];
  const bool has_two = pair.row || out.traits().gfx() != Gfx::k1250;
  Source value = pair.dword(has_two && (high ? operand.op_sel_hi : operand.op_sel));
  value.neg = high ? operand.neg_hi : operand.neg;
  return value;
}

// Computes the two dwords of a result separately, without letting the first overwrite a source of the second.
void lower_two_dwords(Emitter& out, std::string_view name, const std::array<std::array<Source, 3>, 2>& sources) {
  write_indexed_result(out, [&](u32 dst) {
    const auto reads = [&](u32 dword, u32 row) { return std::ranges::count(sources[dword], row, &Source::row) > 0; };
    const auto compute = [&](u32 dword) {
      return scaled_and_clamped(out, out.compute(name, sources[dword]), Type::kF32, false);
    };
    const u32 first = reads(1, dst) ? 1 : 0, second = 1 - first;
    const Source held = compute(first);
    const bool must_hold = reads(second, dst + first * kRowBytes);
    if (!must_hold) out.redirect_result(dst + first * kRowBytes);
    compute(second);
    out.redirect_result(dst + second * kRowBytes);
    if (must_hold) out.copy_to_row(dst + first * kRowBytes, held);
  });
}

void lower_packed_f32(Emitter& out, std::string_view name) {
  std::array<std::array<Source, 3>, 2> sources;
  for (unsigned i = 0; i < 3 && out.instruction().src[i]; ++i) {
    const Source pair = indexed_source(out, i, Type::kF32);
    for (const bool high : {false, true}) sources[high][i] = packed_f32_source(out, pair, i, high);
  }
  lower_two_dwords(out, name, sources);
}

// The one source whose dwords these are.
std::optional<Source> joined(const Source& low, const Source& high) {
  if (low.neg || high.neg) return std::nullopt;
  if (low.row || high.row) return low.row && high.row == *low.row + kRowBytes ? std::optional(low) : std::nullopt;
  if (low.slot == kZeroSlot && high.slot == kZeroSlot) return Source::of(high.constant << 32 | low.constant);
  return low.slot + 1 == high.slot ? std::optional(low) : std::nullopt;
}

void lower_packed_move(Emitter& out) {
  const auto from = [&](unsigned i) {
    return std::array<Source, 3>{packed_f32_source(out, indexed_source(out, i, Type::kF32), i, false)};
  };
  const std::array<Source, 3> low = from(0), high = from(1);
  const std::optional<Source> whole = joined(low[0], high[0]);
  if (!whole) return lower_two_dwords(out, "v_mov_b32", {low, high});
  write_indexed_result(out, [&](u32 dst) {
    out.compute("v_mov_b64", {*whole});
    out.redirect_result(dst);
  });
}

void lower_swap(Emitter& out, Type type) {
  const Instruction& instruction = out.instruction();
  const auto part_of = [&](const Operand& operand) {
    return type == Type::kU16 && operand.select == Select::kDword ? Select::kWord0 : operand.select;
  };
  const auto copy_of = [&](u32 row, const Operand& operand) {
    return type == Type::kU16 ? out.compute("extract", {Source::in_row(row)}, part_control(part_of(operand)))
                              : out.compute("v_mov_b32", {Source::in_row(row)});
  };
  const auto write = [&](u32 row, const Operand& operand, const Source& value) {
    write_result(out, row, out.compute("v_mov_b32", {value}), part_of(operand), Unused::kPreserve);
  };
  write_indexed_result(out, [&](u32 first) {
    write_indexed_source(out, [&](u32 second) {
      const Source from_first = copy_of(first, instruction.dst), from_second = copy_of(second, instruction.src[0]);
      write(first, instruction.dst, from_second);
      write(second, instruction.src[0], from_first);
    });
  });
}

void lower_accumulate_byte(Emitter& out) {
  const Source value = modified_source(out, 0, Type::kF32, false), byte = modified_source(out, 1, Type::kU32, false);
  write_indexed_result(out, [&](u32 dst) {
    out.compute("v_cvt_pk_u8_f32", {value, byte, Source::in_row(dst)});
    out.redirect_result(dst);
  });
}

// Four masked sums, each one byte further along the first source.
void lower_wide_quad_sad(Emitter& out) {
  const Source bytes = indexed_source(out, 0, Type::kU64), reference = indexed_source(out, 1, Type::kU32),
               sums = indexed_source(out, 2, Type::kU32);
  std::array<Source, 4> results;
  for (u32 i = 0; i < 4; ++i) {
    const Source window = out.compute("v_alignbyte_b32", {bytes.dword(1), bytes.dword(0), Source::of(i)});
    results[i] =
        out.compute(out.instruction().clamp ? "v_msad_u8 clamp" : "v_msad_u8", {window, reference, sums.dword(i)});
  }
  write_indexed_result(out, [&](u32 dst) {
    for (u32 i = 0; i < 4; ++i) out.copy_to_row(dst + i * kRowBytes, results[i]);
  });
}

struct Predicate {
  std::string_view name, test;
  u8 traits = 0;
};

// clang-format off
constexpr Predicate kFloatPredicates[] = {
    {"f", "never"},                       {"tru", "never", kInverted},
    {"lt", "less"},                       {"nlt", "less", kInverted},
    {"eq", "equal"},                      {"neq", "equal", kInverted},
    {"le", "less_or_equal"},              {"nle", "less_or_equal", kInverted},
    {"gt", "less", kReversed},            {"ngt", "less", kReversed | kInverted},
    {"lg", "less_or_greater"},            {"nlg", "less_or_greater", kInverted},
    {"ge", "less_or_equal", kReversed},   {"nge", "less_or_equal", kReversed | kInverted},
    {"o", "ordered"},                     {"u", "ordered", kInverted},
    {"class", "class"},
};
constexpr Predicate kIntegerPredicates[] = {
    {"f", "never"},             {"t", "never", kInverted},
    {"lt", "less"},             {"ge", "less", kInverted},
    {"eq", "equal"},            {"ne", "equal", kInverted},
    {"gt", "less", kReversed},  {"le", "less", kReversed | kInverted},
};
// clang-format on

void add_comparison(Rules& rules, const HostHandlers& handlers, const Predicate& predicate, std::string_view type) {
  VectorOperation test =
      *handlers.operations.at(predicate.test == "never" ? "never" : fmt::format("{}_{}", predicate.test, type));
  test.traits = predicate.traits;
  rules[fmt::format("v_cmp_{}_{}", predicate.name, type)] = OperationRule{test};
  test.traits |= kWritesExec;
  rules[fmt::format("v_cmpx_{}_{}", predicate.name, type)] = OperationRule{test};
}

}  // namespace

// The manuals say that it is always the first. But hardware swaps the sources of these before DPP sees them.
unsigned dpp_source_index(const Emitter& out) {
  const std::string_view name = out.instruction().opcode->operation;
  return starts_with_any(name, {"v_subrev_u", "v_subrev_co_u", "v_subbrev_"}) ||
         (out.traits().gfx() < Gfx::k11 && starts_with_any(name, {"v_lshlrev_", "v_lshrrev_", "v_ashrrev_"}));
}

LaneRoute dpp_route(const Emitter& out) {
  const Dpp& dpp = out.instruction().dpp;
  const bool by_eights = out.instruction().extension == Extension::kDpp8;
  LaneRoute route{.zero_if_none = dpp.bound_ctrl || by_eights, .fetches_inactive = dpp.fetch_inactive};
  for (u32 lane = 0; lane < out.traits().lanes; ++lane) {
    const int source = by_eights ? lane::dpp8_source(dpp.control, int(lane)) : lane::dpp_source(dpp.control, int(lane));
    route.source[lane] = source == lane::kNoLane ? lane : source;
    route.has_source |= u64{source != lane::kNoLane} << lane;
    route.writable |= u64{dpp.row_mask >> lane / 16 & dpp.bank_mask >> lane / 4 % 4 & 1u} << lane;
  }
  return route;
}

u32 part_control(Select select) {
  const u8 index = u8(select);
  const lane::Part part =
      select <= Select::kByte3 ? lane::Part{u8(index * 8), 8} : lane::Part{u8((index - 4) * 16), 16};
  return part.control().value;
}

u32 omod_control(const Emitter& out) {
  const bool always_flushes = starts_with_any(out.instruction().opcode->operation,
                                              {"v_rcp_f32", "v_rsq_f32", "v_sqrt_f32", "v_exp_f32", "v_log_f32",
                                               "v_cos_f32", "v_fma_legacy_f32", "v_fmac_legacy_f32"});
  return out.instruction().omod | (always_flushes ? lane::kOmodOfFlushedResult : 0) |
         (out.traits().gfx() >= Gfx::k12 ? lane::kOmodInEveryMode : 0);
}

Source modified_source(Emitter& out, unsigned index, Type type, bool packed) {
  const Instruction& instruction = out.instruction();
  const Operand& operand = instruction.src[index];
  Source value = indexed_source(out, index, type);
  if (has_dpp(instruction) && index == dpp_source_index(out)) value = begin_dpp(out, value, type);

  if (instruction.format == Format::kVop3p && (packed || is_pair(type))) {
    const Control how = lane::arrangement(operand.op_sel, operand.op_sel_hi, operand.neg, operand.neg_hi);
    return how.value == lane::arrangement(false, true, false, false).value
               ? value
               : out.compute("arrange_halves", {value}, how.value);
  }

  if (operand.select == Select::kWord1 && instruction.extension != Extension::kSdwa &&
      !is_16_bits(instruction, index, type))
    refuse("it with op_sel on a source that fills its register");
  const bool whole = operand.select == Select::kDword || (operand.select == Select::kWord0 && is_half(type));
  if (!whole) value = out.compute(operand.sext ? "extract_signed" : "extract", {value}, part_control(operand.select));
  // VOP3P has no abs, and uses neg_hi for it. Its integer dot products use neg for something else.
  const bool has_sign = instruction.format != Format::kVop3p || is_float(type);
  value.neg = has_sign && operand.neg;
  value.abs = has_sign && (operand.abs || operand.neg_hi);
  return value;
}

Source scaled_and_clamped(Emitter& out, Source result, Type type, bool packed) {
  const Instruction& instruction = out.instruction();
  if (packed || is_pair(type)) {
    if (instruction.omod != 0) refuse("it with an output modifier");
    if (!instruction.clamp) return result;
    if (type == Type::kBf16 || type == Type::kBf16Pair) return out.compute("clamp_packed_bf16", {result});
    return type == Type::kF16 || type == Type::kF16Pair ? out.compute("clamp_packed_f16", {result}) : result;
  }
  if (is_float(type) && instruction.omod != 0)
    result = out.compute(for_type("omod", type), {result}, omod_control(out));
  if (is_float(type) && instruction.clamp) result = out.compute(for_type("clamp", type), {result});
  return result;
}

void write_result(Emitter& out, u32 dst, const Source& result, Select select, Unused unused) {
  if (select != Select::kDword) {
    if (unused == Unused::kPreserve) {
      out.compute("deposit", {result, Source::in_row(dst)}, part_control(select));
    } else {
      out.compute(unused == Unused::kSext ? "place_signed" : "place", {result}, part_control(select));
    }
  }
  out.redirect_result(dst);
}

void end_dpp(Emitter& out) {
  if (has_dpp(out.instruction())) out.copy_to_slot(kExec, Source::in_slot(kSavedExecSlot), Type::kU64);
}

void OperationRule::operator()(Emitter& out) const { lower_operation(out, operation); }

void add_vector_rules(Rules& rules, const HostHandlers& handlers) {
  for (const auto& [name, operation] : handlers.operations)
    rules.emplace(name, approximately(OperationRule{*operation}, operation->bound));

  for (const Predicate& predicate : kFloatPredicates)
    for (const std::string_view type : {"f16", "f32", "f64"}) add_comparison(rules, handlers, predicate, type);
  for (const Predicate& predicate : kIntegerPredicates)
    for (const std::string_view type : {"u16", "i16", "u32", "i32", "u64", "i64"})
      add_comparison(rules, handlers, predicate, type);

  rules["v_pk_add_f32"] = [](Emitter& out) { lower_packed_f32(out, "v_add_f32"); };
  rules["v_pk_mul_f32"] = [](Emitter& out) { lower_packed_f32(out, "v_mul_f32"); };
  rules["v_pk_fma_f32"] = [](Emitter& out) { lower_packed_f32(out, "v_fma_f32"); };
  rules["v_pk_mov_b32"] = lower_packed_move;
  rules["v_swap_b32"] = rules["v_swaprel_b32"] = [](Emitter& out) { lower_swap(out, Type::kU32); };
  rules["v_swap_b16"] = [](Emitter& out) { lower_swap(out, Type::kU16); };
  for (const char* relative : {"v_movreld_b32", "v_movrels_b32", "v_movrelsd_b32", "v_movrelsd_2_b32"})
    rules[relative] = rules["v_mov_b32"];
  rules["v_cvt_pkaccum_u8_f32"] = lower_accumulate_byte;
  rules["v_mqsad_u32_u8"] = lower_wide_quad_sad;
  rules["v_nop"] = rules["v_clrexcp"] = rules["v_pipeflush"] = emit_nothing;
}

}  // namespace wavetank
