#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/substrings.h"

namespace wavetank {

// A numbered register, or a range of them: s4, v[2:3], v1.h.
struct RegisterText {
  char file;  // 's', 'v' or 'a'.
  unsigned first, count;
  bool half;
};

struct OperandText {
  std::string text;
  bool invalid = false;  // LLVM added a comment that the operand may not be this.
  std::optional<RegisterText> registers;
};

// One instruction of LLVM's disassembly, taken apart.
struct AssemblyLine {
  AssemblyLine(std::string_view line, unsigned bytes);

  std::string text;
  unsigned size;
  std::string mnemonic;  // Without the suffix of its encoding.
  bool has_suffix = false;
  std::vector<OperandText> operands;
};

}  // namespace wavetank
