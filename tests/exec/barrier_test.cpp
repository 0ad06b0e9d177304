// Split and named barriers.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gpu.h"

namespace wavetank::test {
namespace {

using testing::ElementsAre;

// `note n` appends the number to a log, with ten times the wave's. `only n` skips to the next "1:" in other waves.
constexpr const char* kMacros = R"(
.macro note what
  s_cselect_b32 s9, 1, 0
  s_mov_b32 s10, \what
  s_mul_i32 s11, s8, 10
  s_add_co_u32 s10, s10, s11
  v_mov_b32 v1, 0
  v_mov_b32 v2, 4
  v_mov_b32 v3, s10
  global_atomic_add_u32 v2, v1, v2, s[0:1] th:TH_ATOMIC_RETURN
  global_store_b32 v2, v3, s[0:1] offset:4
.endm
.macro note_scc
  note s9
.endm
.macro only wave
  s_cmp_eq_u32 s8, \wave
  s_cbranch_scc0 1f
.endm
)";

struct Logged {
  Logged(const std::string& target, u32 waves, const std::string& code, const std::string& settings = {})
      : gpu(1, target) {
    const std::span<u32> words = gpu.allocate<u32>(64);
    const KernelText kernel{"s_bfe_u32 s8, ttmp8, 0x50019\ns_mov_b64 exec, 1\n" + code, settings};
    Launch launch = gpu.prepare(gpu.load({kernel}, kMacros)[0], address_of(words));
    launch.grid[0] = launch.workgroup[0] = waves * gpu.lanes;
    fault = gpu.run(launch);
    log.assign(&words[1], &words[1 + words[0] / 4]);
  }

  size_t place_of(u32 entry) const { return std::ranges::find(log, entry) - log.begin(); }

  Gpu gpu;
  std::optional<Fault> fault;
  std::vector<u32> log;
};

TEST(SplitBarriers, LetAWaveWorkBetweenItsSignalAndItsWait) {
  for (const std::string& target : targets_between(Gfx::k12)) {
    // The first wave can end the second's loop only if its signal has not stopped it.
    const Logged run(target, 2, R"(
      only 1
      2: s_sleep 1
      s_load_b32 s4, s[0:1], 0 scope:SCOPE_DEV
      s_cmp_eq_u32 s4, 0
      s_cbranch_scc1 2b
      note 0
      1: s_barrier_signal_isfirst -1
      note_scc
      s_barrier_wait -1
      note 5)");
    ASSERT_FALSE(run.fault) << run.fault->message;
    EXPECT_THAT(run.log, testing::UnorderedElementsAre(1, 10, 10, 5, 15)) << target;
    EXPECT_LT(run.place_of(10), run.place_of(5)) << target;
  }
}

TEST(SplitBarriers, ThatNobodySignalsAreADeadlock) {
  for (const std::string& target : targets_between(Gfx::k12)) {
    const Logged run(target, 2, "only 0\ns_barrier_signal -1\n1: s_barrier_wait -1\nnote 1");
    ASSERT_TRUE(run.fault) << target;
    EXPECT_EQ(run.fault->kind, Fault::Kind::kDeadlock);
    EXPECT_THAT(run.fault->where.instruction, testing::StartsWith("s_barrier_wait"));
    EXPECT_THAT(run.log, ElementsAre());
  }
}

TEST(SplitBarriers, ShowTheirCountsAndIgnoreNamedOnesThatWereNotAskedFor) {
  for (const std::string& target : targets_between(Gfx::k12)) {
    const Logged run(target, 3, R"(
      only 0
      s_barrier_signal -1
      s_get_barrier_state s4, -1
      note s4
      s_mov_b32 m0, 0x20001
      s_barrier_init m0
      s_barrier_join m0
      s_barrier_wait 1
      s_get_barrier_state s4, 1
      note s4
      s_barrier_leave
      s_barrier_signal -3
      s_barrier_wait -3
      s_endpgm
      1: s_barrier_signal -1
      s_barrier_wait -1)");
    ASSERT_FALSE(run.fault) << run.fault->message;
    EXPECT_THAT(run.log, ElementsAre(0x1'0031, 0)) << target << ": one signal from three members";
  }
}

TEST(NamedBarriers, HoldOnlyTheirMembers) {
  // Waves 0 and 2 meet twice at barrier 3, while wave 1 waits for all at the workgroup's.
  const Logged run("gfx1250", 3, R"(
    only 0
    s_mov_b32 m0, 0x20003
    s_barrier_init m0
    1: s_barrier_signal -1
    s_barrier_wait -1
    s_cmp_eq_u32 s8, 1
    s_cbranch_scc1 1f
    s_barrier_join 3
    .irp round, 1, 2
      note \round
      s_barrier_signal 3
      s_wakeup_barrier 3
      s_barrier_wait 1
    .endr
    note 3
    s_barrier_leave
    s_cselect_b32 s4, 7, 6
    note s4
    1: s_barrier_signal -1
    s_barrier_wait -1)",
                   "named_barrier_count=1");
  ASSERT_FALSE(run.fault) << run.fault->message;
  ASSERT_EQ(run.log.size(), 8);
  for (const u32 round : {1, 2})
    EXPECT_LT(std::max(run.place_of(round), run.place_of(20 + round)),
              std::min(run.place_of(round + 1), run.place_of(21 + round)));
  EXPECT_EQ(run.log.back() % 10, 7) << "SCC tells the last to leave";
  EXPECT_EQ(std::ranges::count_if(run.log, [](u32 entry) { return entry % 10 == 6; }), 1);
}

TEST(NamedBarriers, TakeSignalsFromAProducerThatHasNotJoined) {
  const Logged run("gfx1250", 2, R"(
    only 0
    s_barrier_join 1
    s_mov_b32 m0, 0x20001
    s_barrier_signal m0
    s_barrier_wait 1
    note 2
    s_endpgm
    1: s_sleep 1
    note 1
    s_mov_b32 m0, 0x20001
    s_barrier_signal m0)",
                   "named_barrier_count=1");
  ASSERT_FALSE(run.fault) << run.fault->message;
  EXPECT_THAT(run.log, ElementsAre(11, 2));
}

}  // namespace
}  // namespace wavetank::test
