#pragma once

#include <algorithm>
#include <span>

#include "base/bits.h"
#include "jit/plan.h"

namespace wavetank::jit {

// Appends instructions to a plan.
class PlanBuilder {
 public:
  Value add(const PlanInstruction& instruction) {
    plan.push_back(instruction);
    return plan.size() - 1;
  }
  Ty type_of(Value value) const { return plan[value].type; }
  u8 lanes_of(Value value) const { return plan[value].width; }

  Value constant(Ty type, u64 bits) {
    return add({.op = Op::kConstant, .type = type, .immediate = i64(bits & low_bits(width_of(type)))});
  }
  // It is a vector if any operand is.
  Value arithmetic(Op op, Ty type, std::array<Value, 3> operands, i64 immediate = 0) {
    const u8 width = std::max({lanes_of(operands[0]), lanes_of(operands[1]), lanes_of(operands[2])});
    return add({op, type, width, 0, operands, immediate});
  }
  Value binary(Op op, Value a, Value b) {
    return arithmetic(op, compares_integers(op) ? Ty::kFlag : type_of(a), {a, b});
  }
  Value with(Op op, Value a, u64 bits) { return binary(op, a, constant(type_of(a), bits)); }
  Value resized(Value a, Ty type) {
    return type_of(a) == type ? a
                              : arithmetic(width_of(type) < width_of(type_of(a)) ? Op::kTrunc : Op::kZext, type, {a});
  }

  Value variable(Ty type, u8 width = 1) { return add({Op::kVariable, type, width}); }
  Value get(Value variable) { return add({Op::kGet, type_of(variable), lanes_of(variable), 0, {variable}}); }
  void set(Value variable, Value value) { add({.op = Op::kSet, .operands = {variable, value}}); }

  Value wave_address(i64 offset) { return add({.op = Op::kWaveAddress, .type = Ty::kI64, .immediate = offset}); }
  Value fetch(Ty type, u8 width, Value pointer, i64 offset, Value index = kNoValue) {
    return add({Op::kFetch, type, width, 0, {pointer, index, bytes_of(type)}, offset});
  }
  void put(Value value, u8 width, Value pointer, i64 offset, Value index = kNoValue) {
    add({Op::kPut, type_of(value), width, 0, {pointer, index, value}, offset});
  }
  void argument(Value value, i64 immediate = 0) { add({.operands = {value}, .immediate = immediate}); }

  u32 new_label() { return labels_++; }
  void label(u32 number) { add({.op = Op::kLabel, .immediate = number}); }
  void jump(u32 to) { add({.op = Op::kJump, .immediate = to}); }
  void branch(Value flag, u32 if_set, u32 if_clear, Likelihood likelihood) {
    add({.op = Op::kBranch, .operands = {flag, if_set, if_clear}, .immediate = likelihood});
  }
  // Goes on here if the flag is set, as it nearly always is.
  void require(Value flag, u32 otherwise) {
    const u32 next = new_label();
    branch(flag, next, otherwise, kNearlyAlwaysTaken);
    label(next);
  }
  void return_to(u32 step) { add({.op = Op::kReturn, .immediate = step}); }

  Plan plan{1};

 private:
  u32 labels_ = 0;
};

}  // namespace wavetank::jit
