#pragma once

namespace llvm {
class DWARFContext;
}

namespace wavetank {

// Whether LLVM can look up code addresses in this debug information, and neither crash nor take quadratic time.
// Call it before anything else reads from the context.
bool is_safe_to_read(llvm::DWARFContext& dwarf);

}  // namespace wavetank
