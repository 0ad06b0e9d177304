// What the executor can run, as told by the rules and the lowering that do run it.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "isa/decoder.h"

namespace wavetank {

class KernelDescriptor;

struct Support {
  enum class Status : u8 { kExact, kApproximate, kUnsupported };

  Status status = Status::kExact;
  std::string note;  // An approximation's bound, or why it is unsupported.
  bool compute = true;
};

std::string_view to_string(Support::Status status);

// Of the opcode as such. Some operands or modifiers may still be refused.
Support support_of(const Opcode& opcode);

// Lowers the instruction that `code` starts with, and returns why a wave that reached it would be stopped, if it would.
// Whether its kernel has asked for enough registers is left aside.
std::optional<std::string> why_refused(const Processor& processor, u32 wave_size, std::span<const u8> code);

// These throw an Error that says why it cannot be run.
void check_code_object_version(unsigned version);
void check_processor(const Processor& processor);
void check_descriptor(const KernelDescriptor& descriptor);

}  // namespace wavetank
