// Records which opcodes waves reach, for tools/instruction-coverage.
#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// If the environment variable WAVETANK_COVERAGE_FILE names a file, emits a step that appends a line such as
// "gfx90a v_add_f32" to it when the first wave gets there. Otherwise it emits nothing, so other runs pay nothing.
//
// Lowering calls this after its optimisations, which stay on. So an instruction that they replace does not count.
void emit_coverage_mark(Emitter& out, const Opcode& opcode);

}  // namespace wavetank
