// A load only starts when its instruction runs. A counter holds how many are under way, and a wait stops the wave until
// that is at most some number. Most kinds of load finish in the order in which they started, so such a load is done
// after a wait for N if at least N younger ones of its kind have started. Scalar loads finish in any order, so only a
// wait for 0 covers them.
//
// The same model serves for all paths at once when code is lowered, and for one wave as it runs.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Before gfx12, lgkmcnt is the sum of kLds and kScalar. Stores have a counter of their own from gfx10, which no
// register waits for.
enum class Counter : u8 { kVector, kLds, kScalar, kAsync, kTensor };
constexpr std::array kCounters = {Counter::kVector, Counter::kLds, Counter::kScalar, Counter::kAsync, Counter::kTensor};

using CounterSet = u8;
constexpr CounterSet only(Counter counter) { return 1 << u8(counter); }

// By Counter: the most that a wait lets stay under way.
using WaitLimits = std::array<std::optional<u8>, kCounters.size()>;

// The instruction that waits until at most `limit` are under way.
std::string wait_text(Gfx gfx, Counter counter, u32 limit);

// What one instruction has to do with the counters.
struct CounterUse {
  enum class Half : u8 { kBoth, kLow, kHigh };

  CounterUse(const CodeTraits& traits, const Site& site, const RegisterUse& use);

  bool waits() const { return limits != WaitLimits{}; }

  u64 pc = 0;
  WaitLimits limits;
  CounterSet counts_in = 0;  // A flat instruction has two, and its addresses decide which of them matter.
  bool is_flat = false;
  bool copies_lds = false;  // Between memory and LDS, past the registers.

  u32 first_loaded = 0, loaded_count = 0;  // In a RegisterSet.
  Half loaded_half = Half::kBoth;

  RegisterSet reads, writes;
  std::array<RegisterSet, 2> leaves_half;  // Those of which it does not touch the low half, and the high one.
  bool uses_all_lanes = false;
};

// Bytes of LDS that a copy reads or writes.
struct CopiedLds {
  u32 begin, end;
  bool is_written;
};

struct PendingLoad {
  // The register that `use` must not touch yet, if there is one.
  std::optional<u32> clash_with(const CounterUse& use) const;

  const CounterUse* load;
  Counter counter;
  u8 younger = 0;  // Always 0 for a scalar load.
  u64 lanes = ~u64{0};
  std::vector<CopiedLds> lds;
};

class PendingLoads {
 public:
  // For an instruction of that counter which is starting, whether or not it loads anything.
  void count(Counter counter);
  void add(PendingLoad started);
  void wait(const WaitLimits& limits);
  // Takes in what another path has. Returns whether that changed anything.
  bool merge(const PendingLoads& other);

  std::vector<PendingLoad> all;
};

// By site: whether some path reaches it with a load under way that it must not overtake. Loads that other code started
// are taken into account if `is_open`.
std::vector<bool> find_possible_clashes(const FlowGraph& graph, const std::vector<CounterUse>& uses, bool is_open);

}  // namespace wavetank
