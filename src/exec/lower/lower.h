#pragma once

#include <utility>

#include "exec/lower/emitter.h"

namespace wavetank {

// Lowers what `find_sites` gave into `code`, which must be empty and must not move afterwards.
// Returns the locations at which it may be entered, each with its step.
std::vector<std::pair<u64, const Step*>> lower(const CodeTraits& traits, const std::vector<Site>& sites,
                                               LoweredCode& code);

}  // namespace wavetank
