#include "exec/lower/emitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/bits.h"
#include "exec/lane_access.h"
#include "exec/lower/register_use.h"

namespace wavetank {
namespace {

WAVETANK_HANDLER void raise_refusal(Wave& /*wave*/, const Step* step) {
  const Refusal& refusal = *step->pointer<Refusal>();
  throw WaveFault{refusal.kind, refusal.message, step->pc};
}

template <typename T>
WAVETANK_HANDLER void copy_scalar(Wave& wave, const Step* step) {
  wave.set_scalar(step->dst, wave.scalar_source<T>(step, 0));
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void test_mask_is_empty(Wave& wave, const Step* step) {
  wave.set_scalar<u64>(step->dst, (wave.scalar_source<u64>(step, 0) & wave.all_lanes) == 0);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void find_shared_scratch(Wave& wave, const Step* step) {
  wave.set_scalar(step->dst, SharedScratch::base_of(wave));
  WAVETANK_NEXT(wave, step);
}

u64 float_constant_bits(unsigned index, Type type) {
  constexpr auto kBits = [] {
    std::array<std::array<u64, 3>, kInlineFloats.size()> bits{};
    for (size_t i = 0; i < bits.size(); ++i)
      bits[i] = {bits_of(f16(kInlineFloats[i])), bits_of(f32(kInlineFloats[i])), bits_of(kInlineFloats[i])};
    return bits;
  }();
  return kBits.at(index)[is_wide(type) ? 2 : type == Type::kF16 || type == Type::kF16Pair ? 0 : 1];
}

// A 16-bit constant is mostly in the low half. For bf16, gfx1250 gives the whole f32, whose high half is the bf16.
u64 float_constant_on(Gfx gfx, const Instruction& instruction, unsigned index, Type type) {
  const bool is_bf16 = type == Type::kBf16 || type == Type::kBf16Pair;
  const u64 bits = float_constant_bits(index, type) >> (is_bf16 && gfx != Gfx::k1250 ? 16 : 0);
  const bool in_both_halves = (type == Type::kBf16Pair && gfx != Gfx::k1250) ||
                              (type == Type::kF16Pair && instruction.format == Format::kVopd) ||
                              instruction.opcode->operation == "v_pk_fmac_f16";
  return gfx >= Gfx::k11 && in_both_halves ? bits << 16 | bits : bits;
}

// Before gfx1250 a literal has 32 bits, however wide its operand.
u64 literal_bits(const Operand& literal, Type type) {
  const u64 encoded = literal.value;
  if (literal.index == kLiteral64) return encoded;
  return type == Type::kF64 ? encoded << 32 : type == Type::kI64 ? u64(i64(i32(encoded))) : encoded;
}

}  // namespace

void refuse(std::string_view what) {
  throw Refusal{Fault::Kind::kUnsupported, fmt::format("{}wavetank does not run {}", kUnsupportedPrefix, what)};
}

Source Source::dword(u32 index) const {
  if (row) return in_row(*row + index * kRowBytes);
  return slot == kZeroSlot ? of(u32(constant >> 32 * index)) : in_slot(slot + index);
}

void Emitter::begin(const Site& site) {
  site_ = &site;
  address_may_be_ramp = false;
  last_vector_step_.reset();
  first_step_ = code_.steps.size();
  next_row_ = kFirstTemporaryRow;
  next_slot_ = kFirstTemporarySlot;
}

void Emitter::emit_refusal(Refusal refusal) {
  code_.steps.resize(first_step_);
  while (!branches_.empty() && branches_.back().step >= first_step_) branches_.pop_back();
  emit(raise_refusal).set_pointer(&code_.refusals.emplace_back(std::move(refusal)));
  explain({Meaning::kEnd});
}

void Emitter::explain(const Meaning& meaning) {
  if (meanings == nullptr) return;
  meanings->resize(step_count());
  meanings->back() = meaning;
}

Step& Emitter::emit(Handler run, std::initializer_list<Source> scalars) {
  Step step{.run = run, .scalar = {kZeroSlot, kZeroSlot}, .pc = pc_of(site_->location)};
  for (size_t i = 0; const Source& scalar : scalars) {
    if (scalar.row) refuse("it with a vector register where a scalar belongs");
    step.scalar.at(i) = scalar.slot;
    step.constant.at(i++) = scalar.constant;
  }
  return code_.steps.emplace_back(step);
}

Step& Emitter::emit_branch(Handler run, u64 to, std::initializer_list<Source> scalars) {
  branches_.push_back({code_.steps.size(), to});
  return emit(run, scalars);
}

Source Emitter::apply_sign_modifiers(Source value, Type type) {
  const bool neg = std::exchange(value.neg, false), abs = std::exchange(value.abs, false);
  const u32 sign = is_half(type) ? 0x8000 : is_pair(type) ? 0x8000'8000 : 0x8000'0000;
  Source signed_dword = value.dword(is_wide(type) ? 1 : 0);
  if (abs) signed_dword = compute("clear_sign", {signed_dword}, sign);
  if (neg) signed_dword = compute("flip_sign", {signed_dword}, sign);
  if (!is_wide(type)) return signed_dword;

  const u32 pair = temporary_rows(2);
  redirect_result(pair + kRowBytes);
  copy_to_row(pair, value.dword(0));
  return Source::in_row(pair);
}

void Emitter::emit_vector(const VectorOperation& operation, VectorCall call) {
  const Signature& signature = operation.signature;
  const std::span sources(call.sources.data(), signature.source_count);
  if (operation.has(VectorOperation::kReversed)) std::swap(sources[0], sources[1]);

  u8 modifiers = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i].neg && !sources[i].abs) continue;
    if (operation.run_modified == nullptr) {
      sources[i] = apply_sign_modifiers(sources[i], signature.sources[i]);
    } else {
      modifiers |= ((sources[i].neg ? kNegateSource : 0) | (sources[i].abs ? kAbsoluteSource : 0)) << 2 * i;
    }
  }

  // The step spreads one scalar by itself. Any others take a step each.
  std::array<u32, 3> rows{};
  std::optional<Source> own_scalar;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Source& from = sources[i];
    if (from.row) {
      rows[i] = *from.row;
    } else if (from.slot == kZeroSlot && from.constant == 0 && !is_wide(signature.sources[i])) {
      rows[i] = kZeroRow;
    } else if (!own_scalar || (own_scalar->slot == from.slot && own_scalar->constant == from.constant)) {
      own_scalar = from;
    } else {
      rows[i] = emit(handlers().spread_scalar, {from}).dst = i * kUniformBytes;
      explain({Meaning::kNothing});
    }
  }

  Step& step = emit(modifiers != 0 ? operation.run_modified : operation.run,
                    {own_scalar.value_or(Source{}), Source::of(lanes_free_in(call.dst))});
  last_vector_step_ = step_count() - 1;
  step.dst = call.dst;
  step.src = rows;
  step.modifiers = modifiers;
  step.mask_src = call.mask_src;
  step.mask_dst = call.mask_dst;
  step.control = i32(operation.has(VectorOperation::kInverted) ? ~0u : call.control);
  explain({Meaning::kVector, operation.name, signature, call.sources});
}

// The inactive lanes that a vector step need not keep.
u64 Emitter::lanes_free_in(u32 dst) const {
  return dst < kFirstRegisterRow || site_->may_overwrite_inactive ? low_bits(traits_.lanes) : 0;
}

void Emitter::redirect_result(u32 dst) {
  last_step().dst = dst;
  if (last_vector_step_ == step_count() - 1) last_step().constant[1] = lanes_free_in(dst);
}

Source Emitter::compute(std::string_view name, std::array<Source, 3> sources, u32 control) {
  const VectorOperation& operation = *handlers().operations.at(name);
  const u32 dst = temporary_rows(is_wide(operation.signature.result) ? 2 : 1);
  emit_vector(operation, {dst, sources, control});
  return Source::in_row(dst);
}

void Emitter::copy_to_row(u32 dst, Source value) {
  emit_vector(*handlers().operations.at("v_mov_b32"), {dst, {value}});
}

void Emitter::copy_to_slot(u32 dst, Source value, Type type) {
  emit(is_wide(type) ? copy_scalar<u64> : copy_scalar<u32>, {value}).dst = dst;
  explain({.kind = Meaning::kCopy, .signature = {.result = type}, .sources = {value}});
}

u32 Emitter::temporary_rows(u32 count) {
  if (next_row_ + count * kRowBytes > kFirstRegisterRow) refuse("it with so many modifiers at once");
  return std::exchange(next_row_, next_row_ + count * kRowBytes);
}

u8 Emitter::temporary_slot() {
  if (next_slot_ + 2 > kDiscardSlot) refuse("it with so many computed sources at once");
  return std::exchange(next_slot_, next_slot_ + 2);
}

u32 Emitter::row_of(const Operand& operand) const {
  if (!operand.is_vector()) refuse("it with a scalar where a vector register belongs");
  const bool accumulator = operand.kind == Operand::Kind::kAgpr;
  if (is_past_last_register(traits_, operand))
    throw Refusal{Fault::Kind::kBadRegister,
                  fmt::format("use of {}{}, beyond the {} vector registers that the kernel's descriptor asks for",
                              accumulator ? 'a' : 'v', operand.index + operand.dwords - 1, traits_.granted_vgprs)};
  return kFirstRegisterRow + first_register(traits_, operand).value() * kRowBytes;
}

u8 Emitter::slot_of(const Operand& operand) const {
  if (!operand || operand.kind == Operand::Kind::kNull) return kDiscardSlot;
  if (operand.kind != Operand::Kind::kScalar) refuse("it with that operand where a scalar register belongs");
  return operand.index;
}

Source Emitter::special(Special which, Type type) {
  const auto aperture = [&](u32 high, u32 low) { return Source::of(is_wide(type) ? u64{high} << 32 | low : low); };
  switch (which) {
    case Special::kScc:
      return Source::in_slot(kSccSlot);
    case Special::kVccz:
    case Special::kExecz: {
      const u8 slot = temporary_slot();
      emit(test_mask_is_empty, {Source::in_slot(which == Special::kVccz ? kVcc : kExec)}).dst = slot;
      return Source::in_slot(slot);
    }
    case Special::kSharedBase:
      return aperture(kSharedAperture, 0);
    case Special::kSharedLimit:
      return aperture(kSharedAperture, ~0u);
    case Special::kPrivateBase:
      return aperture(kPrivateAperture, 0);
    case Special::kPrivateLimit:
      return aperture(kPrivateAperture, ~0u);
    case Special::kFlatScratchBaseLo:
    case Special::kFlatScratchBaseHi: {
      const u8 slot = temporary_slot();
      emit(find_shared_scratch).dst = slot;
      return Source::in_slot(slot + (which == Special::kFlatScratchBaseHi));
    }
    default:
      refuse("it with a source that only graphics has");
  }
}

Source Emitter::source(const Operand& operand, Type type) {
  switch (operand.kind) {
    case Operand::Kind::kVgpr:
    case Operand::Kind::kAgpr:
      return Source::in_row(row_of(operand));
    case Operand::Kind::kScalar:
      return Source::in_slot(operand.index);
    case Operand::Kind::kSpecial:
      return special(Special(operand.index), type);
    case Operand::Kind::kInteger:
      return Source::of(operand.value);
    case Operand::Kind::kFloat:
      return Source::of(float_constant_on(traits_.gfx(), instruction(), operand.index, type));
    case Operand::Kind::kLiteral:
      return Source::of(literal_bits(operand, type));
    default:
      return {};
  }
}

}  // namespace wavetank
