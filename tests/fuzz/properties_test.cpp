// Runs the fuzzers' targets on mutations of the seeds, the same ones in every run.
#include <gtest/gtest.h>

#include <algorithm>

#include "exec/host_handlers.h"
#include "support/process.h"
#include "targets.h"

namespace wavetank::fuzz {
namespace {

// Changes a few bytes, often to what a size or an offset should not be.
void damage(std::string& bytes, Random& random) {
  constexpr u64 kValues[] = {0, 1, 0x80, 0xffff, 0x7fffffff, 0xffffffff, u64{1} << 63, ~u64{0}};
  for (u32 left = 1 + random() % 4; left != 0; --left) {
    const size_t width = 1 << random() % 4, at = random() % bytes.size() / width * width;
    const u64 value = random() % 2 == 0 ? kValues[random() % std::size(kValues)] : random();
    std::memcpy(&bytes[at], &value, std::min(width, bytes.size() - at));
  }
  if (random() % 16 == 0) bytes.resize(random() % bytes.size());
}

bool jit_can_run() { return &host_handlers() != find_host_handlers("baseline"); }

class Properties : public testing::TestWithParam<Target> {};

TEST_P(Properties, HoldForChangedSeeds) {
  const Target& target = GetParam();
  if (target.run == fuzz_engines && !jit_can_run()) GTEST_SKIP() << "the JIT needs AVX2";
  const u32 rounds = target.run == fuzz_engines ? 12 : target.takes_programs() ? 200 : 1000;
  std::vector<std::filesystem::path> seeds(
      std::filesystem::directory_iterator(std::filesystem::path(WAVETANK_SEEDS) / target.seeds), {});
  std::ranges::sort(seeds);
  Random random;  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  u32 accepted = 0, refused = 0;
  for (u32 round = 0; round < rounds; ++round) {
    const std::filesystem::path& seed = seeds[random() % seeds.size()];
    std::string input = test::read_file(seed);
    if (target.takes_programs()) mutate_program(input, random);
    if (!target.takes_programs() || random() % 4 == 0) damage(input, random);
    const ByteView view(input.data(), input.size());
    EXPECT_NO_THROW(++(target.run(view) ? accepted : refused))
        << seed << ", round " << round << '\n'
        << (target.takes_programs() ? describe_program(view) : "");
  }
  EXPECT_GT(accepted, 0);
  EXPECT_GT(refused, 0);
}

// Otherwise mutation would start from files that no reader gets far with.
TEST(Seeds, AreAccepted) {
  for (const Target& target : kTargets) {
    // The loader takes only linked code objects, and a compiler's code needs more than a frame gives it.
    if (target.run == fuzz_loader || target.takes_programs()) continue;
    for (const auto& seed : std::filesystem::directory_iterator(std::filesystem::path(WAVETANK_SEEDS) / target.seeds)) {
      const std::string input = test::read_file(seed);
      EXPECT_TRUE(target.run({input.data(), input.size()})) << seed;
    }
  }
}

// On gfx1030 in waves of 64, lane 56 gives v_dot2_f32_f16 the halves 0x7c01 and 0x7e00. Which of these NaNs each engine
// passes on depends on the build, and v_frexp_mant_f16 takes the low half of the result for a number.
TEST(Engines, MayDifferInWhatIsMadeOfANansBits) {
  if (!jit_can_run()) GTEST_SKIP() << "the JIT needs AVX2";
  constexpr u32 kInput[] = {10, 0xcc13400d, 0x1c1a1909, 0x7e04b2fa, 0xff04000d};
  EXPECT_TRUE(fuzz_engines({kInput, sizeof kInput}));
}

INSTANTIATE_TEST_SUITE_P(Each, Properties, testing::ValuesIn(kTargets),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace wavetank::fuzz
