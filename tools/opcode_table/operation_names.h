#pragma once

#include <string>

#include "device/processor.h"

namespace wavetank {

// The one name that an operation has on all generations: gfx90a's, or else that of the first generation to have it.
std::string operation_name(std::string mnemonic, Gfx gfx);

}  // namespace wavetank
