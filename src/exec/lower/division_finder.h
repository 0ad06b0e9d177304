#pragma once

#include "exec/lower/flow_graph.h"
#include "exec/lower/known_mode.h"

namespace wavetank {

// Replaces the last instruction of each division sequence (see semantics/division.h) by one division, and marks those
// that lead up to it as removable. They may lie in any order, among others. `modes` is by site.
void replace_divisions(FlowGraph& graph, const Block& block, const std::vector<KnownMode>& modes);

}  // namespace wavetank
