#pragma once

#include <map>
#include <string>
#include <vector>

#include "dice.h"
#include "launch/scalar_type.h"

namespace wavetank::random_kernels {

struct Type {
  const ScalarType* scalar = nullptr;
  u32 lanes = 1;

  static Type named(std::string_view scalar_name, u32 lanes = 1) { return {find_scalar_type(scalar_name), lanes}; }
  bool operator==(const Type&) const = default;

  std::string name() const;
  u32 width() const { return scalar->size * 8; }
  u32 bytes() const { return scalar->size * lanes; }
  bool is_integer() const { return scalar->is_integer(); }
  Type element() const { return {scalar}; }
};

struct Variable {
  std::string name;
  Type type;
  bool uniform = false;  // The same in the whole workgroup.
  bool assignable = true;
};

// A private array, or an array in LDS of which each work-item owns two cells.
struct Array {
  std::string name;
  Type type;
  u32 length = 0;  // 0 in LDS.
  bool cells_adjacent = false;
};

struct Function {
  std::string name;
  Type result;
  std::vector<Type> parameters;
};

// What an expression may use.
struct Scope {
  std::vector<Variable> variables;
  std::vector<Array> private_arrays, lds_arrays;
  std::vector<Function> functions;
};

// Writes expressions that have no side effect, and a defined value whatever the variables hold.
class Expressions {
 public:
  using Bindings = std::map<char, std::string>;

  explicit Expressions(Dice& dice) : dice_(dice) {}

  // Fills the holes of a pattern, which expressions.cpp lists, for a type. `bound` gives holes of the caller's own.
  std::string fill(std::string_view pattern, Type type, u32 depth, Bindings bound = {});
  std::string any(Type type, u32 depth);
  // One that is the same in the whole workgroup.
  std::string uniform(std::string_view pattern, Type type, u32 depth);

  // An element that this work-item may read and write.
  std::string own_cell(const Array& array);
  Type any_type();

  Scope scope;

 private:
  std::string hole(char letter, Type type, u32 depth);
  std::string leaf(Type type);
  std::string constant(Type type);
  std::string condition(u32 depth);
  std::string index();
  std::string call(const Function& function, u32 depth);
  std::vector<const Variable*> usable_variables() const;
  Type likely_type(u32 lanes);
  Type reinterpreted(Type type);

  Dice& dice_;
  bool only_uniform_ = false;
};

}  // namespace wavetank::random_kernels
