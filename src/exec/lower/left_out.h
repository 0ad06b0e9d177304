// Why some operations have no rule.
#pragma once

#include <string>

#include "isa/instruction.h"

namespace wavetank {

// False for image, graphics and ray-tracing instructions, which wavetank does not mean to run.
bool is_compute(const Opcode& opcode);

// For an opcode that has no rule: "image_load, an image instruction".
std::string describe_left_out(const Opcode& opcode);

}  // namespace wavetank
