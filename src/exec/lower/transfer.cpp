// Vector loads and stores.
#include <fmt/core.h>

#include "exec/lower/address.h"
#include "exec/lower/rules.h"
#include "semantics/modifiers.h"

namespace wavetank {
namespace {

// Which part of a register the d16 forms use.
enum class Half : u8 { kNeither, kLow, kHigh };

struct Shape {
  std::string_view name, lds_name;
  u8 bytes;
  Half half = Half::kNeither;
  bool is_signed = false;
};

// clang-format off
constexpr Shape kLoads[] = {
    {"ubyte", "u8", 1},                               {"sbyte", "i8", 1, Half::kNeither, true},
    {"ushort", "u16", 2},                             {"sshort", "i16", 2, Half::kNeither, true},
    {"ubyte_d16", "u8_d16", 1, Half::kLow},           {"ubyte_d16_hi", "u8_d16_hi", 1, Half::kHigh},
    {"sbyte_d16", "i8_d16", 1, Half::kLow, true},     {"sbyte_d16_hi", "i8_d16_hi", 1, Half::kHigh, true},
    {"short_d16", "u16_d16", 2, Half::kLow},          {"short_d16_hi", "u16_d16_hi", 2, Half::kHigh},
    {"dword", "b32", 4}, {"dwordx2", "b64", 8}, {"dwordx3", "b96", 12}, {"dwordx4", "b128", 16},
};
constexpr Shape kStores[] = {
    {"byte", "b8", 1},                                {"byte_d16_hi", "b8_d16_hi", 1, Half::kHigh},
    {"short", "b16", 2},                              {"short_d16_hi", "b16_d16_hi", 2, Half::kHigh},
    {"dword", "b32", 4}, {"dwordx2", "b64", 8}, {"dwordx3", "b96", 12}, {"dwordx4", "b128", 16},
};
// clang-format on

u32 half_control(Half half) { return lane::Part{u8(half == Half::kHigh ? 16 : 0), 16}.control().value; }

// Leaves the value, extended to a dword, in temporary rows.
Source emit_load(Emitter& out, const Shape& shape) {
  const Address address = address_of(out, shape.bytes);
  if (out.instruction().memory.coherent) emit_poll(out);
  const Source value = Source::in_row(out.temporary_rows(4));
  emit_transfer(out, Access::kRead, address, *value.row, shape.bytes);
  if (!shape.is_signed) return value;
  return out.compute("extract_signed", {value}, lane::Part{0, u8(shape.bytes * 8)}.control().value);
}

// A lane's share of LDS is one dword, or four if it loads more than one.
void lower_load_to_lds(Emitter& out, const Shape& shape) {
  if (shape.bytes == 8 || shape.half != Half::kNeither) refuse("a load of that size straight into LDS");
  const Source value = emit_load(out, shape);
  const Address in_lds = consecutive_lds_address(out, shape.bytes <= 4 ? 4 : 16);
  emit_transfer(out, Access::kWrite, in_lds, *value.row, std::max<u32>(shape.bytes, 4));
}

void lower_load(Emitter& out, const Shape& shape) {
  if (out.instruction().memory.lds) return lower_load_to_lds(out, shape);
  const Source value = emit_load(out, shape);
  const u32 dst = out.row_of(out.instruction().dst);
  if (shape.half != Half::kNeither)
    out.compute(clears_other_half(out.traits()) ? "place" : "deposit", {value, Source::in_row(dst)},
                half_control(shape.half));
  out.redirect_result(dst);
}

void lower_store(Emitter& out, const Shape& shape) {
  const Address address = address_of(out, shape.bytes);
  Source value = Source::in_row(out.row_of(out.instruction().src[0]));
  if (shape.half == Half::kHigh) value = out.compute("extract", {value}, half_control(shape.half));
  emit_transfer(out, Access::kWrite, address, *value.row, shape.bytes);
}

// gfx1250's asynchronous copies have each lane's LDS address where others have their data.
Address copy_address_in_lds(Emitter& out, const Operand& operand) {
  return {.space = Space::kLds, .rows = {out.row_of(operand), kZeroRow}, .offset = out.instruction().memory.offset};
}

void lower_copy_to_lds(Emitter& out, u8 bytes) {
  const Source value = emit_load(out, {.bytes = bytes});
  emit_transfer(out, Access::kWrite, copy_address_in_lds(out, out.instruction().dst), *value.row, bytes);
}

void lower_copy_from_lds(Emitter& out, const Address& in_lds, u32 bytes) {
  const u32 value = out.temporary_rows(4);
  emit_transfer(out, Access::kRead, in_lds, value, bytes);
  emit_transfer(out, Access::kWrite, address_of(out, bytes), value, bytes);
}

// `constant[0]` has the bits of M0 to look at, and `control` the number of steps to go on by if none is set.
WAVETANK_HANDLER void skip_unless_in_m0(Wave& wave, const Step* step) {
  const Step* const next = step + ((wave.scalars[kM0] & step->constant[0]) != 0 ? 1 : step->control);
  WAVETANK_GO_TO(wave, next);
}

WAVETANK_HANDLER void raise_block_too_large(Wave& /*wave*/, const Step* step) {
  throw WaveFault{Fault::Kind::kBadRegister,
                  "M0 selects a vector register beyond those that the kernel's descriptor asks for", step->pc};
}

void emit_if_in_m0(Emitter& out, u32 bits, const std::function<void()>& emit_steps) {
  const size_t test = out.step_count();
  out.emit(skip_unless_in_m0, {Source::of(bits)});
  emit_steps();
  out.step(test).control = i32(out.step_count() - test);
}

// M0 selects among 32 registers, each of which has its own place in memory. The others need not exist.
void lower_block(Emitter& out, Access access) {
  const Instruction& instruction = out.instruction();
  Operand data = access == Access::kRead ? instruction.dst : instruction.src[0];
  const Address address = saved(out, address_of(out, data.dwords * 4));
  if (access == Access::kRead && instruction.memory.coherent) emit_poll(out);
  data.dwords = std::clamp<i32>(i32(out.traits().vector_registers) - data.index, 1, data.dwords);
  const u32 rows = out.row_of(data);
  emit_if_in_m0(out, ~u32(low_bits(data.dwords)), [&] { out.emit(raise_block_too_large); });
  for (u32 i = 0; i < data.dwords; ++i)
    emit_if_in_m0(out, 1u << i, [&] { emit_transfer(out, access, address.plus(i32(i * 4)), rows + i * kRowBytes, 4); });
}

void lower_read_pair(Emitter& out, u32 bytes, u32 unit) {
  const std::array<Address, 2> addresses = paired_addresses(out, unit);
  const u32 dst = out.row_of(out.instruction().dst), second_dst = dst + bytes / 4 * kRowBytes;
  if (addresses[1].offset == addresses[0].offset + i32(bytes))
    return emit_transfer(out, Access::kRead, addresses[0], dst, 2 * bytes);

  // Whichever overwrites the address must go last.
  const bool first_goes_last = addresses[0].rows[0] >= dst && addresses[0].rows[0] < second_dst;
  for (const bool second : {first_goes_last, !first_goes_last})
    emit_transfer(out, Access::kRead, addresses[second], second ? second_dst : dst, bytes);
}

void lower_write_pair(Emitter& out, u32 bytes, u32 unit) {
  const std::array<Address, 2> addresses = paired_addresses(out, unit);
  // With equal offsets only the first value is stored.
  const size_t count = addresses[0].offset == addresses[1].offset ? 1 : 2;
  for (size_t i = 0; i < count; ++i)
    emit_transfer(out, Access::kWrite, addresses[i], out.row_of(out.instruction().src[i]), bytes);
}

void lower_consecutive(Emitter& out, Access access) {
  const Instruction& instruction = out.instruction();
  const Address address =
      instruction.format == Format::kDs ? consecutive_lds_address(out) : consecutive_global_address(out);
  if (access == Access::kRead && instruction.memory.coherent) emit_poll(out);
  emit_transfer(out, access, address, out.row_of(access == Access::kRead ? instruction.dst : instruction.src[0]), 4);
}

// There are no caches, but a wave that invalidates them is looking for others' stores. At the scope of a workgroup it
// is only passing a barrier. On gfx1250 the next scope is a cluster of workgroups, where gfx12 has a workgroup's pair
// of compute units.
void lower_invalidate(Emitter& out) {
  const Gfx gfx = out.traits().gfx();
  const u8 policy = out.instruction().memory.cache_policy;
  const u32 workgroup_scope = gfx == Gfx::k12 ? 1 : 0;
  if (gfx >= Gfx::k12 ? bit_field(policy, kScopeShift, 2) > workgroup_scope : (policy & kSccBit) != 0) emit_poll(out);
}

void add_gfx1250_rules(Rules& rules) {
  for (const u8 bytes : {1, 4, 8, 16}) {
    const auto named = [&](std::string_view name) -> Rule& { return rules[fmt::format("{}_b{}", name, bytes * 8)]; };
    // A cluster load only lets workgroups share one request, and each cluster here is one workgroup.
    named("global_load_async_to_lds") =
        named("cluster_load_async_to_lds") = [=](Emitter& out) { lower_copy_to_lds(out, bytes); };
    named("global_store_async_from_lds") = [=](Emitter& out) {
      lower_copy_from_lds(out, copy_address_in_lds(out, out.instruction().src[0]), bytes);
    };
    named("cluster_load") = [=](Emitter& out) { lower_load(out, {.bytes = bytes}); };
    // The wave is about to sleep until the value changes.
    named("global_load_monitor") = named("flat_load_monitor") = [=](Emitter& out) {
      if (!out.instruction().memory.coherent) emit_poll(out);
      lower_load(out, {.bytes = bytes});
    };
  }
}

}  // namespace

void add_transfer_rules(Rules& rules) {
  constexpr std::string_view kSpaces[] = {"flat", "global", "scratch", "buffer"};
  for (const Shape& shape : kLoads) {
    const Rule rule =
        rules[fmt::format("ds_read_{}", shape.lds_name)] = [&shape](Emitter& out) { lower_load(out, shape); };
    for (const std::string_view space : kSpaces) rules[fmt::format("{}_load_{}", space, shape.name)] = rule;
    for (const std::string_view space : {"global", "scratch"})
      rules[fmt::format("{}_load_lds_{}", space, shape.name)] = [&shape](Emitter& out) {
        lower_load_to_lds(out, shape);
      };
  }
  for (const Shape& shape : kStores) {
    const Rule rule =
        rules[fmt::format("ds_write_{}", shape.lds_name)] = [&shape](Emitter& out) { lower_store(out, shape); };
    for (const std::string_view space : kSpaces) rules[fmt::format("{}_store_{}", space, shape.name)] = rule;
  }

  for (const u32 bytes : {4, 8}) {
    for (const u32 unit : {bytes, 64 * bytes}) {
      const std::string suffix = fmt::format("2{}_b{}", unit == bytes ? "" : "st64", bytes * 8);
      rules["ds_read" + suffix] = [=](Emitter& out) { lower_read_pair(out, bytes, unit); };
      rules["ds_write" + suffix] = [=](Emitter& out) { lower_write_pair(out, bytes, unit); };
    }
  }
  rules["ds_read_addtid_b32"] =
      rules["global_load_dword_addtid"] = [](Emitter& out) { lower_consecutive(out, Access::kRead); };
  rules["ds_write_addtid_b32"] =
      rules["global_store_dword_addtid"] = [](Emitter& out) { lower_consecutive(out, Access::kWrite); };
  rules["global_load_block"] = rules["scratch_load_block"] = [](Emitter& out) { lower_block(out, Access::kRead); };
  rules["global_store_block"] = rules["scratch_store_block"] = [](Emitter& out) { lower_block(out, Access::kWrite); };
  rules["buffer_store_lds_dword"] = [](Emitter& out) { lower_copy_from_lds(out, consecutive_lds_address(out), 4); };
  add_gfx1250_rules(rules);

  rules["buffer_inv"] = rules["global_inv"] = rules["global_wbinv"] = lower_invalidate;
  for (const char* name : {"buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_invl2", "buffer_gl1_inv"})
    rules[name] = emit_poll;
  // By itself it serves only within a workgroup, which runs on one thread.
  rules["buffer_gl0_inv"] = emit_nothing;
  for (const char* name : {"buffer_wbl2", "global_wb", "global_prefetch_b8", "flat_prefetch_b8", "ds_nop"})
    rules[name] = emit_nothing;
}

}  // namespace wavetank
