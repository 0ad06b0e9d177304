#include <gtest/gtest.h>

#include "check/planted.h"

namespace wavetank::test {
namespace {

// With the wait checker beside it, which must find nothing in what the compiler wrote.
TEST(InitCheck, FindsEachPlantedBug) {
  for (const std::string& target : kPlantedTargets) {
    EXPECT_GE(PlantedKernels("init.hip", target).expect_marked_findings({"--check", "init,wait"}), 24U);
  }
}

TEST(InitCheck, FindsLocalVariablesWithoutOptimisation) {
  for (const std::string& target : kPlantedTargets) {
    EXPECT_GE(PlantedKernels("init_locals.hip", target, {"-O0"}).expect_marked_findings({"--check", "init,wait"}), 3U);
  }
}

TEST(ShuffleCheck, FindsEachPlantedBug) {
  for (const std::string& target : kPlantedTargets) {
    EXPECT_GE(PlantedKernels("shuffle.hip", target).expect_marked_findings({"--check", "sync"}), 4U);
  }
}

// At -O0 every value passes through scratch, and scalar registers are spilled to lanes.
TEST(ShuffleCheck, FollowsValuesThroughScratch) {
  for (const std::string& target : kPlantedTargets) {
    EXPECT_GE(PlantedKernels("shuffle.hip", target, {"-O0"}).expect_marked_findings({"--check", "init,sync,wait"}), 4U);
  }
}

}  // namespace
}  // namespace wavetank::test
