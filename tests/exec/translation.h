// Lets one piece of assembly serve every target. It is written as for gfx90a: with Opcode::operation for mnemonics,
// pairs for lane masks, whole registers for 16-bit operands, a result for v_cmpx, and glc.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wavetank::test {

// Nothing if the target lacks one of its operations, or that one's SDWA, DPP, clamp, omod or op_sel.
// Line breaks or " ; " separate instructions.
std::optional<std::string> translated(const std::string& code, const std::string& target);

// That translation and, of a single instruction, whatever else has the same effect on the target: each other opcode of
// the operation, each place in a VOPD pair, and the form that works on registers' high halves. These may change v17.
std::vector<std::string> all_translations(const std::string& code, const std::string& target);

}  // namespace wavetank::test
