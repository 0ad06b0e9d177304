#pragma once

namespace wavetank {

constexpr int kExitSuccess = 0;
constexpr int kExitFinding = 1;   // A fault, a failed gate, an invalid descriptor, nothing to select.
constexpr int kExitBadInput = 2;  // Bad usage or unreadable input.

}  // namespace wavetank
