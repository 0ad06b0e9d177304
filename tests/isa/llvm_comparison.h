#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "binary/llvm_disassembler.h"
#include "isa/decoder.h"

namespace wavetank::test {

using Bytes = std::vector<u8>;

// The bytes that llvm-mc makes of each line. Empty for a line that it refuses.
std::vector<Bytes> assemble_lines(const Processor& processor, unsigned wave_size,
                                  const std::vector<std::string>& lines);

// Compares our decoder with LLVM's, by size and text.
//
// LLVM's disassembler prints much that is no instruction, and a number has several spellings. So its assembler settles
// each difference: one counts if LLVM's text assembles back to the bytes in question, and ours does not. If LLVM's text
// assembles to other bytes, those are compared instead.
class LlvmComparison {
 public:
  LlvmComparison(const Processor& processor, unsigned wave_size);

  // Compares the instruction at the start of `code`. Returns LLVM's view of it.
  std::optional<LlvmDisassembler::Line> add(std::span<const u8> code);

  // One line for each difference.
  std::vector<std::string> differences();

  // After `differences`: the opcodes of which some instruction was the same for both.
  const std::set<const Opcode*>& confirmed() const { return confirmed_; }
  // After `differences`: how many did not count, since LLVM could not assemble its own text to the same bytes.
  size_t unsettled() const { return unsettled_; }

 private:
  struct Doubt {
    Bytes bytes;
    std::string llvm_text, our_text;
    const Opcode* opcode;
  };

  // Returns how LLVM would have encoded the instructions whose bytes it did not give back.
  std::vector<Bytes> settle_doubts(std::vector<std::string>& differences);

  const Processor& processor_;
  unsigned wave_size_;
  Decoder decoder_;
  LlvmDisassembler llvm_;
  std::vector<Doubt> doubts_;
  std::set<const Opcode*> confirmed_;
  size_t unsettled_ = 0;
};

}  // namespace wavetank::test
