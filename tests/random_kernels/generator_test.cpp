#include <gmock/gmock.h>

#include "support/process.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// A saved kernel with `statement` among others. kOnGpu is 1 there and 0 on the host.
std::string kernel_with(const std::string& statement) {
  return R"(// On gfx90a --offload-arch=gfx90a -O1
#ifdef __AMDGCN__
constexpr u32 kOnGpu = 1;
#else
constexpr u32 kOnGpu = 0;
#endif
constexpr Shape kShape{{64, 1, 1}, {1, 1, 1}};
KERNEL(k) {
  START;
  {
    RECORD(0, u32, id);
    if (id > 4) {
      )" +
         statement + R"(
    }
  }
}
)";
}

TEST(RandomKernels, TellWhatDiffers) {
  const struct {
    const char *why, *statement;
    int status;
    const char* says;
  } cases[] = {
      {"one bit of one lane", "RECORD(1, u16, id == 9 && kOnGpu);", 1, "slot 1 differs in 1 elements; id 9"},
      {"the sign of zero", "RECORD(1, f32, kOnGpu ? -0.0f : 0.0f);", 1, "GPU 0x80000000"},
      {"NaNs are alike", "RECORD(1, f32, __builtin_bit_cast(f32, 0x7fc00000 + kOnGpu));", 0, "same as on the host"},
      {"a stray store", "if (kOnGpu) RECORD(7, u8, 1);", 1, "slot 7 is written on the GPU alone"},
      {"a fault", "if (kOnGpu) __builtin_trap();", 1, "trap"},
      {"undefined behaviour is the source's fault", "RECORD(1, u32, 1 << id);", 2, "k fails on the host"},
  };
  const TempFolder folder;
  for (const auto& c : cases) {
    const Outcome outcome = run({RANDOM_KERNELS, folder.write("k.hip", kernel_with(c.statement))});
    EXPECT_EQ(outcome.status, c.status) << c.why;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(c.says)) << c.why;
  }
}

TEST(RandomKernels, ShrinkToWhatTheFailureNeeds) {
  const TempFolder folder;
  run({RANDOM_KERNELS, "--shrink", folder.write("k.hip", kernel_with("RECORD(1, u32, kOnGpu);"))});
  const std::string small = read_file(folder / "k.small.hip");
  EXPECT_THAT(small, HasSubstr("RECORD(1"));
  EXPECT_THAT(small, Not(HasSubstr("RECORD(0")));
}

}  // namespace
}  // namespace wavetank::test
