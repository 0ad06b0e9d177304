#pragma once

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Sites.
struct Divisions {
  std::vector<size_t> fixups;  // Each ends the compilers' sequence, and so gives its third source over its second.
  std::vector<size_t> parts;   // Instructions of the kinds that lead up to those. They have no other effects.
};

// See semantics/division.h for the sequence. Its instructions may lie in any order, among others.
Divisions find_divisions(const CodeTraits& traits, const FlowGraph& graph, const Block& block);

}  // namespace wavetank
