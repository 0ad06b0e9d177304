#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "check/counts.h"
#include "exec/observer.h"

namespace wavetank {

// Counts what each instruction of each kernel does. Safe to use from any thread.
class Profiler : public Observer {
 public:
  struct OfInstruction {
    Counts counts;
    u64 workitems = 0;  // That were active when it ran, even if it is a scalar one.
  };
  struct OfKernel {
    u64 launches = 0;
    std::map<u64, OfInstruction> by_pc;
  };

  // By the address of the kernel's descriptor.
  std::map<u64, OfKernel> results() const;

 private:
  class Prober;
  struct Probe;
  // Each worker counts by itself.
  using Tally = std::deque<OfInstruction>;

  std::unique_ptr<Weaver> weaver(Kernel& kernel, const FlowGraph& code) override;
  void dispatch_starts(Dispatch& dispatch) override;
  size_t add_place(u64 kernel, u64 pc);
  OfInstruction& tally_of(Wave& wave, size_t place);

  mutable std::mutex mutex_;
  std::map<u64, OfKernel> kernels_;
  std::vector<std::pair<u64, u64>> places_;  // A kernel and a program counter.
  std::deque<Tally> tallies_;                // By worker, then by place.
};

}  // namespace wavetank
