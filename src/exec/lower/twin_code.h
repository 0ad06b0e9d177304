#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// Rewrites a whole kernel for 32 lanes into one for twins (see exec/twins.h). Gives no sites if that cannot be done.
std::vector<Site> twin_sites(const CodeTraits& traits, const std::vector<Site>& sites, u64 entry);

// Follows the step that compares the twins, at a site that has a `parting`. `settle` emits what brings all rows up to
// date.
void emit_parting(Emitter& out, const std::function<void()>& settle);

}  // namespace wavetank
