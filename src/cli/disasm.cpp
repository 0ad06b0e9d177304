#include <fmt/format.h>

#include <map>

#include "base/printable.h"
#include "binary/demangle.h"
#include "binary/llvm_disassembler.h"
#include "binary/source_lines.h"
#include "cli/inputs.h"
#include "cli/terminal.h"
#include "inspect/functions.h"
#include "isa/decoder.h"

namespace wavetank {
namespace {

std::string describe(const SourceFrame& frame) { return printable(fmt::format("{}:{}", frame.file, frame.line)); }

// The innermost line, and the line of the function's own source that it was inlined into.
std::string source_comment(const std::vector<SourceFrame>& frames) {
  if (frames.empty() || frames.front().line == 0) return {};
  return "; " + describe(frames.front()) + (frames.size() > 1 ? ", inlined at " + describe(frames.back()) : "");
}

// LLVM prints a branch's distance in dwords, as an unsigned number.
std::string branch_note(std::string_view text, ByteView bytes, u64 address) {
  const bool is_relative =
      text.starts_with("s_branch") || text.starts_with("s_call_") ||
      (text.starts_with("s_cbranch_") && !text.starts_with("s_cbranch_g_fork") && !text.starts_with("s_cbranch_join"));
  return is_relative ? fmt::format(" -> {:x}", address + 4 + 4 * i64{bytes.read<i16>(0, "a branch")}) : "";
}

std::string instruction_line(std::string_view text, ByteView bytes, u64 address) {
  std::string line = fmt::format("  {:<60} ; {:06x}:", text, address);
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) line += fmt::format(" {:08x}", bytes.read<u32>(at, "code"));
  return line + branch_note(text, bytes, address) + '\n';
}

// LLVM refuses some encodings that its own earlier versions wrote, such as gfx10's v_cmpx with zero in its unused
// destination, so our decoder is asked next. What is not an instruction is shown as data, a dword at a time.
LlvmDisassembler::Line line_at(ByteView bytes, const LlvmDisassembler& llvm, const Decoder& decoder) {
  if (std::optional<LlvmDisassembler::Line> line = llvm.disassemble(bytes.bytes())) return std::move(*line);
  if (const std::optional<Instruction> instruction = decoder.decode(bytes.bytes());
      instruction && instruction->format < Format::kImage)
    return {decoder.to_text(*instruction), instruction->size};
  if (bytes.size() < 4) return {fmt::format(".byte {:#04x}", fmt::join(bytes.bytes(), ", ")), unsigned(bytes.size())};
  return {fmt::format(".long {:#010x}", bytes.read<u32>(0, "code")), 4};
}

void print_function(const FunctionCode& function, const LlvmDisassembler& llvm, const Decoder& decoder,
                    const SourceLines& lines) {
  std::string text, last_comment;
  for (size_t offset = 0; offset < function.code.size();) {
    const u64 address = function.address + offset;
    const std::string comment = source_comment(lines.frames_at(address, function.section));
    if (!comment.empty() && comment != last_comment) {
      text += styled(comment, Style::kDim) + '\n';
      last_comment = comment;
    }
    const ByteView rest = function.code.from(offset, "code");
    const LlvmDisassembler::Line line = line_at(rest, llvm, decoder);
    text += instruction_line(line.text, rest.slice(0, line.size, "an instruction"), address);
    offset += line.size;
  }
  print_output(text);
}

// Returns how many functions it printed.
size_t print_image(const Image& image, const Inputs& inputs) {
  const std::string heading = printable(fmt::format("; {} for {}", image.location(), image.target));
  if (!image.code_object) {
    print_output(fmt::format("{} is {}, not machine code\n\n", heading, to_string(image.payload)));
    return 0;
  }

  const CodeObject& object = *image.code_object;
  const SourceLines lines(object);
  std::map<u32, LlvmDisassembler> by_wave_size;
  size_t printed = 0;
  for (const FunctionCode& function : functions_of(object)) {
    const std::string name = demangle(function.symbol);
    if (!inputs.matches(name)) continue;
    const LlvmDisassembler& llvm =
        by_wave_size.try_emplace(function.wave_size, *object.target().processor, function.wave_size).first->second;
    if (printed++ == 0) print_output(heading + "\n\n");
    if (name != function.symbol) print_output(fmt::format("; {}\n", printable(name)));
    print_output(styled(name.empty() ? "; Code with no symbol" : printable(function.symbol) + ':', Style::kBold) +
                 '\n');
    print_function(function, llvm, Decoder(*object.target().processor, function.wave_size), lines);
    print_output("\n");
  }
  return printed;
}

}  // namespace

Command::Action declare_disasm(Command& command) {
  const auto inputs = std::make_shared<Inputs>();
  inputs->declare_paths(command);
  inputs->declare_target(command);
  inputs->declare_match(command);
  return [inputs] {
    size_t functions = 0;
    const size_t images = inputs->for_each_image([&](const Image& image) { functions += print_image(image, *inputs); });
    if (images != 0 && functions == 0 && inputs->errors().empty()) print_message("found no function to disassemble");
    return inputs->exit_status();
  };
}

}  // namespace wavetank
