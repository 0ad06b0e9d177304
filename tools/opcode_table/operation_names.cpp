#include "operation_names.h"

namespace wavetank {

std::string operation_name(std::string mnemonic, Gfx) { return mnemonic; }

}  // namespace wavetank
