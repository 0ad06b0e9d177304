#include "exec/lower/register_indexing.h"

namespace wavetank {
namespace {

constexpr unsigned kResultOperand = 3;

// The row that the operand stands for now. None if that is past the wave's registers.
std::optional<u32> indexed_row(const Wave& wave, const Step* step) {
  const u32 m0 = wave.scalars[kM0], operand = step->modifiers;
  const u32 row = step->src[0] + (m0 >> (12 + operand) & 1 ? m0 & 0xff : 0) * kRowBytes;
  return row + step->bytes * kMaxLanes <= u32(step->control) ? std::optional(row) : std::nullopt;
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

bool is_indexed(const Emitter& out, const Operand& operand) {
  return (out.site().location & kIndexing) != 0 && operand.is_vector();
}

void emit_indexed(Emitter& out, Handler run, const Operand& operand, unsigned number, u32 temporary) {
  const u32 row = out.row_of(operand);
  Step& step = out.emit(run);
  step.dst = temporary;
  step.src[0] = row;
  step.modifiers = number;
  step.bytes = operand.dwords * 4;
  step.control = i32(kFirstRegisterRow + out.traits().vector_registers * kRowBytes);
}

}  // namespace

Source indexed_source(Emitter& out, unsigned index, Type type) {
  const Operand& operand = out.instruction().src[index];
  if (!is_indexed(out, operand)) return out.source(operand, type);
  const u32 copy = out.temporary_rows(operand.dwords);
  emit_indexed(out, read_indexed, operand, index, copy);
  return Source::in_row(copy);
}

void write_indexed_result(Emitter& out, const std::function<void(u32 dst)>& write) {
  const Operand& operand = out.instruction().dst;
  if (!is_indexed(out, operand)) return write(out.row_of(operand));
  // It starts as a copy, because a result may fill only part of its register.
  const u32 copy = out.temporary_rows(operand.dwords);
  emit_indexed(out, read_indexed, operand, kResultOperand, copy);
  write(copy);
  emit_indexed(out, write_indexed, operand, kResultOperand, copy);
}

}  // namespace wavetank
