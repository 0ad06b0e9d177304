#include "program.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/bits.h"
#include "binary/code_object.h"
#include "binary/input_file.h"
#include "binary/kernel_descriptor.h"
#include "exec/support.h"

namespace wavetank::fuzz {
namespace {

Frame read_frame(const std::string& path) {
  const FileBytes file = map_file(path);
  const CodeObject object(file.bytes);
  const KernelCode kernel = object.kernels().at(0);
  const std::vector<Symbol> symbols = object.symbols();
  const auto offset_of = [&](std::string_view label) {
    return std::ranges::find(symbols, label, &Symbol::name)->address;
  };
  const std::string code(kernel.code.text());
  const u64 fill = offset_of("fill"), leave = offset_of("leave");
  return {as_runnable(normalised({.arch = {object.target().processor}})),
          KernelDescriptor(*object.target().processor, kernel.descriptor).wave_size(),
          std::string(kernel.descriptor.text()),
          code.substr(0, fill),
          code.substr(fill, leave - fill),
          code.substr(leave)};
}

std::vector<Frame> read_frames() {
  std::vector<Frame> frames;
  for (std::string path; std::filesystem::exists(path = fmt::format("{}/frames/{}", WAVETANK_SEEDS, frames.size()));)
    frames.push_back(read_frame(path));
  require_that(!frames.empty(), "make-seeds has run");
  return frames;
}

}  // namespace

std::optional<Program> Program::in(ByteView input) {
  if (input.size() < sizeof(Header)) return std::nullopt;
  return Program{input.read<Header>(0, "a header"), input.from(sizeof(Header), "code")};
}

const Frame& Program::frame() const {
  static const std::vector<Frame> frames = read_frames();
  return frames[header.frame % frames.size()];
}

std::string Program::descriptor() const {
  constexpr u32 kFloatModeBit = 48 * 8 + 12, kFirstSettingBit = 44 * 8, kSettingBits = 16 * 8;
  std::string bytes = frame().descriptor;
  const auto flip = [&](u32 bit) { bytes[bit / 8] = char(bytes[bit / 8] ^ 1 << bit % 8); };
  for (u32 bit = 0; bit < 8; ++bit)
    if (bit_field(header.float_mode, bit, 1) != 0) flip(kFloatModeBit + bit);
  if (header.setting != 0 && header.setting <= kSettingBits) flip(kFirstSettingBit + header.setting - 1);
  return bytes;
}

Dim3 Program::workgroup() const {
  const u32 lanes = frame().lanes;
  const Dim3 shapes[] = {{lanes, 1, 1},     {2 * lanes, 1, 1}, {lanes - 5, 1, 1}, {16, lanes / 16, 1},
                         {8, lanes / 4, 1}, {3, 3, 3},         {1, lanes, 1},     {lanes + 7, 1, 1}};
  return shapes[header.shape % std::size(shapes)];
}

std::string describe_program(ByteView input) {
  const std::optional<Program> program = Program::in(input);
  if (!program) return {};
  const Frame& frame = program->frame();
  std::string text =
      fmt::format("; {}, {} lanes, a workgroup of {}, header {:02x}\n", frame.processor().name, frame.lanes,
                  fmt::join(program->workgroup(), " x "), fmt::join(input.bytes().first(sizeof(Program::Header)), " "));
  for (std::span<const u8> code = program->code.bytes(); code.size() >= sizeof(u32);) {
    const std::optional<Instruction> instruction = frame.decoder().decode(code);
    const size_t size = instruction ? instruction->size : sizeof(u32);
    text += fmt::format("{:<70} ; {:02x}\n", instruction ? frame.decoder().to_text(*instruction) : "(no instruction)",
                        fmt::join(code.first(size), " "));
    code = code.subspan(size);
  }
  return text;
}

bool fuzz_decoder(ByteView input) {
  const std::optional<Program> program = Program::in(input);
  if (!program) return false;
  const Frame& frame = program->frame();
  const Decoder decoder = frame.decoder();
  bool all_decode = true;
  for (std::span<const u8> code = program->code.bytes(); !code.empty();) {
    const std::optional<Instruction> instruction = decoder.decode(code);
    all_decode &= instruction.has_value();
    if (instruction) {
      require_that(instruction->size != 0 && instruction->size <= code.size(), "an instruction lies within its bytes");
      const std::vector<u8> alone(code.begin(), code.begin() + instruction->size);
      const std::optional<Instruction> again = decoder.decode(alone);
      require_that(again && decoder.to_text(*again) == decoder.to_text(*instruction),
                   "an instruction is the same whatever follows it");
      why_refused(frame.processor(), frame.lanes, alone);
    }
    code = code.subspan(instruction ? instruction->size : std::min(sizeof(u32), code.size()));
  }
  return all_decode;
}

}  // namespace wavetank::fuzz
