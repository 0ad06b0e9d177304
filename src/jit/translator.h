#pragma once

#include "exec/id_layout.h"
#include "jit/arithmetic_steps.h"
#include "jit/kernel_steps.h"
#include "jit/memory_steps.h"

namespace wavetank::jit {

// What one attempt at translating a kernel passes on to the next.
struct Lessons {
  Assumptions assumptions;
  bool scratch_in_rows = true;
};

// Walks through a kernel's blocks and builds its graph.
class Translator {
 public:
  Translator(const Kernel& kernel, const KernelSteps& steps, IdLayout layout, Lessons& lessons);

  // Returns false if it has learnt something, so that a new Translator must start again.
  bool run();

  std::unique_ptr<CompiledKernel> compiled;
  Graph graph;
  const std::vector<Window>& windows() const { return memory_.windows; }

 private:
  void start_wave();
  std::array<Id, 3> workitem_ids();
  bool enter_block(size_t block);
  void translate_block(size_t block);
  // Returns false if the wave does not go on after it.
  bool translate_site(size_t site);
  void translate_step(size_t site, size_t index);
  void interpret_site(size_t site);
  void interpret_step(const Step& step, const Meaning& meaning);
  void call(std::span<const Step> steps);
  void write_back(const RegisterSet& registers, bool whole);
  void write_back_exec();
  void leave(std::span<const Step> steps);
  void leave_if_mode_changed(size_t site);
  void go_on_in_new_block(u32 exit);
  bool is_cheap_without_lanes(size_t block) const;
  void translate_without_branch(size_t block);
  void go_to(size_t from, size_t to, u32 exit);

  const Kernel& kernel_;
  const KernelSteps& steps_;
  const FlowGraph& flow_;
  const Loops& loops_;
  const IdLayout layout_;
  Lessons& lessons_;
  Slopes slopes_;
  Merger merger_;
  Registers registers_;
  ArithmeticSteps arithmetic_;
  MemorySteps memory_;
  std::vector<std::vector<Arrival>> arrivals_;  // By block of the FlowGraph.
  Id is_taken_ = kNoNode;                       // Of the block's branch.
};

}  // namespace wavetank::jit
