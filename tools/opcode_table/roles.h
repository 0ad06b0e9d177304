// What operands are for. Assembly shows only their order, so these rules go by position and by mnemonic.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "isa/opcode_table.h"

namespace wavetank {

// An operand as probing finds it.
struct FoundOperand {
  Field field = Field::kNone;
  std::string_view implied;  // Without a field: "vcc" or "literal".
  std::string kinds;         // The table's letters for what it may name.
  unsigned dwords = 0, wave64_dwords = 0;
  std::string_view type;
};

// The operands and flags of a signature, in the table's syntax.
std::string describe_operands(std::string_view mnemonic, const Layout& layout, const std::vector<FoundOperand>& found);
std::string describe_flags(std::string_view mnemonic, const Layout& layout);

}  // namespace wavetank
