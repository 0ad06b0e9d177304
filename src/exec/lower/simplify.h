#pragma once

#include "exec/lower/flow_graph.h"

namespace wavetank {

// Replaces instructions by cheaper ones that leave the same values in every register that is read later.
void simplify(const CodeTraits& traits, FlowGraph& graph);

}  // namespace wavetank
