#include <gtest/gtest.h>

#include "check/planted.h"

namespace wavetank::test {
namespace {

TEST(MemoryCheck, FindsEachPlantedBug) {
  for (const std::string& target : kPlantedTargets) {
    EXPECT_GE(PlantedKernels("memory.hip", target).expect_marked_findings({"--check", "memory"}), 29U);
  }
}

}  // namespace
}  // namespace wavetank::test
