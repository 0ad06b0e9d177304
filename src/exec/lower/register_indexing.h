// Between s_set_gpr_idx_on and s_set_gpr_idx_off, and in v_movrel, M0 is added to some of a vector instruction's
// register numbers. Elsewhere these functions do nothing but name the register.
#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// The bits of M0 that are added to an operand's register number, if M0 has all the bits of `enable`.
struct RegisterIndex {
  u32 field, enable = 0;

  u32 in(u32 m0) const { return (m0 & enable) == enable ? (m0 & field) >> std::countr_zero(field) : 0; }
};

// `number` is a source's, or this.
constexpr unsigned kResultOperand = 3;
std::optional<RegisterIndex> register_index_of(const Emitter& out, const Operand& operand, unsigned number);

// Source `index` of the instruction, without its modifiers.
Source indexed_source(Emitter& out, unsigned index, Type type);

// Calls `write` with the row that stands for the instruction's result.
void write_indexed_result(Emitter& out, const std::function<void(u32 dst)>& write);
// The same for its first source, which a swap writes too.
void write_indexed_source(Emitter& out, const std::function<void(u32 dst)>& write);

}  // namespace wavetank
