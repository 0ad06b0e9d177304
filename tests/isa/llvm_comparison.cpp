#include "isa/llvm_comparison.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "base/error.h"
#include "support/process.h"

namespace wavetank::test {
namespace {

// LLVM lets src_scc and its like stand as a result, or where a VGPR must be. We do not.
bool misplaces_a_computed_source(std::string_view text) {
  const size_t source = text.find(" src_");
  if (source == std::string_view::npos || !text.starts_with("v_")) return false;
  return source == text.find(' ') || text.starts_with("v_read") || text.starts_with("v_mfma");
}

}  // namespace

std::vector<Bytes> assemble_lines(const Processor& processor, unsigned wave_size,
                                  const std::vector<std::string>& lines) {
  // Labels tell which line an encoding belongs to.
  std::string source;
  for (size_t i = 0; i < lines.size(); ++i) source += fmt::format("line{}:\n{}\n", i, lines[i]);
  const TempFolder folder;
  const Outcome outcome =
      run({"llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-show-encoding", fmt::format("-mcpu={}", processor.name),
           fmt::format("-mattr=+wavefrontsize{}{}", wave_size, processor.gfx >= Gfx::k11 ? ",+real-true16" : ""),
           folder.write("lines.s", source)});

  std::vector<Bytes> encodings;
  std::istringstream output(outcome.out);
  constexpr std::string_view kMarker = "; encoding: ";
  for (std::string line; std::getline(output, line);) {
    if (line.starts_with("line")) encodings.emplace_back();
    const size_t marker = line.find(kMarker);
    if (marker == std::string::npos) continue;
    std::istringstream list(line.substr(marker + kMarker.size()));
    char separator = 0;
    for (unsigned byte = 0; list >> separator >> std::hex >> byte;) encodings.back().push_back(byte);
  }
  if (encodings.size() != lines.size()) throw Error("llvm-mc-22 stopped early: {:.2000}", outcome.err);
  return encodings;
}

LlvmComparison::LlvmComparison(const Processor& processor, unsigned wave_size)
    : processor_(processor), wave_size_(wave_size), decoder_(processor, wave_size), llvm_(processor, wave_size) {}

std::optional<LlvmDisassembler::Line> LlvmComparison::add(std::span<const u8> code) {
  std::optional<LlvmDisassembler::Line> theirs = llvm_.disassemble(code);
  // Bytes that LLVM refuses are decoded too, to see that they do no harm.
  const std::optional<Instruction> ours = decoder_.decode(theirs ? code.first(theirs->size) : code);
  const std::string text = ours ? decoder_.to_text(*ours) : "";
  if (!theirs) return theirs;

  if (!ours && misplaces_a_computed_source(theirs->text)) return theirs;

  const bool name_only = ours && ours->format >= Format::kImage;
  if (ours && ours->size == theirs->size && (name_only ? theirs->text.starts_with(text) : theirs->text == text)) {
    confirmed_.insert(ours->opcode);
    if (ours->format == Format::kVopd) confirmed_.insert(decoder_.second_half(*ours).opcode);
    return theirs;
  }

  doubts_.push_back({Bytes(code.begin(), code.begin() + theirs->size), theirs->text,
                     ours && ours->size != theirs->size ? fmt::format("({} bytes) {}", ours->size, text) : text,
                     ours ? ours->opcode : nullptr});
  return theirs;
}

std::vector<std::string> LlvmComparison::differences() {
  std::vector<std::string> found;
  for (const Bytes& bytes : settle_doubts(found)) add(bytes);
  settle_doubts(found);
  return found;
}

std::vector<Bytes> LlvmComparison::settle_doubts(std::vector<std::string>& differences) {
  const std::vector<Doubt> doubts = std::exchange(doubts_, {});
  std::vector<std::string> lines;
  for (const Doubt& doubt : doubts) {
    // A comment is LLVM's way to say that an operand is invalid.
    const bool valid = doubt.llvm_text.find("/*") == std::string::npos;
    lines.insert(lines.end(), {valid ? doubt.llvm_text : "", valid ? doubt.our_text : ""});
  }
  const std::vector<Bytes> assembled = assemble_lines(processor_, wave_size_, lines);

  std::vector<Bytes> proper_encodings;
  for (size_t i = 0; i < doubts.size(); ++i) {
    const Doubt& doubt = doubts[i];
    const Bytes &theirs = assembled[2 * i], &ours = assembled[2 * i + 1];
    if (ours == doubt.bytes) {
      confirmed_.insert(doubt.opcode);
    } else if (theirs == doubt.bytes) {
      differences.push_back(fmt::format("{} wave{} {:02x}: LLVM has `{}`, we have `{}`", processor_.name, wave_size_,
                                        fmt::join(doubt.bytes, ""), doubt.llvm_text, doubt.our_text));
    } else {
      ++unsettled_;
      if (!theirs.empty()) proper_encodings.push_back(theirs);
    }
  }
  return proper_encodings;
}

}  // namespace wavetank::test
