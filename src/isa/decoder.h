#pragma once

#include <optional>
#include <span>
#include <string>

#include "device/processor.h"
#include "isa/instruction.h"

namespace wavetank {

class Decoder {
 public:
  // Throws an Error for a processor that has no tables.
  Decoder(const Processor& processor, unsigned wave_size);

  // The instruction at the start of `code`, or nothing if those bytes are not one. Safe on any bytes.
  std::optional<Instruction> decode(std::span<const u8> code) const;

  // Assembly text.
  std::string to_text(const Instruction& instruction) const;

  // Every opcode of the processor. The pointers are those that `decode` returns, and live for ever.
  std::span<const Opcode* const> opcodes() const;
};

}  // namespace wavetank
