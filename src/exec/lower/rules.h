// How each operation becomes steps. An operation with no rule here is not supported.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "exec/lower/emitter.h"

namespace wavetank {

struct Rule : std::function<void(Emitter&)> {
  using function::function;

  // How far a result may be from hardware's, in words for users. Empty if it is exact.
  std::string_view bound;
};

inline Rule approximately(Rule rule, std::string_view bound) {
  rule.bound = bound;
  return rule;
}

using Rules = std::map<std::string, Rule, std::less<>>;

// The rule of an instruction that is one VectorOperation and nothing more.
struct OperationRule {
  VectorOperation operation;

  void operator()(Emitter& out) const;
};

// From the place of a source in the instruction to its place in the operation, or back.
inline unsigned matching_source(const VectorOperation& operation, unsigned index) {
  return operation.has(VectorOperation::kReversed) && index < 2 ? 1 - index : index;
}

// Null if the instruction has no OperationRule.
const VectorOperation* plain_operation(const Rules& rules, const Instruction& instruction);

// By Opcode::operation.
const Rules& rules_for(const HostHandlers& handlers);

// For what makes no difference to a program, such as waits and cache hints.
inline void emit_nothing(Emitter& /*out*/) {}

// Each is defined in the file of its name.
void add_atomic_rules(Rules& rules);
void add_barrier_rules(Rules& rules);
void add_control_rules(Rules& rules);
void add_cross_lane_rules(Rules& rules);
void add_formatted_rules(Rules& rules);
void add_global_sync_rules(Rules& rules);
void add_hardware_register_rules(Rules& rules);
void add_known_lanes_rules(Rules& rules);
void add_matrix_rules(Rules& rules);
void add_mixed_fma_rules(Rules& rules);
void add_permlane_rules(Rules& rules);
void add_scalar_float_rules(Rules& rules);
void add_scalar_memory_rules(Rules& rules);
void add_scalar_rules(Rules& rules);
void add_small_conversion_rules(Rules& rules);
void add_table_lookup_rules(Rules& rules);
void add_tensor_rules(Rules& rules);
void add_transfer_rules(Rules& rules);
void add_transposing_rules(Rules& rules);
void add_twin_rules(Rules& rules);
void add_vector_rules(Rules& rules, const HostHandlers& handlers);

// Goes to a location, which need not have been lowered yet.
void emit_jump(Emitter& out, u64 to);
// What a branch to `to` runs if that lies outside the code being lowered.
void emit_far_jump(Emitter& out, u64 to);

}  // namespace wavetank
