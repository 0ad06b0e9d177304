#pragma once

#include <optional>
#include <span>
#include <string>

#include "device/processor.h"
#include "isa/instruction.h"

namespace wavetank {

struct OpcodeTable;

// Cheap to construct and to copy, and safe to share between threads.
class Decoder {
 public:
  // Throws an Error for a processor that has no tables.
  Decoder(const Processor& processor, unsigned wave_size);

  // The instruction at the start of `code`, or nothing if those bytes are not one. Safe on any bytes.
  std::optional<Instruction> decode(std::span<const u8> code) const;

  // A VOPD instruction is a pair. `decode` gives its first half, with the size of the whole, and this gives the other.
  Instruction second_half(const Instruction& first_half) const;

  // Assembly text in LLVM's syntax. Image and graphics instructions have only their mnemonic.
  std::string to_text(const Instruction& instruction) const;

  // Every opcode of the processor. The pointers are those that `decode` returns, and live for ever.
  std::span<const Opcode* const> opcodes() const;

 private:
  const OpcodeTable* table_;
};

}  // namespace wavetank
