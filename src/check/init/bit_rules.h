// Which bits of an operation's result are unknown, given those of its sources. The values of the known bits
// must be right only where SCC tells whether the result is zero.
#pragma once

#include <array>
#include <string_view>

#include "check/init/partial.h"

namespace wavetank {

struct RuleInputs {
  Partial narrowed(Partial source) const { return extended(source, bits, is_signed); }
  // As a shift takes it.
  Partial count(Partial source) const { return source & (bits - 1); }
  u64 any_unknown() const { return a.unknown | b.unknown | c.unknown | flag.unknown; }

  Partial a, b, c;
  Partial flag;  // A carry, a selector or SCC.
  u32 lane = 0;
  u8 bits = 32;  // This and the next are from the end of the operation's name.
  bool is_signed = false;
  u8 truth_table = 0;
};

struct BitRule {
  // What a scalar operation leaves in SCC. A vector operation has a mask instead, if it has that operand.
  enum class Flag : u8 { kNone, kOfAllSources, kNonzero, kResult };

  // By default any unknown bit spoils the whole result.
  Partial (*apply)(const RuleInputs&) = nullptr;
  Flag flag = Flag::kNone;
  u8 bits = 32;
  bool is_signed = false;
};

// For one half of a packed operation, and for the new EXEC of the forms that save it.
BitRule bit_rule_for(std::string_view operation, bool saturates);

}  // namespace wavetank
