#pragma once

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Replaces instructions by cheaper ones that leave the same values in every register that is read later.
void simplify(FlowGraph& graph);

}  // namespace wavetank
