// v_perm_pk16: sixteen 4-bit indices into a table of sixteen elements. The first source holds the table's upper part,
// the second its lower part, and the third the indices.
#include "base/bits.h"
#include "exec/lower/rules.h"

namespace wavetank {
namespace {

using u128 = unsigned __int128;

template <u32 kWidth>
constexpr u128 look_up(u128 table, u64 indices) {
  u128 elements = 0;
  for (u32 i = 0; i < 16; ++i)
    elements |= (table >> bit_field(indices, 4 * i, 4) * kWidth & low_bits(kWidth)) << i * kWidth;
  return elements;
}

template <u32 kWidth>
WAVETANK_HANDLER void run_look_up(Wave& wave, const Step* step) {
  constexpr u32 kRows = 16 * kWidth / 32;
  for (const u32 lane : LanesOf(wave.exec())) {
    const auto read = [&](u32 first_row, u32 rows) {
      u128 value = 0;
      for (u32 i = 0; i < rows; ++i) value |= u128{wave.row(first_row + i * kRowBytes)[lane]} << 32 * i;
      return value;
    };
    const u128 elements = look_up<kWidth>(read(step->src[0], kRows), read(step->src[1], 2));
    for (u32 i = 0; i < kRows; ++i) wave.row(step->dst + i * kRowBytes)[lane] = elements >> 32 * i;
  }
  WAVETANK_NEXT(wave, step);
}

// Copies sources into consecutive rows, and returns the first.
u32 gather(Emitter& out, std::initializer_list<unsigned> sources) {
  const u32 first = out.temporary_rows(0);
  for (const unsigned index : sources) {
    const Operand& operand = out.instruction().src[index];
    const Source value = out.source(operand, operand.dwords == 2 ? Type::kU64 : Type::kU32);
    for (u32 i = 0; i < operand.dwords; ++i) out.copy_to_row(out.temporary_rows(1), value.dword(i));
  }
  return first;
}

template <u32 kWidth>
void lower_look_up(Emitter& out) {
  const u32 table = gather(out, {1, 0}), indices = gather(out, {2}), dst = out.row_of(out.instruction().dst);
  Step& step = out.emit(run_look_up<kWidth>);
  step.dst = dst;
  step.src = {table, indices};
}

}  // namespace

void add_table_lookup_rules(Rules& rules) {
  rules["v_perm_pk16_b4_u4"] = lower_look_up<4>;
  rules["v_perm_pk16_b6_u4"] = lower_look_up<6>;
  rules["v_perm_pk16_b8_u4"] = lower_look_up<8>;
}

}  // namespace wavetank
