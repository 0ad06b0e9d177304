#pragma once

#include "exec/lower/flow_graph.h"
#include "exec/lower/known_mode.h"

namespace wavetank {

// Replaces instructions by cheaper ones that leave the same values in every register that is read later. Every
// wave that enters the code must have `entry_mode`.
void simplify(FlowGraph& graph, KnownMode entry_mode);

}  // namespace wavetank
