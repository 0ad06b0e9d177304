#pragma once

#include <utility>

#include "exec/lower/known_mode.h"
#include "exec/lower/rules.h"

namespace wavetank {

// Emits the steps of the site that `out` has begun, or throws a Refusal.
void lower_site(Emitter& out, const Rules& rules);

// Lowers what `find_sites` gave for `entry` into `code`, which must be empty and must not move afterwards.
// Returns the locations at which it may be entered, each with its step. For the last parameter see `simplify`.
std::vector<std::pair<u64, const Step*>> lower(const CodeTraits& traits, std::vector<Site> sites, u64 entry,
                                               LoweredCode& code, KnownMode entry_mode);

}  // namespace wavetank
