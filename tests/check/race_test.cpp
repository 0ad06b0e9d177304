#include <gtest/gtest.h>

#include "check/planted.h"

namespace wavetank::test {
namespace {

TEST(RaceCheck, FindsEachPlantedBug) {
  for (const std::string& target : kPlantedTargets) {
    EXPECT_GE(PlantedKernels("race.hip", target).expect_marked_findings({"--check", "race"}), 28U);
  }
}

TEST(RaceCheck, FindsThemInUnoptimisedCode) {
  EXPECT_GE(PlantedKernels("race.hip", "gfx90a", {"-O0"}).expect_marked_findings({"--check", "race"}), 28U);
}

TEST(RaceCheck, FollowsTheFencesOfEachMemoryModel) {
  for (const char* target : {"gfx803", "gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"}) {
    EXPECT_GE(PlantedKernels("fences.hip", target).expect_marked_findings({"--check", "race"}), 16U);
  }
}

TEST(RaceCheck, NamesBothWorkItemsAndCountsTheLanes) {
  const Outcome outcome =
      PlantedKernels("race.hip", "gfx90a").run({"--check", "race"}, {"fence_instead_of_barrier_bug"});
  EXPECT_EQ(outcome.status, 1);
  // The first wave has read s[64] to s[127] before the second writes them, and then the second reads the first's.
  for (const char* text : {"write-read race in LDS between two waves of a workgroup", "race:lds-race, 128 times",
                           "write of 4 bytes:\n  work-item    (64, 0, 0)",
                           "read of 4 bytes:\n  work-item    (63, 0, 0)", "The address is 256 bytes into LDS."}) {
    EXPECT_NE(outcome.err.find(text), std::string::npos) << text << '\n' << outcome.err;
  }
}

TEST(RaceCheck, ReportsTheSameWithAnyNumberOfThreads) {
  const PlantedKernels kernels("race_grids.hip", "gfx1100");
  EXPECT_EQ(kernels.expect_marked_findings({"--check", "race"}), 5U);
  const auto report = [&](const char* threads) {
    return kernels
        .run({"--check", "race", "--threads", threads}, {"all_write_and_read_bug", "one_late_writer_bug",
                                                         "two_values_bug", "overlapping_queues_bug", "in_lds_bug"})
        .err;
  };
  const std::string alone = report("1");
  for (const char* threads : {"2", "3", "8", "16"}) EXPECT_EQ(report(threads), alone) << threads;
}

TEST(RaceAndSyncChecks, WarnOnlyOnRequest) {
  for (const std::string& target : kPlantedTargets) {
    const PlantedKernels kernels("race_warnings.hip", target);
    EXPECT_EQ(kernels.expect_marked_findings({"--check", "race,sync", "--warn", "same-value,early-exit"}), 4U);
    const Outcome quiet =
        kernels.run({"--check", "race,sync"},
                    {"same_value_in_lds_bug", "same_values_in_global_memory_bug", "last_wave_ends_early_bug"});
    EXPECT_EQ(quiet.err, "");
    EXPECT_EQ(quiet.status, 0);
  }
}

TEST(SyncCheck, FindsBarriersThatDifferAndDeadlocks) {
  for (const char* target : {"gfx90a", "gfx1200"}) {
    EXPECT_GE(PlantedKernels("barriers.hip", target).expect_marked_findings({"--check", "sync"}), 6U);
  }
}

}  // namespace
}  // namespace wavetank::test
