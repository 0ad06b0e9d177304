#pragma once

#include "check/init/memory_shadow.h"
#include "check/init/plan.h"
#include "check/sightings.h"
#include "exec/wave_access.h"

namespace wavetank {

// Moves shadows between registers and memory as an instruction moves the data. Null if that access can never matter.
AccessListener* follower_for(Emitter& out, const DoubtPlan::Entry& entry, const AccessSite& access,
                             DoubtSources sources, const AllocationShadows& allocations, Sightings& sightings);

}  // namespace wavetank
