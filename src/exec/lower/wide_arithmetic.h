#pragma once

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Compilers spell a 64-bit sum, or a signed index scaled to 64 bits, as two or three instructions. This makes each
// one again, and marks those that may no longer be needed. Carries that nothing reads must be known already.
void join_wide_arithmetic(FlowGraph& graph, const Block& block);

}  // namespace wavetank
