#pragma once

#include <span>
#include <string_view>

#include "device/processor.h"

namespace wavetank {

// Processors that have the same opcodes.
struct InstructionSet {
  std::string_view name;  // Of the member that the table is generated from.
  Gfx gfx;
};

// In order of generation.
std::span<const InstructionSet> instruction_sets();

// Null for a processor that is too old to have tables.
const InstructionSet* instruction_set_of(const Processor& processor);

}  // namespace wavetank
