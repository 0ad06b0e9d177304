#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/types.h"

namespace wavetank {

class CodeObject;
class ElfFile;

struct SourceFrame {
  std::string function;  // Demangled.
  std::string file;
  u32 line = 0, column = 0;  // 0 where the compiler could name none.
};

// Maps code to source, from DWARF that is parsed as it is needed. The code object's bytes must outlive it.
// Not for two threads at once.
class SourceLines {
 public:
  explicit SourceLines(const CodeObject& object);
  // Of any ELF file, such as a program for the host.
  explicit SourceLines(const ElfFile& elf);
  ~SourceLines();

  // Whether the code object was built with -g or -gline-tables-only, and what that left is safe to read.
  bool available() const;

  // The innermost inlined function first. Empty where debug information is absent or damaged.
  // Only an unlinked object needs `section`, as each of its sections starts at address 0.
  std::vector<SourceFrame> frames_at(u64 address, std::optional<u16> section = {}) const;

  // Where the code of each line starts, in a linked file.
  std::vector<u64> line_starts() const;

 private:
  struct Dwarf;
  std::unique_ptr<Dwarf> dwarf_;
};

}  // namespace wavetank
