#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/instruction_set.h"

namespace wavetank {

struct FoundOpcode {
  std::string mnemonic;
  std::string signature;  // In the table's syntax, starting with the layout's name.
  u32 number;
};

// Every opcode that LLVM knows for the set.
std::vector<FoundOpcode> sweep(const InstructionSet& set);

}  // namespace wavetank
