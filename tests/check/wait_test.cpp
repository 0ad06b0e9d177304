#include <gtest/gtest.h>

#include "check/planted.h"

namespace wavetank::test {
namespace {

// Each has an encoding of its waits, or counters, of its own.
TEST(WaitCheck, FindsEachPlantedBug) {
  for (const std::string target : {"gfx90a", "gfx1030", "gfx1100", "gfx1200"}) {
    EXPECT_GE(PlantedKernels("wait.hip", target).expect_marked_findings({"--check", "wait"}), 13U);
  }
}

TEST(WaitCheck, FollowsLoadsIntoLds) {
  for (const std::string target : {"gfx90a", "gfx1030", "gfx1250"}) {
    EXPECT_GE(PlantedKernels("wait_lds.hip", target).expect_marked_findings({"--check", "wait"}), 3U);
  }
}

}  // namespace
}  // namespace wavetank::test
