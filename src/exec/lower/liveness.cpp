#include "exec/lower/liveness.h"

namespace wavetank {

Live Live::everything() {
  Live live;
  live.active_.set();
  live.anywhere_ = all_vector_registers();
  return live;
}

void Live::merge(const Live& other) {
  active_ |= other.active_;
  anywhere_ |= other.anywhere_;
  for (const auto& [mask, registers] : other.parked_) parked_[mask] |= registers;
}

// Instructions read M0, EXEC and the like without naming them.
bool Live::needs(const RegisterSet& registers) const {
  return (registers & active_).any() || (registers >> (kMaxVectorRegisters + kTtmp0)).any();
}

RegisterSet Live::in_inactive_lanes() const {
  RegisterSet all = anywhere_;
  for (const auto& [mask, registers] : parked_) all |= registers;
  return all;
}

// For the saveexec forms this is about the new EXEC.
Live::Origins Live::origins_of_result(const Instruction& instruction) {
  const auto of_source = [&](unsigned index) -> Origins {
    const Operand& operand = instruction.src[index];
    const bool is_mask = operand.kind == Operand::Kind::kScalar && operand.dwords == 2;
    if ((is_mask && operand.index == kExec) || (operand.kind == Operand::Kind::kInteger && operand.value == 0))
      return Origins(std::in_place);
    return is_mask && operand.index < kTtmp0 ? Origins({operand.index}) : std::nullopt;
  };
  const std::string_view name = instruction.opcode->operation;
  Origins first = of_source(0);
  const Origins second = of_source(1);
  if (name == "s_and_saveexec_b64" || instruction.mask_dst) return Origins(std::in_place);
  if (name == "s_mov_b64" || name == "s_andn2_b64" || name == "s_or_saveexec_b64" || name == "s_andn2_saveexec_b64")
    return first;
  if (name == "s_and_b64") return !first || (second && second->empty()) ? second : first;
  if ((name != "s_or_b64" && name != "s_xor_b64") || !first || !second) return std::nullopt;
  first->insert(first->end(), second->begin(), second->end());
  return first;
}

// A mask that is only partly written could hold anything before.
RegisterSet Live::take_parked_in(const Operand& written) {
  RegisterSet taken;
  if (written.kind != Operand::Kind::kScalar) return taken;
  std::erase_if(parked_, [&](const auto& entry) {
    const bool overlaps = entry.first + 2 > written.index && entry.first < written.index + written.dwords;
    if (overlaps) (entry.first == written.index && written.dwords == 2 ? taken : anywhere_) |= entry.second;
    return overlaps;
  });
  return taken;
}

void Live::park(const Origins& origins, const RegisterSet& registers) {
  if (registers.none()) return;
  if (!origins) anywhere_ |= registers;
  for (const u16 mask : origins.value_or(std::vector<u16>())) parked_[mask] |= registers;
}

void Live::step_back(const Site& site, const RegisterUse& use) {
  using enum RegisterUse::ExecChange;
  if (use.opaque) *this = everything();
  if (use.opaque || !site.instruction) return;
  const Instruction& instruction = *site.instruction;

  RegisterSet in_result;  // In the lanes that the instruction's result, or the new EXEC, takes in.
  if (use.exec_change != kNone) in_result = active_ & all_vector_registers();
  if (use.exec_change == kNarrows || use.exec_change == kAny) active_ |= in_inactive_lanes();

  // Comparisons, carries and a saved EXEC hold no inactive lanes.
  take_parked_in(instruction.mask_dst);
  const RegisterSet in_dst = take_parked_in(instruction.dst);
  if (!contains(instruction.opcode->operation, "saveexec")) in_result |= in_dst;
  if (in_result.any()) park(origins_of_result(instruction), in_result);

  active_ = (active_ & ~use.writes) | use.reads;
  anywhere_ |= use.reads_all_lanes & all_vector_registers();
}

}  // namespace wavetank
