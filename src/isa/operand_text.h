#pragma once

#include <string>

#include "isa/opcode_table.h"

namespace wavetank {

// A register or a constant in LLVM's syntax, without modifiers.
std::string operand_text(const Operand& operand, const OperandForm& form);

// The simm16 of a SOPK or SOPP instruction.
std::string immediate_text(const Instruction& instruction, Gfx gfx);

}  // namespace wavetank
