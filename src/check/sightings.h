// How checkers report. They speak of addresses and program counters; the runtime turns those into source lines.
//
// A mistake is seldom made once. So each is counted by its place, and described only by the earliest work-item that
// makes it there. That keeps a repeat cheap, and the report the same however the workgroups were shared out.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "check/ledger.h"
#include "exec/wave.h"

namespace wavetank {

struct Dispatch;

// A kind of finding. Define each as a constant, since it is known by its address. The names are promises to users.
struct Mistake {
  std::string_view check, kind;
  bool is_warning = false;  // Report it only if CheckOptions::warns_of its kind.
};

// One work-item's part in a mistake.
struct Witness {
  std::string action;  // Heads it where there are several: "write of 4 bytes". Otherwise it may be empty.
  WavePosition where;
};

Witness witness(const Wave& wave, u64 pc, std::optional<u32> lane, std::string action = {});
// For a wave that may have ended. Both indices count along x, then y, then z.
Witness past_witness(const Kernel& kernel, const Dim3& grid, const Dim3& workgroup_size, u64 pc, u64 workgroup,
                     u32 workitem, std::string action);

// Its words must be the same on every run, so they hold no global addresses.
struct Sighting {
  std::string message;             // One clause in lower case, with no place in it.
  std::vector<Witness> accesses;   // The first names the kernel. With none it is the host's, and has its stack.
  std::optional<u64> address;      // In global memory. The report says where that is, and who allocated it.
  std::vector<std::string> notes;  // Whole sentences.

  Ledger::Entry owner;                    // What `address` is measured from. By default, the ledger's nearest.
  std::optional<Access> faulting_access;  // The device could not reach `address`, and the runtime can tell why.
  bool ends_process = false;
  HostStack host_stack;
};

// Mistakes in one kernel with the same program counters, in either order, are at one place.
struct Occurrence {
  const Mistake& mistake;
  const Wave& wave;
  u64 pc = 0;
  u64 lanes = 1;  // Each adds one to the count.
  u64 other_pc = 0;
  // The occurrence with the least is described. By default it is the workgroup's index, then the wave's, then the lane.
  // Give one if it depends on the schedule which wave notices, as it does for a race.
  std::optional<std::array<u64, 2>> rank;
};

// All members are safe to call from any thread.
class Sightings {
 public:
  struct Counted {
    // The kernel's descriptor, the mistake and the program counters. For the host's mistakes all but one are zero.
    using Place = std::tuple<u64, const Mistake*, u64, u64>;

    Place place;
    u64 count = 0;
    std::array<u64, 2> rank{};
    Sighting sighting;
  };

  struct Outlet {
    std::function<void(const std::vector<Counted>&)> publish;
    std::function<void()> end_run;  // Does not return.
  };

  Sightings(const Ledger& ledger, Outlet outlet) : ledger_(ledger), outlet_(std::move(outlet)) {}

  // `describe` returns a Sighting. It is seldom called, and must not report.
  template <typename Describe>
  void report(const Occurrence& occurrence, const Describe& describe) {
    count(occurrence, std::cref(describe));
  }
  // For a mistake that the checker has counted and described by itself. It is published at once.
  void report_finished(const Mistake& mistake, Sighting sighting, u64 times);
  // For a mistake in the call that the host is making, or in none if `sighting` comes with an owner and no address.
  void report_from_host(const Mistake& mistake, Sighting sighting, u64 times = 1);

  // After reporting what the program cannot go on from, such as a deadlock. It ends the process.
  void end_run() const { outlet_.end_run(); }

  // For the runtime. A dispatch's sightings are published when it ends.
  void publish(const Dispatch& dispatch);
  void publish_all();

 private:
  void count(const Occurrence& occurrence, const std::function<Sighting()>& describe);
  void find_owner(Sighting& sighting) const;
  void publish(u64 first_dispatch, u64 last_dispatch);

  const Ledger& ledger_;
  const Outlet outlet_;
  std::mutex mutex_;
  std::map<u64, std::map<Counted::Place, Counted>> by_dispatch_;  // By serial number.
};

}  // namespace wavetank
