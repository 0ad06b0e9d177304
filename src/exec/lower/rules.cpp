#include "exec/lower/rules.h"

#include <mutex>

namespace wavetank {

const VectorOperation* plain_operation(const Rules& rules, const Instruction& instruction) {
  const auto rule = rules.find(instruction.opcode->operation);
  const OperationRule* plain = rule == rules.end() ? nullptr : rule->second.target<OperationRule>();
  return plain == nullptr ? nullptr : &plain->operation;
}

const Rules& rules_for(const HostHandlers& handlers) {
  static std::mutex mutex;
  static std::map<const HostHandlers*, Rules> by_host;

  const std::lock_guard lock(mutex);
  Rules& rules = by_host[&handlers];
  if (rules.empty()) {
    for (const auto add :
         {add_atomic_rules,        add_barrier_rules,     add_control_rules,           add_cross_lane_rules,
          add_formatted_rules,     add_global_sync_rules, add_hardware_register_rules, add_known_lanes_rules,
          add_permlane_rules,      add_matrix_rules,      add_mixed_fma_rules,         add_scalar_float_rules,
          add_scalar_memory_rules, add_scalar_rules,      add_small_conversion_rules,  add_table_lookup_rules,
          add_tensor_rules,        add_transfer_rules,    add_transposing_rules,       add_twin_rules})
      add(rules);
    add_vector_rules(rules, handlers);
  }
  return rules;
}

}  // namespace wavetank
