#pragma once

#include "check/init/plan.h"
#include "check/sightings.h"

namespace wavetank {

// Emits the step that goes before an instruction, if it needs one. It reports unknown bits that the instruction acts
// on, and gives its results their shadow.
void emit_register_step(Emitter& out, const DoubtPlan::Entry& entry, DoubtSources sources, Sightings& sightings);

}  // namespace wavetank
