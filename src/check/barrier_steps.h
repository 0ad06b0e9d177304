// For checkers that follow barriers.
#pragma once

#include "exec/barriers.h"
#include "exec/lower/emitter.h"
#include "exec/observer.h"

namespace wavetank {

// If the instruction signals a barrier, emits and returns a step that calls `(object.*kMember)(wave, step)`. That can
// tell which barrier from `signalled_barrier`.
template <typename T, void (T::*kMember)(Wave&, const Step*)>
Step* emit_if_signal(Emitter& out, const Instruction& instruction, T& object) {
  const std::string_view name = instruction.opcode->operation;
  if (name != "s_barrier" && !name.starts_with("s_barrier_signal")) return nullptr;
  const Source barrier = name == "s_barrier" ? Source::of(u32(-1)) : out.source(instruction.src[0], Type::kU32);
  Step& step = out.emit(call_member<T, kMember>, {barrier});
  step.set_pointer(&object);
  return &step;
}

}  // namespace wavetank
