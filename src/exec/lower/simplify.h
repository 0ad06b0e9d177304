#pragma once

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Replaces instructions by cheaper ones that leave the same values in every register that is read later. Unless
// told otherwise, it takes it that waves enter the code with the rounding that the kernel's descriptor gave them.
void simplify(FlowGraph& graph, bool entered_with_initial_rounding = true);

}  // namespace wavetank
