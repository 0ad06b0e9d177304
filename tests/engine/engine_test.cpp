#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "engine/fake_toolchain.h"
#include "engine/policy.h"
#include "exec/gpu.h"
#include "exec/observer.h"
#include "support/process.h"

namespace wavetank::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// The manual's encoding of `s_nop N`.
constexpr u32 nop(u32 count) { return 0xbf800000 | count; }

class EngineTest : public testing::Test {
 protected:
  // As a new process would be.
  void start(EngineKind kind, const HostShare& host = {}) {
    engine.reset();
    options.kind = kind;
    fakes = std::make_shared<Fakes>();
    fakes->identity = identity;
    engine.emplace(options, gpu.memory, host, fakes->toolchain());
  }

  // Of the kernel that starts with nop(which).
  Launch prepare(u32 which = 0) {
    Launch launch = gpu.prepare(descriptors.at(which));
    engine->adopt(*launch.kernel, "_Z5scalePf", 8);
    return launch;
  }

  static void heat(const Launch& launch, Duration time) { launch.kernel->compiled->count_time({kLayout}, time); }
  static bool is_compiled(const Launch& launch) { return launch.kernel->compiled->entry(kLayout) != nullptr; }

  // Lets the engine afford anything, as if compiled code had saved an hour.
  static void make_rich(const Launch& launch) { launch.kernel->compiled->count_time({kLayout, true}, 1h); }

  Launch hot(u32 which = 0, Duration time = 1s) {
    Launch launch = prepare(which);
    make_rich(launch);
    heat(launch, time);
    return launch;
  }

  static constexpr IdLayout kLayout = IdLayout::of({32, 1, 1}, 32);

  const TempFolder cache;
  Gpu gpu{2, "gfx1100"};  // Its waves would run as twins.
  const std::vector<u64> descriptors = gpu.load({{"s_nop 0"}, {"s_nop 1"}, {"s_nop 2"}});
  EngineOptions options{.cache_folder = cache / "kernels"};
  std::string identity = "one";
  std::shared_ptr<Fakes> fakes;
  std::optional<Engine> engine;
};

TEST_F(EngineTest, JitRunsEveryWaveAsCompiledCodeAndCompilesOnceForEachLayout) {
  start(EngineKind::kJit);
  Launch launch = prepare(2);
  launch.workgroup = {64, 1, 1};
  launch.grid = {64 * 100, 1, 1};
  gpu.finish(launch);
  EXPECT_EQ(fakes->waves, 200);
  EXPECT_EQ(fakes->last_lanes, 32);
  EXPECT_EQ(fakes->last_word, nop(2));
  EXPECT_EQ(fakes->compiling.entered, 1);

  // The workgroup at the grid's edge is 4 wide, so its IDs lie differently.
  launch.workgroup = {8, 8, 1};
  launch.grid = {12, 8, 1};
  gpu.finish(launch);
  EXPECT_EQ(fakes->waves, 200 + 2 + 1);
  EXPECT_EQ(fakes->compiling.entered, 3);
}

TEST_F(EngineTest, JitFaultsIfTheCompilerFailsAndAutoGoesOn) {
  start(EngineKind::kJit);
  fakes->fails = true;
  const std::optional<Fault> fault = gpu.run(prepare());
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind, Fault::Kind::kNotCompiled);
  EXPECT_THAT(fault->message, HasSubstr("out of ideas"));

  start(EngineKind::kAuto);
  fakes->fails = true;
  const Launch launch = hot();
  engine->catch_up();
  heat(launch, 1s);
  engine->catch_up();
  gpu.finish(launch);
  EXPECT_EQ(fakes->compiling.entered, 1) << "it is not tried again";
}

TEST_F(EngineTest, TheInterpreterRunsWhatIsDeclinedOrObserved) {
  start(EngineKind::kJit);
  fakes->declines = true;
  gpu.finish(prepare());
  EXPECT_EQ(fakes->translating.entered, 1);

  fakes->declines = false;
  Observer observer;
  const Launch observed = gpu.prepare(descriptors[0]);
  observe_kernel(*observed.kernel, {&observer});
  engine->adopt(*observed.kernel, "observed", 8);
  gpu.finish(observed);
  EXPECT_EQ(fakes->translating.entered, 1);

  start(EngineKind::kInterpreter);
  EXPECT_EQ(prepare().kernel->compiled, nullptr);
}

TEST_F(EngineTest, ADispatchChangesOverWhileItRuns) {
  start(EngineKind::kAuto);
  // Each wave takes the interpreter a millisecond or so. All of them would take it minutes.
  constexpr u32 kWaves = 200'000;
  Launch launch = gpu.prepare({"s_mov_b32 s4, 200000\n 1: s_sub_u32 s4, s4, 1\n s_cbranch_scc0 1b"});
  engine->adopt(*launch.kernel, "loop", 16);
  make_rich(launch);
  launch.grid = {32 * kWaves, 1, 1};
  gpu.finish(launch);
  EXPECT_GT(fakes->waves, 0);
  EXPECT_LT(fakes->waves, kWaves);
}

TEST_F(EngineTest, ColdKernelsAreLeftAloneAndWarmOnesOnlyLookedUp) {
  start(EngineKind::kAuto);
  const Launch cold = hot(0, 10us);
  engine->catch_up();
  EXPECT_EQ(fakes->translating.entered, 0);
  EXPECT_TRUE(std::filesystem::is_empty(cache.path()));

  const Launch warm = hot(1, 3ms);
  engine->catch_up();
  EXPECT_EQ(fakes->translating.entered, 1);
  EXPECT_EQ(fakes->loads, 0);
}

TEST_F(EngineTest, TheHottestIsCompiledFirst) {
  start(EngineKind::kAuto);
  fakes->translating.is_shut = true;
  const Launch launches[] = {hot(0, 1s), hot(1, 3s), hot(2, 2s)};
  fakes->translating.is_shut = false;
  engine->catch_up();
  EXPECT_THAT(fakes->compiled_words, ElementsAre(nop(1), nop(2), nop(0)));
}

TEST_F(EngineTest, ALaterRunTakesCodeFromTheCacheUnlessAnythingDiffers) {
  start(EngineKind::kJit);
  gpu.finish(prepare(1));

  start(EngineKind::kAuto);
  const Launch warm = hot(1, 3ms);
  engine->catch_up();
  gpu.finish(warm);
  EXPECT_EQ(fakes->last_word, nop(1));
  EXPECT_EQ(fakes->loads, 0);

  start(EngineKind::kJit);
  gpu.finish(prepare(2));
  EXPECT_EQ(fakes->last_word, nop(2)) << "another kernel";

  identity = "another build or CPU";
  start(EngineKind::kJit);
  gpu.finish(prepare(1));
  EXPECT_EQ(fakes->compiling.entered, 1);
}

TEST_F(EngineTest, DamagedCodeIsCompiledAgain) {
  start(EngineKind::kJit);
  gpu.finish(prepare(1));
  for (const auto& file : std::filesystem::directory_iterator(options.cache_folder))
    if (file.path().extension() == ".code") std::fstream(file.path()).seekp(1).put(7);
  for (const int compiles : {1, 0}) {
    start(EngineKind::kJit);
    gpu.finish(prepare(1));
    EXPECT_EQ(fakes->last_word, nop(1));
    EXPECT_EQ(fakes->compiling.entered, compiles);
  }
}

// Each run is too short to compile anything for itself.
TEST_F(EngineTest, RepeatedShortRunsFillTheCache) {
  const auto run = [&](const HostShare& host) {
    start(EngineKind::kAuto, host);
    engine->catch_up();
    const int compiled_at_start = fakes->compiling.entered;
    std::this_thread::sleep_for(3 * cost_of_compiling(0));  // As HIP takes to start.
    fakes->fails = true;
    const Launch launch = hot(1, cost_of_compiling(0) * 2 / 5);
    engine->catch_up();
    return std::pair(compiled_at_start, is_compiled(launch));
  };
  EXPECT_EQ(run({2, 2}), std::pair(0, false));
  EXPECT_EQ(run({2, 2}), std::pair(0, false)) << "one run's heat is too little";
  EXPECT_EQ(run({1, 1}), std::pair(0, false)) << "a single core has no time to spare";
  EXPECT_EQ(run({2, 2}), std::pair(1, true));
  EXPECT_EQ(run({2, 2}), std::pair(0, true));
}

TEST_F(EngineTest, CodeIsNeverWritableAndGoesWithItsKernel) {
  start(EngineKind::kAuto);
  Launch launch = hot();
  engine->catch_up();
  engine.reset();
  const u64 code = reinterpret_cast<u64>(fakes->last_bound.load());
  EXPECT_TRUE(find_in_process(code, Access::kExecute));
  EXPECT_FALSE(find_in_process(code, Access::kWrite));
  launch = {};
  EXPECT_FALSE(find_in_process(code, Access::kRead));
}

TEST_F(EngineTest, UnloadingAndDestroyingWaitForATranslation) {
  const std::function<void(Launch&)> endings[] = {
      [](Launch& launch) { launch = {}; },
      [&](Launch&) { engine.reset(); },
      [&](Launch& launch) {
        const Region code = *gpu.memory.nearest(launch.kernel->entry);
        gpu.memory.remove(code.begin, code.size);
      },
  };
  for (const auto& end : endings) {
    start(EngineKind::kAuto);
    fakes->translating.is_shut = true;
    Launch launch = hot();
    ASSERT_TRUE(eventually([&] { return fakes->translating.entered == 1; }));
    const std::future<void> ended = std::async(std::launch::async, [&] { end(launch); });
    EXPECT_EQ(ended.wait_for(30ms), std::future_status::timeout);
    fakes->translating.is_shut = false;
  }
}

TEST_F(EngineTest, UnloadedCodeIsNotTranslated) {
  start(EngineKind::kAuto);
  const Launch launch = prepare();
  const Region code = *gpu.memory.nearest(launch.kernel->entry);
  gpu.memory.remove(code.begin, code.size);
  make_rich(launch);
  heat(launch, 1s);
  engine->catch_up();
  EXPECT_EQ(fakes->translating.entered, 0);
}

TEST_F(EngineTest, NothingWaitsForTheCompilerAndItsWorkIsKept) {
  start(EngineKind::kAuto);
  fakes->compiling.is_shut = true;
  Launch launch = hot(1);
  ASSERT_TRUE(eventually([&] { return fakes->compiling.entered == 1; }));
  launch = {};
  engine.reset();
  EXPECT_TRUE(fakes->compiled_words.empty());
  fakes->compiling.is_shut = false;
  ASSERT_TRUE(eventually([&] { return fakes.use_count() == 1; })) << "the thread ends";
  EXPECT_EQ(fakes->last_bound, nullptr);

  start(EngineKind::kJit);
  gpu.finish(prepare(1));
  EXPECT_EQ(fakes->loads, 0);
}

TEST_F(EngineTest, StoppingReleasesAWorkerThatWaitsForCode) {
  start(EngineKind::kJit);
  fakes->compiling.is_shut = true;
  gpu.start(prepare());
  ASSERT_TRUE(eventually([&] { return fakes->compiling.entered == 1; }));
  engine->stop();
  EXPECT_FALSE(gpu.wait());
  EXPECT_EQ(fakes->waves, 0);
  engine.reset();
  fakes->compiling.is_shut = false;
  gpu.scheduler.reset();
  EXPECT_TRUE(eventually([&] { return fakes.use_count() == 1; }));
}

TEST_F(EngineTest, TheChildOfAForkWaitsForNoThread) {
  start(EngineKind::kAuto);
  fakes->translating.is_shut = true;
  Launch launch = hot();
  ASSERT_TRUE(eventually([&] { return fakes->translating.entered == 1; }));
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    launch = {};
    engine.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  fakes->translating.is_shut = false;
}

TEST_F(EngineTest, PerfGetsNamesOnlyIfAsked) {
  const std::string map = fmt::format("/tmp/perf-{}.map", getpid());
  std::filesystem::remove(map);
  start(EngineKind::kJit);
  gpu.finish(prepare());
  EXPECT_FALSE(std::filesystem::exists(map));

  options.writes_perf_map = true;
  start(EngineKind::kJit);
  gpu.finish(prepare());
  EXPECT_EQ(read_file(map), fmt::format("{:x} 6 scale\n", reinterpret_cast<u64>(fakes->last_bound.load())));
  std::filesystem::remove(map);
}

}  // namespace
}  // namespace wavetank::test
