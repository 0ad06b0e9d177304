// Decodes every kernel in the files given, with our decoder and with LLVM's disassembler, and prints both rates.
#include <fmt/core.h>

#include <ctime>

#include "base/exit_status.h"
#include "binary/images.h"
#include "binary/llvm_disassembler.h"
#include "isa/decoder.h"

namespace wavetank {
namespace {

struct Tally {
  u64 instructions = 0;
  std::clock_t ticks = 0;

  template <typename Decode>
  void add(const std::vector<KernelCode>& kernels, Decode decode) {
    const std::clock_t start = std::clock();
    for (const KernelCode& kernel : kernels) {
      for (size_t offset = 0; offset < kernel.code.size(); ++instructions) {
        const auto decoded = decode(kernel.code.bytes().subspan(offset));
        offset += decoded ? decoded->size : 4;
      }
    }
    ticks += std::clock() - start;
  }

  f64 millions_a_second() const { return 1e-6 * f64(instructions) * CLOCKS_PER_SEC / f64(ticks); }
};

int run(const std::vector<std::string>& paths) {
  Tally ours, llvms;
  const auto measure = [&](const Image& image) {
    if (!image.code_object) return;
    const Processor& processor = *image.code_object->target().processor;
    const std::vector<KernelCode> kernels = image.code_object->kernels();
    const LlvmDisassembler llvm(processor, processor.default_wave_size());
    llvms.add(kernels, [&](std::span<const u8> code) { return llvm.disassemble(code); });
    const Decoder decoder(processor, processor.default_wave_size());
    ours.add(kernels, [&](std::span<const u8> code) { return decoder.decode(code); });
  };
  read_images(paths,
              {.image = measure, .problem = [](const std::string& message) { fmt::print(stderr, "{}\n", message); }});
  if (ours.instructions == 0) {
    fmt::print(stderr, "usage: decoder_bench FILE..., with GPU code in them\n");
    return kExitBadInput;
  }
  fmt::print("{} instructions\nwavetank {:.1f} M/s\nLLVM, with its text {:.2f} M/s\nratio {:.0f}\n", ours.instructions,
             ours.millions_a_second(), llvms.millions_a_second(), ours.millions_a_second() / llvms.millions_a_second());
  return kExitSuccess;
}

}  // namespace
}  // namespace wavetank

int main(int argc, char** argv) { return wavetank::run({argv + 1, argv + argc}); }
