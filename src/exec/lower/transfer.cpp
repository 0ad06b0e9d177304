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

void lower_load(Emitter& out, const Shape& shape) {
  const Instruction& instruction = out.instruction();
  const Address address = address_of(out);
  if (instruction.memory.coherent) emit_poll(out);
  const bool to_lds = instruction.memory.lds;
  if (to_lds && (shape.bytes > 4 || shape.half != Half::kNeither)) refuse("a load of that size straight into LDS");

  Source value = Source::in_row(out.temporary_rows(4));
  emit_transfer(out, Access::kRead, address, *value.row, shape.bytes);
  if (shape.is_signed)
    value = out.compute("extract_signed", {value}, lane::Part{0, u8(shape.bytes * 8)}.control().value);
  if (to_lds)
    return emit_transfer(out, Access::kWrite, consecutive_lds_address(out, instruction.memory.offset), *value.row, 4);

  const u32 dst = out.row_of(instruction.dst);
  // A register with error correction is written whole, so there the other half becomes zero.
  if (shape.half != Half::kNeither)
    out.compute(out.traits().sramecc ? "place" : "deposit", {value, Source::in_row(dst)}, half_control(shape.half));
  out.redirect_result(dst);
}

void lower_store(Emitter& out, const Shape& shape) {
  const Address address = address_of(out);
  Source value = Source::in_row(out.row_of(out.instruction().src[0]));
  if (shape.half == Half::kHigh) value = out.compute("extract", {value}, half_control(shape.half));
  emit_transfer(out, Access::kWrite, address, *value.row, shape.bytes);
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

void lower_store_from_lds(Emitter& out) {
  const u32 value = out.temporary_rows(1);
  emit_transfer(out, Access::kRead, consecutive_lds_address(out, out.instruction().memory.offset), value, 4);
  emit_transfer(out, Access::kWrite, address_of(out), value, 4);
}

void lower_consecutive(Emitter& out, Access access, const Operand& data) {
  emit_transfer(out, access, consecutive_lds_address(out, out.instruction().memory.offset), out.row_of(data), 4);
}

}  // namespace

void add_transfer_rules(Rules& rules) {
  constexpr std::string_view kSpaces[] = {"flat", "global", "scratch", "buffer"};
  for (const Shape& shape : kLoads) {
    const Rule rule =
        rules[fmt::format("ds_read_{}", shape.lds_name)] = [&shape](Emitter& out) { lower_load(out, shape); };
    for (const std::string_view space : kSpaces) rules[fmt::format("{}_load_{}", space, shape.name)] = rule;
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
  rules["ds_read_addtid_b32"] = [](Emitter& out) { lower_consecutive(out, Access::kRead, out.instruction().dst); };
  rules["ds_write_addtid_b32"] = [](Emitter& out) { lower_consecutive(out, Access::kWrite, out.instruction().src[0]); };
  rules["buffer_store_lds_dword"] = lower_store_from_lds;

  // There are no caches, but a wave that invalidates them is looking for others' stores.
  rules["buffer_wbinvl1"] = rules["buffer_wbinvl1_vol"] = rules["buffer_invl2"] = emit_poll;
  rules["buffer_wbl2"] = rules["ds_nop"] = emit_nothing;
}

}  // namespace wavetank
