#pragma once

#include <string>

#include "inspect/snapshot.h"

namespace wavetank {

// JSON with a format version, and a line for each kernel so that a change reads well in review.
std::string baseline_text(const Snapshot& snapshot);

// Throws an Error that names the file, the entry and the key at fault.
Snapshot read_baseline(const std::string& path);

// Whether a file is meant as one, even if a comment or a merge conflict comes first.
bool looks_like_baseline(const std::string& path);

}  // namespace wavetank
