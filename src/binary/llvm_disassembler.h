#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/types.h"
#include "device/processor.h"

namespace wavetank {

// LLVM's text for machine code. LLVM crashes on some bytes; those count as no instruction. Catching the crash takes
// over the process's signal handlers, so this is for commands and tools, never for code inside a user's program.
class LlvmDisassembler {
 public:
  struct Line {
    std::string text;
    unsigned size;
  };

  // Throws an Error that names a processor which LLVM cannot print.
  LlvmDisassembler(const Processor& processor, unsigned wave_size);

  // The instruction at the start of `code`.
  std::optional<Line> disassemble(std::span<const u8> code) const;

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace wavetank
