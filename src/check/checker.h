// A checker is an Observer that also hears of what the host does. To add one, see docs/architecture.md.
#pragma once

#include "check/checks.h"
#include "check/host_order.h"
#include "check/ledger.h"
#include "check/sightings.h"
#include "exec/observer.h"

namespace wavetank {

// All of it outlives the checkers.
struct CheckContext {
  const CheckOptions& options;
  Sightings& sightings;
  Ledger& ledger;
};

// Contiguous bytes that the runtime is about to copy or fill. HIP also copies and fills with kernels of its own, and
// the host may write to any allocation without a word to anyone.
struct HostTransfer {
  const Task& task;
  u64 to = 0;               // Without kAliasBit. Either end may be ordinary host memory.
  std::optional<u64> from;  // None for a fill.
  u64 size = 0;
};

// Its members are called on any thread, and several at once.
class Checker : public Observer {
 public:
  // Whether it must also watch the kernels that --match leaves out, as one that follows their stores must. What it
  // reports in them is dropped.
  virtual bool follows_all_kernels() const { return false; }

  // Whether it has let a kernel go on from a fault. Any further fault is then only a consequence.
  virtual bool has_seen_fault() const { return false; }

  // Before any kernel can reach the region, and when none can any longer. Blocks of memory pools come here too, but at
  // the time of the host's call, when kernels that were launched earlier may still be using the same bytes.
  virtual void region_added(const Region& /*region*/) {}
  virtual void region_removed(const Region& /*region*/) {}
  // In the call that asks to free it, which may be refused.
  virtual void free_asked(u64 /*address*/, bool /*of_pool_block*/) {}
  // See MemoryWatcher.
  virtual Extent narrowed(Extent pages, u64 /*address*/, Access /*access*/) const { return pages; }

  // In the call that asks for a copy or fill of an allocation or a variable, before the runtime has looked at the
  // range. `what` is a noun.
  virtual void transfer_asked(std::string_view /*what*/, Access /*access*/, u64 /*address*/, u64 /*size*/) {}
  virtual void transferred(const HostTransfer& /*transfer*/) {}
  // A thread of the program begins to wait for a signal, or stops.
  virtual void host_waits(bool /*begins*/) {}

  // Once, when the process exits, the runtime shuts down, or a fault cuts the run short. Kernels may still be running.
  virtual void run_ends(bool /*cut_short*/) {}
};

}  // namespace wavetank
