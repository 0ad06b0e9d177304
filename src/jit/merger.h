// What the registers hold where paths meet.
//
// A loop is translated before it is known what comes round it, so the best is assumed of each register. If that turns
// out wrong, the whole kernel is translated again with a weaker assumption.
//
// Registers are dwords, but 64-bit values should stay whole. So each pair of dwords remembers the value that it was
// split from, and two that were merged side by side get a 64-bit merge when something first reads them as one.
#pragma once

#include <deque>

#include "jit/slopes.h"

namespace wavetank::jit {

// By register. Registers::index_of has the order.
using State = std::vector<Id>;

struct Arrival {
  Edge edge;
  State state;
};

enum class Assumption : u8 {
  kUnchanged,
  kNarrower,  // EXEC only loses lanes.
  kOffset,    // It changes by the same amount in all lanes.
  kVarying,
};

// By loop, register, and for a pair the other register.
using Assumptions = std::map<std::array<u32, 3>, Assumption>;

class Merger {
 public:
  Merger(Graph& graph, Slopes& slopes, Assumptions& assumptions)
      : graph_(graph), slopes_(slopes), assumptions_(assumptions) {}

  // These two start a block.
  State merge(std::vector<Arrival> arrivals, u32 loop_depth);
  State open_loop(u32 loop, Arrival entry, u32 loop_depth);
  void go_round(u32 loop, Arrival arrival);
  // Returns whether all assumptions have held.
  bool close_loops();

  Id join(Id low, Id high);
  std::array<Id, 2> split(Id whole);
  void note_pair(Id low, Id high, Id whole);

 private:
  struct Meeting {
    u32 block;
    std::optional<u32> loop;
    std::vector<Arrival> arrivals;
  };

  // One register, or one pair, at a meeting.
  struct Merged {
    size_t meeting;
    u32 low, high;  // The same for a single register.
  };

  struct Carried {
    Merged what;
    Assumption assumption;
    Id phi;
    Id entry;  // As the loop was translated with it. Joining the pair again may give the same value in another form.
  };

  size_t meet(std::vector<Arrival> arrivals, std::optional<u32> loop, u32 loop_depth);
  State state_at(size_t meeting);
  Id merged_value(const Merged& what);
  Id input(const Merged& what, size_t arrival);
  Id merge_inputs(std::vector<Id> inputs);
  Id carry(const Merged& what);
  bool close(const Carried& carried);
  bool is_exec(const Merged& what) const;
  Id uniform_part(Id value, Ty type);
  Id join_anew(Id low, Id high);

  Graph& graph_;
  Slopes& slopes_;
  Assumptions& assumptions_;
  std::deque<Meeting> meetings_;
  std::map<u32, size_t> meeting_of_loop_;
  std::vector<Carried> carried_;
  std::unordered_map<Id, Merged> merged_;
  std::unordered_map<u64, std::pair<Id, u32>> pairs_;  // With the block that knows them.
  u32 open_joins_ = 0;
};

}  // namespace wavetank::jit
