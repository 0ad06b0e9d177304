#include "exec/lower/address.h"

#include <algorithm>
#include <atomic>

#include "exec/lower/cross_lane.h"

namespace wavetank {
namespace {

// The host may pass a store with a later load. Compiled code keeps them in order by a wait that lowering drops, and
// marks the load as coherent.
WAVETANK_HANDLER void poll(Wave& wave, const Step* step) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  wave.count_poll();
  WAVETANK_NEXT(wave, step);
}

void refuse_gds(const MemoryFields& memory) {
  if (memory.gds) refuse("GDS, which this processor has only for global synchronisation");
}

Address buffer_address(Emitter& out, const MemoryFields& memory) {
  if (memory.tfe) refuse("it with the tfe modifier");
  Address address{.space = Space::kBuffer,
                  .scalars = {Source::in_slot(out.slot_of(memory.base)), out.source(memory.scalar_offset, Type::kU32)},
                  .offset = memory.offset,
                  .indexed = memory.idxen};
  if (memory.idxen) address.rows[1] = out.row_of(memory.address);
  if (memory.offen) address.rows[0] = out.row_of(memory.address) + (memory.idxen ? kRowBytes : 0);
  return address;
}

Address scalar_address(Emitter& out, const MemoryFields& memory) {
  const std::string_view name = out.instruction().opcode->operation;
  // s_scratch counts its register offset in units of one byte for each lane.
  const Source unit = Source::of(name.starts_with("s_scratch_") ? kMaxLanes : 1);
  const Source scaled = out.compute("v_mul_lo_u32", {out.source(memory.scalar_offset, Type::kU32), unit});
  const Source offset = out.compute("v_and_b32", {scaled, Source::of(~3u)});
  return {.space = name.starts_with("s_buffer_") ? Space::kBuffer : Space::kGlobalBased,
          .rows = {*offset.row, kZeroRow},
          .scalars = {Source::in_slot(out.slot_of(memory.base))},
          .offset = memory.offset & ~3};
}

}  // namespace

Address address_of(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const MemoryFields& memory = instruction.memory;
  refuse_gds(memory);
  if (instruction.format == Format::kSmem) return scalar_address(out, memory);
  if (instruction.format == Format::kMubuf || instruction.format == Format::kMtbuf) return buffer_address(out, memory);

  Address address{.offset = memory.offset};
  if (memory.address) address.rows[0] = out.row_of(memory.address);
  if (instruction.format == Format::kDs) {
    address.space = Space::kLds;
  } else if (instruction.format == Format::kScratch) {
    address.space = Space::kScratch;
    address.scalars[1] = out.source(memory.base, Type::kU32);
  } else if (memory.base) {
    address.space = Space::kGlobalBased;
    address.scalars[0] = out.source(memory.base, Type::kU64);
  } else {
    address.space = instruction.format == Format::kFlat ? Space::kFlat : Space::kGlobal;
    address.rows[1] = address.rows[0] + kRowBytes;
  }
  return address;
}

Address consecutive_lds_address(Emitter& out, i32 offset) {
  refuse_gds(out.instruction().memory);
  const Source address = out.compute("lane_address", {Source::in_slot(kM0)}, 16 | 4 << 8);
  return {.space = Space::kLds, .rows = {*address.row, kZeroRow}, .offset = offset};
}

std::array<Address, 2> paired_addresses(Emitter& out, u32 unit) {
  const MemoryFields& memory = out.instruction().memory;
  const Address start = address_of(out).plus(-memory.offset);
  return {start.plus(i32(memory.offset * unit)), start.plus(i32(memory.offset1 * unit))};
}

Step& emit_access(Emitter& out, Handler run, const Address& address, u32 data_row, u32 bytes) {
  Step& step = out.emit(run, {address.scalars[0], address.scalars[1]});
  step.dst = data_row;
  step.src = {address.rows[0], address.rows[1]};
  step.control = address.offset;
  step.modifiers = address.indexed ? kBufferIndexed : 0;
  step.space = address.space;
  step.bytes = bytes;
  return step;
}

void emit_transfer(Emitter& out, Access access, const Address& address, u32 data_row, u32 bytes) {
  const HostHandlers& all = out.handlers();
  const bool ramp = out.address_may_be_ramp;
  const HostHandlers::Transfers& handlers =
      access == Access::kRead ? (ramp ? all.ramp_loads : all.loads) : (ramp ? all.ramp_stores : all.stores);
  const size_t size = std::ranges::find(kTransferSizes, bytes) - kTransferSizes.begin();
  emit_access(out, handlers[size_t(address.space)].at(size), address, data_row, bytes);
}

void emit_poll(Emitter& out) { out.emit(poll); }

void in_first_lane(Emitter& out, const std::function<void()>& emit_steps) {
  out.copy_to_slot(kSavedExecSlot, Source::in_slot(kExec), Type::kU64);
  out.copy_to_slot(kExec, Source::of(1), Type::kU64);
  emit_steps();
  out.copy_to_slot(kExec, Source::in_slot(kSavedExecSlot), Type::kU64);
}

u32 scalars_to_rows(Emitter& out, const Operand& operand) {
  const u32 rows = out.temporary_rows(operand.dwords);
  for (u32 i = 0; i < operand.dwords; ++i)
    out.copy_to_row(rows + i * kRowBytes, Source::in_slot(out.slot_of(operand) + i));
  return rows;
}

void rows_to_scalars(Emitter& out, u32 rows, const Operand& operand) {
  for (u32 i = 0; i < operand.dwords; ++i)
    emit_read_lane(out, out.slot_of(operand) + i, Source::in_row(rows + i * kRowBytes));
}

}  // namespace wavetank
