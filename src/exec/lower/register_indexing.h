// Between s_set_gpr_idx_on and s_set_gpr_idx_off, M0 is added to some of a vector instruction's register numbers.
// Outside, these functions do nothing but name the register.
#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// Source `index` of the instruction, without its modifiers.
Source indexed_source(Emitter& out, unsigned index, Type type);

// Calls `write` with the row that stands for the instruction's result.
void write_indexed_result(Emitter& out, const std::function<void(u32 dst)>& write);

}  // namespace wavetank
