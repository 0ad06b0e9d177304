#pragma once

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Finds the instructions whose results depend on nothing but the lane's number, and works those out now. Every shuffle
// in a reduction or a scan comes with several.
void fold_known_lanes(FlowGraph& graph, const Block& block);

}  // namespace wavetank
