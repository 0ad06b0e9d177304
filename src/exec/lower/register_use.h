// The registers that an instruction uses. Lowering drops and reorders work on the strength of this, so where it is not
// exact it must err towards reading more.
#pragma once

#include <algorithm>
#include <bitset>

#include "base/substrings.h"
#include "exec/lower/emitter.h"

namespace wavetank {

// Vector registers as they lie in the wave's file, and then the scalar ones.
using RegisterSet = std::bitset<kMaxVectorRegisters + kSccSlot>;

// Where an operand starts in a RegisterSet. Nothing if it is no register.
std::optional<u32> first_register(const CodeTraits& traits, const Operand& operand);
RegisterSet registers_of(const CodeTraits& traits, const Operand& operand);
RegisterSet all_vector_registers();

// Whether it has a vector register that the kernel's descriptor does not ask for.
bool is_past_last_register(const CodeTraits& traits, const Operand& operand);

struct RegisterUse {
  enum class ExecChange : u8 { kNone, kNarrows, kWidens, kAny };

  RegisterSet reads;            // With those that it writes only in part.
  RegisterSet reads_all_lanes;  // Those of `reads` whose inactive lanes matter too.
  RegisterSet writes;
  ExecChange exec_change = ExecChange::kNone;
  // It may use any register: it calls other code, picks registers at run time, or names one that does not exist.
  bool opaque = false;
};

// v_addc_co_u32 where nothing reads the carry out.
inline constexpr Opcode kAddCarry{"", "add_carry_u32"};

// Whether the operand is a whole lane mask, in the scalar registers from `index` on.
bool is_mask_at(const CodeTraits& traits, const Operand& operand, u32 index);
// For a scalar operation that is as wide as a lane mask: its name without the width, such as "s_and". Otherwise empty.
std::string_view mask_operation(const CodeTraits& traits, const Instruction& instruction);

// Whether it has no modifiers, and no source that is computed rather than stored.
bool is_unmodified(const Instruction& instruction);

RegisterUse register_use(const CodeTraits& traits, const Site& site);

}  // namespace wavetank
