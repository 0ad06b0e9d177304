#pragma once

#include "check/init/shadow.h"
#include "check/sightings.h"

namespace wavetank {

enum class Misuse : u8 { kBranch, kAddress, kStore };

// `origin` is that of the first of the lanes.
void report_misuse(Sightings& sightings, Wave& wave, u64 pc, Misuse misuse, u64 lanes, Origin origin);

}  // namespace wavetank
