// The race checker's data structures against the plainest models of them.
#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "check/race/global_history.h"

namespace wavetank::race {
namespace {

// The history never touches the memory itself.
constexpr u64 kBase = u64{1} << 40;

TEST(RaceClock, JoinsAsAMapWould) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::array<Clock, 4> clocks;
  std::array<std::map<u64, u32>, 4> models;
  std::vector<u64> keys = {0, 1, ~u64{0}, tasks_key(0)};
  for (int i = 0; i < 40; ++i) keys.push_back(random() >> random() % 64);
  for (u32 round = 0; round < 2000; ++round) {
    const size_t one = random() % 4, other = random() % 4;
    if (round % 5 == 0) {
      clocks[one].join(clocks[other]);
      for (const auto& [key, count] : models[other]) models[one][key] = std::max(models[one][key], count);
    } else {
      const u64 key = keys[random() % keys.size()];
      const u32 count = random() % (round + 1);
      clocks[one].raise(key, count);
      models[one][key] = std::max(models[one][key], count);
    }
    for (const u64 key : keys) ASSERT_EQ(clocks[other].at(key), models[other][key]) << round;
  }
}

TEST(RaceFootprint, HasTheBytesOfItsLanes) {
  for (const u32 bytes : {1, 2, 4, 12, 16}) {
    for (const i32 stride : {0, 1, 4, -4, 6, 12, -20, 64, 68, 256, -260, 272, 5000}) {
      for (const u32 offset : {0, 3, 252}) {
        const LaneRun run{kBase + offset, stride, 5, 40};
        std::map<u64, std::set<u32>> expected;
        for (u32 nth = 0; nth < run.lanes; ++nth)
          for (u32 byte = 0; byte < bytes; ++byte) expected[run.address_of(nth) + byte].insert(run.first_lane + nth);
        for_each_footprint(run, bytes, granule_of({&run, 1}, bytes), [&](const Footprint& footprint) {
          for (u64 line = footprint.line; line < footprint.end(); line += 64) {
            for (const u32 byte : LanesOf(footprint.mask_in(line, kByte))) {
              const auto lanes = expected.extract(line + byte);
              ASSERT_TRUE(lanes &&
                          lanes.mapped().contains(footprint.lanes.lane_at(line + byte - footprint.line, bytes)))
                  << bytes << ' ' << stride << ' ' << offset;
            }
          }
        });
        EXPECT_TRUE(expected.empty()) << bytes << ' ' << stride << ' ' << offset;
      }
    }
  }
}

class History {
 public:
  explicit History(u64 bytes) : region{.begin = kBase, .size = bytes, .kind = Region::Kind::kDeviceAllocation} {
    history.expect(region);
  }

  // The host waits for none of them.
  void next_launch() {
    LaunchRecord record{.serial_number = ++launches_, .task = {{0, launches_}}};
    record.task.follows.add({0, launches_ - 1});
    launch_ = std::make_shared<LaunchRecord>(record);
  }

  // They last until the next call.
  const std::vector<Conflict>& add(const Accessor& accessor, const Moment& moment, const LaneRun& run, u32 bytes) {
    conflicts_.clear();
    const WaveAccess access{
        site_, step_, MemorySpace::kGlobal, bytes, 0, 0, {&run, 1}, run.address, run.address_of(run.lanes - 1) + bytes};
    const Viewpoint view{&launch_, moment, moment.phase};
    if (history.prepare(accessor, access, view, false, *cache_))
      is_complete &= history.add(accessor, access.runs, bytes, view, false, *cache_, conflicts_);
    return conflicts_;
  }

  const Region region;
  GlobalHistory history;
  bool is_complete = true;

 private:
  const Step step_;
  const AccessSite site_;
  const std::unique_ptr<GlobalHistory::Cache> cache_ = std::make_unique<GlobalHistory::Cache>();
  std::vector<Conflict> conflicts_;
  u64 launches_ = 0;
  std::shared_ptr<const LaunchRecord> launch_;
};

// By pair of instructions and byte: the lowest pair of workgroups that race there.
class LowestRaces : public std::map<std::array<u64, 3>, std::pair<u32, u32>> {
 public:
  void add(u64 pc, u64 other_pc, u64 address, u32 workgroup, u32 other_workgroup) {
    const std::pair<u32, u32> pair = std::minmax(workgroup, other_workgroup);
    auto& lowest = try_emplace({std::min(pc, other_pc), std::max(pc, other_pc), address}, pair).first->second;
    lowest = std::min(lowest, pair);
  }
};

TEST(RaceHistory, FindsTheLowestPairInAnyOrder) {
  struct Made {
    const Accessor* accessor;
    Moment moment;
    LaneRun run;
    u32 bytes;
  };
  const std::array<Accessor, 5> accessors = {
      {{Role::kRead, 4}, {Role::kRead, 8}, {Role::kRead, 12}, {Role::kWrite, 16}, {Role::kUpdate, 20}}};
  for (u32 seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::vector<Made>> workgroups(8);
    std::multimap<u64, Made> by_byte;
    for (u32 workgroup = 0; workgroup < workgroups.size(); ++workgroup) {
      for (u32 turn = 0; turn < 12; ++turn) {
        const Accessor& accessor = accessors[random() % (random() % 3 == 0 ? 5 : 3)];
        const u32 bytes = accessor.pc == 8 ? 1 : 4;
        const LaneRun run{kBase + 240 + random() % 6 * bytes, i32(random() % 3 * bytes), 0, u8(1 + random() % 3)};
        const Made& made =
            workgroups[workgroup].emplace_back(Made{&accessor, {workgroup, turn / 4, 0, turn % 4}, run, bytes});
        for (u32 byte = 0; byte < run.lanes * bytes; ++byte)
          by_byte.emplace(run.address_of(byte / bytes) + byte % bytes, made);
      }
    }
    LowestRaces expected;
    for (auto one = by_byte.begin(); one != by_byte.end(); ++one) {
      for (auto other = std::next(one); other != by_byte.end() && other->first == one->first; ++other) {
        const Moment &first = one->second.moment, &second = other->second.moment;
        if (first.workgroup == second.workgroup && (first.wave == second.wave || first.phase != second.phase)) continue;
        if (conflict(one->second.accessor->role, other->second.accessor->role))
          expected.add(one->second.accessor->pc, other->second.accessor->pc, one->first, first.workgroup,
                       second.workgroup);
      }
    }

    History history(kPageBytes);
    history.next_launch();
    LowestRaces found;
    std::vector<size_t> order, done(workgroups.size());
    for (size_t workgroup = 0; workgroup < workgroups.size(); ++workgroup) order.insert(order.end(), 12, workgroup);
    if (seed % 4 != 0) std::ranges::shuffle(order, random);
    for (const size_t workgroup : order) {
      const Made& made = workgroups[workgroup][done[workgroup]++];
      for (const Conflict& with : history.add(*made.accessor, made.moment, made.run, made.bytes))
        for (u64 line = with.footprint.line; line < with.footprint.end(); line += 64)
          for (const u32 byte :
               LanesOf(with.footprint.mask_in(line, kByte) & with.earlier.footprint.mask_in(line, kByte)))
            found.add(made.accessor->pc, with.earlier.accessor->pc, line + byte, workgroup,
                      with.earlier.moment.workgroup);
    }
    ASSERT_TRUE(history.is_complete);
    ASSERT_FALSE(expected.empty());
    ASSERT_EQ(found, expected) << seed;
  }
}

TEST(RaceHistory, StaysWithinEightTimesTheMemoryAndStopsGrowing) {
  constexpr u32 kBytes = Budget::kFreePages * kPageBytes;
  const struct {
    const char* why;
    Role role;
    u32 bytes, lanes;
    double most;
    bool is_complete;
  } cases[] = {
      {"reads are only noted", Role::kRead, 4, 64, 0.6, true},
      {"whole waves in order are cheap", Role::kWrite, 4, 64, 0.7, true},
      {"bytes have shorter lines", Role::kWrite, 1, 64, 2.2, true},
      {"single dwords would need more than there is", Role::kUpdate, 4, 1, 8, false},
  };
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  for (const auto& one : cases) {
    History history(kBytes);
    const Accessor accessor{one.role};
    const size_t before = allocated();
    u64 after_two = 0;
    for (int launch = 1; launch <= (one.is_complete ? 5 : 1); ++launch) {
      history.next_launch();
      for (u32 wave = 0; wave < kBytes / one.bytes / one.lanes; ++wave)
        history.add(accessor, {.workgroup = wave},
                    {kBase + wave * one.lanes * one.bytes, i32(one.bytes), 0, u8(one.lanes)}, one.bytes);
      EXPECT_LE(allocated() - before, one.most * kBytes) << one.why;
      if (launch == 2) after_two = history.history.bytes();
    }
    if (one.is_complete) EXPECT_EQ(history.history.bytes(), after_two) << one.why;
    EXPECT_EQ(history.is_complete, one.is_complete) << one.why;
    history.history.forget(history.region);
    EXPECT_EQ(history.history.bytes(), 0U) << one.why;
  }
}

}  // namespace
}  // namespace wavetank::race
