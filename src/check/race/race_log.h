// Turns conflicts into findings.
//
// A workgroup's waves take turns in a fixed order, so a race in LDS is reported as it is noticed. In global memory it
// is luck which side comes second, and how often. So there the bytes that race are collected until the launch ends, and
// a finding counts those.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "check/checker.h"
#include "check/race/global_history.h"

namespace wavetank::race {

// Two accesses that race on some of 64 bytes.
struct Race {
  std::array<Party, 2> parties;
  u64 line = 0;
  u64 bytes = 0;
  u64 harmful = 0;  // All of them, unless both are stores and leave the same values in some.

  bool is_first_guess_against_atomic() const {
    const auto is_excused = [](const Accessor& read, const Accessor& write) {
      return write.role != Role::kWrite && std::atomic_ref(read.is_first_guess).load();
    };
    return is_excused(*parties[0].accessor, *parties[1].accessor) ||
           is_excused(*parties[1].accessor, *parties[0].accessor);
  }

  // Stores and atomics do not race with each other on a synchronisation variable.
  bool is_between_writes() const { return writes(parties[0].accessor->role) && writes(parties[1].accessor->role); }
};

// Its members are safe to call from any thread.
class RaceLog {
 public:
  RaceLog(const CheckContext& context, const GlobalHistory& history);

  // The second party is the wave's.
  void add_in_lds(const Wave& wave, const Race& race);
  void add_in_global_memory(Race race);
  void history_is_full(const Wave& wave, u64 pc);

  void launch_starts();
  void launch_ends(u64 serial_number);
  void publish_all();

 private:
  using Key = std::tuple<const Accessor*, const Accessor*, u64>;

  struct Entry {
    u64 bytes = 0, harmful = 0;
    Race lowest;
  };

  using Entries = std::map<Key, Entry>;

  void publish(u64 group);

  Sightings& sightings_;
  const GlobalHistory& history_;
  const bool warns_of_same_values_, warns_of_full_history_;

  std::mutex mutex_;
  u32 running_ = 0;
  std::map<u64, Entries> groups_;  // By the launch's serial number, or kBetweenLaunches.
  std::map<Key, u64> counted_between_launches_;
};

}  // namespace wavetank::race
