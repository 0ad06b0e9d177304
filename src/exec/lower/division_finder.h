#pragma once

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Replaces the last instruction of each division sequence (see semantics/division.h) by one division, and marks those
// that lead up to it as removable. They may lie in any order, among others.
void replace_divisions(FlowGraph& graph, const Block& block);

}  // namespace wavetank
