// Scalar loads and stores.
#include <fmt/core.h>

#include "exec/extent_cache.h"
#include "exec/lane_access.h"
#include "exec/lower/address.h"
#include "exec/lower/rules.h"

namespace wavetank {
namespace {

template <u32 kBytes>
WAVETANK_HANDLER void load_scalars(Wave& wave, const Step* step) {
  const u64 address = (wave.scalar<u64>(step->scalar[0]) + wave.scalars[step->scalar[1]] + step->control) & ~u64{3};
  if (wave.extents->find(step, address, kBytes, Access::kRead) == nullptr) [[unlikely]]
    locate_global(wave, step, address, kBytes, Access::kRead);
  std::memcpy(&wave.scalars[step->dst], host_pointer(address), kBytes);
  WAVETANK_NEXT(wave, step);
}

template <u32 kBytes>
void lower_load(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const MemoryFields& memory = instruction.memory;
  if (memory.coherent) emit_poll(out);
  const Source offset = out.source(memory.scalar_offset, Type::kU32);
  Step& step = out.emit(load_scalars<kBytes>, {Source::in_slot(out.slot_of(memory.base)), offset});
  step.dst = out.slot_of(instruction.dst);
  step.control = memory.offset + i32(offset.constant);
}

void lower_through_lane(Emitter& out, Access access) {
  const Instruction& instruction = out.instruction();
  const Operand& data = access == Access::kRead ? instruction.dst : instruction.src[0];
  if (access == Access::kRead && instruction.memory.coherent) emit_poll(out);
  in_first_lane(out, [&] {
    const Address address = address_of(out);
    const u32 rows = access == Access::kRead ? out.temporary_rows(data.dwords) : scalars_to_rows(out, data);
    for (u32 dword = 0; dword < data.dwords; dword += 4)
      emit_transfer(out, access, address.plus(i32(dword * 4)), rows + dword * kRowBytes,
                    std::min<u32>(data.dwords, 4) * 4);
    if (access == Access::kRead) rows_to_scalars(out, rows, data);
  });
}

}  // namespace

void add_scalar_memory_rules(Rules& rules) {
  rules["s_load_dword"] = lower_load<4>;
  rules["s_load_dwordx2"] = lower_load<8>;
  rules["s_load_dwordx4"] = lower_load<16>;
  rules["s_load_dwordx8"] = lower_load<32>;
  rules["s_load_dwordx16"] = lower_load<64>;

  for (const std::string_view width : {"", "x2", "x4", "x8", "x16"}) {
    for (const std::string_view load : {"s_buffer_load", "s_scratch_load"})
      rules[fmt::format("{}_dword{}", load, width)] = [](Emitter& out) { lower_through_lane(out, Access::kRead); };
    for (const std::string_view store : {"s_store", "s_buffer_store", "s_scratch_store"})
      rules[fmt::format("{}_dword{}", store, width)] = [](Emitter& out) { lower_through_lane(out, Access::kWrite); };
  }

  rules["s_dcache_inv"] = rules["s_dcache_inv_vol"] = emit_poll;
  for (const char* name : {"s_dcache_wb", "s_dcache_wb_vol", "s_dcache_discard", "s_dcache_discard_x2", "s_atc_probe",
                           "s_atc_probe_buffer"})
    rules[name] = emit_nothing;
}

}  // namespace wavetank
