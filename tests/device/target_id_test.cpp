#include "device/target_id.h"

#include <elf.h>
#include <gmock/gmock.h>

#include <sstream>

#include "base/byte_view.h"
#include "base/error.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

u32 elf_flags(const std::string& path) {
  const std::string bytes = test::read_file(path);
  return ByteView(bytes.data(), bytes.size()).read<Elf64_Ehdr>(0, "an ELF header").e_flags;
}

TEST(TargetId, EveryProcessorOfLlvmHasItsMachineIdAndFeatures) {
  test::GpuInputs inputs;
  std::istringstream listing(test::run({"clang-22", "--target=amdgcn-amd-amdhsa", "--print-supported-cpus"}).err);
  unsigned checked = 0;
  for (std::string name; listing >> name;) {
    if (!name.starts_with("gfx")) continue;
    SCOPED_TRACE(name);
    const Processor* processor = find_processor(name);
    ASSERT_NE(processor, nullptr);
    const u32 flags = elf_flags(inputs.assemble("", name, {"-c"}));
    EXPECT_EQ(target_from_elf_flags(flags, 6), TargetId{processor});
    // gfx1250 has both features in hardware, but clang takes neither in its target ID.
    if (processor->gfx == Gfx::k1250) continue;
    EXPECT_EQ(processor->has(Processor::kXnack), (flags & 0x300) != 0);
    EXPECT_EQ(processor->has(Processor::kSramecc), (flags & 0xc00) != 0);
    ++checked;
  }
  EXPECT_GT(checked, 50);
}

TEST(TargetId, FeaturesComeFromElfFlags) {
  test::GpuInputs inputs;
  for (const char* id : {"gfx90a:xnack+", "gfx90a:sramecc-", "gfx906:sramecc+:xnack-", "gfx1010:xnack-"})
    EXPECT_EQ(to_string(*target_from_elf_flags(elf_flags(inputs.opencl("kernel void k() {}", id)), 6)), id);

  EXPECT_EQ(to_string(*target_from_elf_flags(0x12f, 3)), "gfx906:sramecc-:xnack+") << "version 3 cannot say any";
  EXPECT_EQ(to_string(*target_from_elf_flags(0x540, 5)), "gfx940") << "LLVM has dropped it, but libraries have not";
  EXPECT_EQ(target_from_elf_flags(0x27, 5), std::nullopt) << "a reserved machine ID";
}

TEST(TargetId, IsPrintedInCanonicalForm) {
  for (const char* typed :
       {"gfx90a:xnack+:sramecc-", " GFX90A : SRAMECC- : Xnack+ ", "amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+"})
    EXPECT_EQ(to_string(parse_target_id(typed)), "gfx90a:sramecc-:xnack+");
}

TEST(TargetId, MistakesAreNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {"gfx90aa", "the nearest is gfx90a"},
      {"gfx1100:xnack+", "gfx1100 has no xnack"},
      {"gfx90a:xnack", "needs a sign"},
      {"gfx90a:xnack+:xnack-", "given twice"},
      {"gfx90a:tgsplit+", "unknown target feature \"tgsplit+\""},
      {"gfx90a:", "unknown target feature"},
      {"", "unknown processor"},
  };
  for (const auto& [typed, message] : cases)
    EXPECT_THAT([&] { parse_target_id(typed); }, ThrowsMessage<Error>(HasSubstr(message)));
}

TEST(TargetId, FitsByProcessorAndFeatures) {
  const struct {
    const char *why, *image, *device;
    bool fits;
  } cases[] = {
      {"an omitted feature fits either setting", "gfx90a", "gfx90a:sramecc+:xnack+", true},
      {"xnack must agree", "gfx90a:xnack-", "gfx90a:sramecc+:xnack+", false},
      {"sramecc must agree", "gfx906:sramecc+", "gfx906:sramecc-:xnack-", false},
      {"siblings do not fit", "gfx1030", "gfx1032", false},
      {"a generic image fits its members", "gfx11-generic", "gfx1151", true},
      {"gfx90a is in no family", "gfx9-generic", "gfx90a", false},
      {"nor is gfx940", "gfx9-4-generic", "gfx940", false},
      {"features count for generic images too", "gfx9-4-generic:xnack+", "gfx950:xnack-", false},
      {"a member's image does not fit the family", "gfx1200", "gfx12-generic", false},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(fits(parse_target_id(c.image), parse_target_id(c.device)), c.fits) << c.why;
    EXPECT_EQ(why_unfit(parse_target_id(c.image), parse_target_id(c.device)).empty(), c.fits) << c.why;
  }
}

}  // namespace
}  // namespace wavetank
