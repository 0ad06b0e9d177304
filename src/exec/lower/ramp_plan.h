#pragma once

#include "exec/lower/liveness.h"
#include "exec/lower/rules.h"

namespace wavetank {

// Decides which instructions try to work on ramps (see ramp.h), and emits the steps that keep rows and ramps in
// agreement. A ramp is only worth making if it leads to an address: any other would just be spelt out again.
class RampPlan {
 public:
  // `start` is the block at which new waves begin, if this code has it.
  RampPlan(const FlowGraph& graph, const Rules& rules, std::optional<size_t> start,
           const std::vector<Live>& after_blocks);

  // For coming to a block from other code, in which every register is a row. Returns whether that takes any steps.
  bool needs_entry_steps(size_t block) const { return ramps_in_[block].any(); }
  void emit_entry(Emitter& out, size_t block, bool starts_wave) const;

  // These go through a block in order. `emit_rows` emits the instruction's ordinary steps.
  void begin_block(size_t block);
  void emit_site(Emitter& out, size_t site, const std::function<void()>& emit_rows);
  // The registers whose rows may be out of date before the next site.
  const RegisterSet& stale() const { return stale_; }
  // On the way to a block, or with none to other code.
  void emit_edge(Emitter& out, std::optional<size_t> to);
  // For a way to other code that the rest of the block does not pass through.
  void emit_side_exit(Emitter& out) const;

 private:
  struct Candidate {
    const VectorOperation* operation = nullptr;  // If the instruction can work on ramps.
    RegisterSet inputs;                          // Its vector sources, or the address of a load or store.
    bool is_transfer = false, worthwhile = false;
    bool loads_uniform = false;  // All lanes seem to load the same value, and it leads to an address.
  };

  Candidate candidate_for(size_t site, const Rules& rules) const;
  std::vector<bool> find_uniform_loads(std::optional<size_t> start) const;
  void find_worthwhile(const std::vector<bool>& is_uniform_load);
  bool uses_ramps(size_t site, const RegisterSet& ramps) const;
  RegisterSet ramps_after(size_t site, const RegisterSet& ramps) const;
  void emit_attempt(Emitter& out, const VectorOperation& operation) const;
  void settle(Emitter& out, const RegisterSet& registers);

  const CodeTraits& traits_;
  const FlowGraph& graph_;
  std::vector<Candidate> candidates_;    // By site.
  std::vector<RegisterSet> live_after_;  // By site. A ramp that is dead is forgotten, and so never spelt out.
  std::vector<RegisterSet> ramps_in_;    // By block: the registers that may be ramps.
  RegisterSet ramps_, stale_;            // At the site being emitted.
};

// The caller follows it with the same operation on rows, and sets its `bytes`. See ramp.h.
Step& emit_ramp_operation(Emitter& out, std::string_view name, u32 dst, const std::array<Source, kRampSources>& dwords);

}  // namespace wavetank
