// A program can reach scratch by a global address too, but only if it does something with the address that its wave
// starts with. Compilers' code only puts that in FLAT_SCRATCH, and names it as the resource of buffer instructions.
#pragma once

#include "jit/graph.h"

namespace wavetank::jit {

class ScratchAddress {
 public:
  explicit ScratchAddress(const Graph& graph) : graph_(graph) {}

  // A node that holds some of it.
  void add_source(Id id) { sources_.push_back(id); }
  // For the nodes from `first` to the latest, which give registers to the interpreter with no harm.
  void excuse_from(Id first) { excused_.emplace_back(first, graph_.size()); }
  // The interpreter reads FLAT_SCRATCH as data.
  void note_escape() { has_escaped_ = true; }

  // Whether any other effect or any branch depends on it. The graph's loops must be closed.
  bool escapes() const;

 private:
  std::vector<Id> observed_values() const;

  const Graph& graph_;
  std::vector<Id> sources_;
  std::vector<std::pair<Id, Id>> excused_;
  bool has_escaped_ = false;
};

}  // namespace wavetank::jit
