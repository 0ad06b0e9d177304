#pragma once

#include <string>
#include <vector>

#include "cli/inputs.h"
#include "inspect/image_registry.h"

namespace wavetank {

struct ProgramImages {
  std::vector<FatBinary> fat_binaries;
  std::vector<std::string> missing_libraries;
};

// The fat binaries in the inputs and in the shared libraries that they link. Libraries that cannot be found are
// reported on standard error too.
ProgramImages read_with_libraries(Inputs& inputs);

}  // namespace wavetank
