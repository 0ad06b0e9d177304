// WAVETANK_DECODE_FILE names another library to check in place of rocRAND.
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <unordered_set>

#include "binary/images.h"
#include "isa/llvm_comparison.h"

namespace wavetank::test {
namespace {

struct Target {
  explicit Target(const Processor& processor)
      : decoder(processor, processor.default_wave_size()), comparison(processor, processor.default_wave_size()) {}

  void check(ByteView code) {
    for (size_t offset = 0; offset < code.size();) {
      const std::optional<Instruction> instruction = decoder.decode(code.bytes().subspan(offset));
      if (!instruction) code.throw_expected(offset, "an instruction");
      // LLVM is slow, and most instructions occur many times.
      if (seen.emplace(code.text().substr(offset, instruction->size)).second &&
          !comparison.add(code.bytes().subspan(offset)))
        refused_by_llvm.push_back(decoder.to_text(*instruction));
      offset += instruction->size;
    }
  }

  Decoder decoder;
  LlvmComparison comparison;
  std::unordered_set<std::string> seen;
  std::vector<std::string> refused_by_llvm;
};

TEST(RealCode, DecodesAsLlvmDoes) {
  const char* other_file = std::getenv("WAVETANK_DECODE_FILE");
  std::map<const Processor*, Target> targets;
  const auto check_image = [&](const Image& image) {
    if (!image.code_object) return;
    const Processor* processor = image.code_object->target().processor;
    Target& target = targets.try_emplace(processor, *processor).first->second;
    for (const KernelCode& kernel : image.code_object->kernels()) target.check(kernel.code);
  };
  read_images({other_file != nullptr ? other_file : ROCRAND_LIBRARY},
              {.image = check_image, .problem = [](const std::string& message) { ADD_FAILURE() << message; }});

  EXPECT_FALSE(targets.empty());
  for (auto& [processor, target] : targets) {
    // LLVM 15 left the unused destination of gfx10's v_cmpx zero, and LLVM 22 insists on EXEC there.
    EXPECT_THAT(target.refused_by_llvm, testing::Each(testing::MatchesRegex("v_cmpx_.*_e64 .*"))) << processor->name;
    for (const std::string& difference : target.comparison.differences()) ADD_FAILURE() << difference;
    EXPECT_EQ(target.comparison.unsettled(), 0U) << processor->name;
    EXPECT_GT(target.comparison.confirmed().size(), 100U) << processor->name;
  }
}

}  // namespace
}  // namespace wavetank::test
