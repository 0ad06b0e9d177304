#include "exec/lower/register_indexing.h"

namespace wavetank {
namespace {

// The row that the operand stands for now. None if that is past the wave's registers.
std::optional<u32> indexed_row(const Wave& wave, const Step* step) {
  const RegisterIndex index{u32(step->constant[0]), u32(step->constant[1])};
  const u64 row = step->src[0] + u64{index.in(wave.scalars[kM0])} * kRowBytes;
  return row + step->bytes * kMaxLanes <= u32(step->control) ? std::optional<u32>(row) : std::nullopt;
}

// Out of range, hardware reads v0 and drops writes.
WAVETANK_HANDLER void read_indexed(Wave& wave, const Step* step) {
  std::memcpy(wave.row(step->dst), wave.row(indexed_row(wave, step).value_or(kFirstRegisterRow)),
              step->bytes * kMaxLanes);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void write_indexed(Wave& wave, const Step* step) {
  if (const std::optional<u32> row = indexed_row(wave, step))
    for (u32 at = 0; at < step->bytes * kMaxLanes; at += kRowBytes)
      for (const u32 lane : LanesOf(wave.exec())) wave.row(*row + at)[lane] = wave.row(step->dst + at)[lane];
  WAVETANK_NEXT(wave, step);
}

void emit_indexed(Emitter& out, Handler run, const Operand& operand, const RegisterIndex& index, u32 temporary) {
  const u32 row = out.row_of(operand);
  Step& step = out.emit(run, {Source::of(index.field), Source::of(index.enable)});
  step.dst = temporary;
  step.src[0] = row;
  step.bytes = operand.dwords * 4;
  step.control = i32(kFirstRegisterRow + out.traits().vector_registers * kRowBytes);
}

void write_indexed_operand(Emitter& out, const Operand& operand, unsigned number,
                           const std::function<void(u32 dst)>& write) {
  const std::optional<RegisterIndex> added = register_index_of(out, operand, number);
  if (!added) return write(out.row_of(operand));
  // It starts as a copy, because a result may fill only part of its register.
  const u32 copy = out.temporary_rows(operand.dwords);
  emit_indexed(out, read_indexed, operand, *added, copy);
  write(copy);
  emit_indexed(out, write_indexed, operand, *added, copy);
}

}  // namespace

std::optional<RegisterIndex> register_index_of(const Emitter& out, const Operand& operand, unsigned number) {
  if (!operand.is_vector()) return std::nullopt;
  if ((out.site().location & kIndexing) != 0) return RegisterIndex{0xff, 1u << (12 + number)};
  const std::string_view name = out.instruction().opcode->operation;
  const bool is_result = number == kResultOperand;
  if (name == "v_movrelsd_2_b32" || name == "v_swaprel_b32") return RegisterIndex{is_result ? 0x3ffu << 16 : 0x3ff};
  if (name == "v_movrelsd_b32" || name == (is_result ? "v_movreld_b32" : "v_movrels_b32")) return RegisterIndex{~0u};
  return std::nullopt;
}

Source indexed_source(Emitter& out, unsigned index, Type type) {
  const Operand& operand = out.instruction().src[index];
  const std::optional<RegisterIndex> added = register_index_of(out, operand, index);
  if (!added) return out.source(operand, type);
  const u32 copy = out.temporary_rows(operand.dwords);
  emit_indexed(out, read_indexed, operand, *added, copy);
  return Source::in_row(copy);
}

void write_indexed_result(Emitter& out, const std::function<void(u32 dst)>& write) {
  write_indexed_operand(out, out.instruction().dst, kResultOperand, write);
}

void write_indexed_source(Emitter& out, const std::function<void(u32 dst)>& write) {
  write_indexed_operand(out, out.instruction().src[0], 0, write);
}

}  // namespace wavetank
