// A kernel's result must not depend on the order in which work-items run, so the generator tracks how the control
// flow of each statement may diverge:
//
//   - Barriers stand only where the whole workgroup goes. Between them a work-item touches only its own cells of LDS,
//     and a statement that reads others' has a barrier on each side.
//   - Operations that name another lane stand there too, and only if every wave is full.
//   - Votes and reductions may also stand in a divergent `if` or loop. They are kept out of switches and of loops with
//     `continue`, where the compiler decides which lanes meet.
//   - Atomics on a shared cell are all of one commutative kind, and what they return is dropped.
#include "generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "expressions.h"
#include "kernel_interface.h"

namespace wavetank::random_kernels {
namespace {

constexpr Shape kShapes[] = {
    {{64, 1, 1}, {4, 1, 1}}, {{128, 1, 1}, {2, 1, 1}}, {{256, 1, 1}, {1, 1, 1}}, {{16, 8, 1}, {1, 2, 1}},
    {{8, 4, 4}, {1, 1, 2}},  {{4, 16, 1}, {2, 1, 2}},  {{96, 1, 1}, {2, 1, 1}},  {{10, 7, 1}, {1, 3, 1}},
};

constexpr u32 kMostNesting = 3, kMostVariables = 16;

struct Flow {
  u32 nesting = 0;
  bool whole_workgroup = true, lanes_meet = true;
  bool may_break = false, may_continue = false;
};

class Generator {
 public:
  explicit Generator(u64 seed) : seed_(seed), dice_(seed), shape_(dice_.one_of(kShapes)) {}

  std::string kernel() {
    line(0, fmt::format("namespace n{} {{", seed_));
    line(0, fmt::format("constexpr Shape kShape{{{{{}}}, {{{}}}}};", fmt::join(shape_.block, ", "),
                        fmt::join(shape_.grid, ", ")));
    types_ = {Type::named("u32"), expressions_.any_type().element(), expressions_.any_type(), expressions_.any_type()};
    // Kernels that each leave out some kinds of statement find more than kernels that all have everything.
    for (const Kind& kind : kKinds) weights_.push_back(kind.weight * (kind.weight >= 20 ? 1 : dice_.one_of({0, 1, 3})));
    if (dice_.percent(25)) functions();

    in_kernel_ = true;
    line(0, fmt::format("KERNEL(k{}) {{", seed_));
    line(2, "START;");
    declarations();
    line(2, "{");
    budget_ = dice_.from_to(10, 18);
    for (Flow flow; budget_ > 0;) {
      statement(flow);
      if (budget_ > 4 || !dice_.percent(5)) continue;
      emit(flow, "if ($c) return;");
      flow.whole_workgroup = false;
    }
    for (const Variable& variable : scope_.variables) {
      if (assigned_.contains(variable.name)) emit({}, record(next_slot_++, variable.type, variable.name));
    }
    line(2, "}");
    line(0, "}\n}");
    return text_;
  }

 private:
  // `write` returns false if its kind cannot stand here.
  struct Kind {
    u32 weight;
    bool (Generator::*write)(const Flow&);
  };

  void line(size_t indent, std::string_view text) { text_ += fmt::format("{:{}}{}\n", "", indent, text); }

  void emit(const Flow& flow, std::string_view pattern, Type type = Type::named("u32"),
            Expressions::Bindings bound = {}, u32 depth = 2) {
    line(kStatementIndent + 2 * flow.nesting, expressions_.fill(pattern, type, depth, std::move(bound)));
  }

  static std::string record(u32 slot, Type type, std::string_view value) {
    return fmt::format("RECORD({}, {}, {});", slot, type.name(), value);
  }

  bool has_slot() const { return in_kernel_ && next_slot_ < kSlots - kZeroSlots - kMostVariables; }
  bool has_full_waves() const { return shape_.block[0] * shape_.block[1] * shape_.block[2] % 64 == 0; }
  std::string new_name(char letter) { return fmt::format("{}{}", letter, names_++); }

  // Makes `pattern` give its value, $R, to a variable, and records it at once so that a difference names this line.
  void emit_result(const Flow& flow, std::string_view pattern, Type type, Expressions::Bindings bound = {}) {
    const Variable* target =
        variable_to_assign([&](const Variable& each) { return each.type == type && !each.uniform; });
    const std::string name = target != nullptr ? target->name : "result";
    bound['R'] = target != nullptr ? name : fmt::format("const {} {}", type.name(), name);
    const std::string text = fmt::format("{}{}", pattern, has_slot() ? ' ' + record(next_slot_++, type, name) : "");
    emit(flow, target != nullptr ? text : "{ " + text + " }", type, std::move(bound));
  }

  template <typename Fits>
  const Variable* variable_to_assign(Fits fits) {
    std::vector<const Variable*> fitting;
    for (const Variable& variable : scope_.variables) {
      if (variable.assignable && fits(variable)) fitting.push_back(&variable);
    }
    if (fitting.empty()) return nullptr;
    const Variable* chosen = dice_.one_of(fitting);
    assigned_.insert(chosen->name);
    return chosen;
  }

  void declare(Type type, std::string_view value, bool uniform = false) {
    const std::string name = new_name(uniform ? 's' : 'v');
    line(2, fmt::format("{} {} = {};", type.name(), name, value));
    scope_.variables.push_back({name, type, uniform});
  }

  void declare_private_array() {
    const Array array{new_name('p'), dice_.one_of(types_), dice_.one_of({3U, 8U, 12U, 16U, 40U, 100U})};
    const std::string_view qualifier =
        array.type.lanes == 1 && array.length < 12 && dice_.percent(50) ? "volatile " : "";
    line(2,
         expressions_.fill("$Q$T $A[$N]; for (u32 i = 0; i < $N; ++i) $A[i] = *input<$T>(in, $i + i);", array.type, 0,
                           {{'Q', std::string(qualifier)}, {'A', array.name}, {'N', std::to_string(array.length)}}));
    // Templates would not take a volatile for its plain type.
    (qualifier.empty() ? scope_.private_arrays : volatile_arrays_).push_back(array);
  }

  void declare_lds_array() {
    const Array array{new_name('l'), dice_.one_of(types_), 0, dice_.percent(50)};
    line(2,
         expressions_.fill(array.cells_adjacent ? "SHARED $T $A[2 * kItems]; $A[item * 2] = $a; $A[item * 2 + 1] = $a;"
                                                : "SHARED $T $A[2 * kItems]; $A[item] = $a; $A[item + kItems] = $a;",
                           array.type, 1, {{'A', array.name}}));
    scope_.lds_arrays.push_back(array);
  }

  void begin_scope() {
    const Type number = Type::named("u32");
    scope_.variables = {{"item", number, false, false}, {"id", number, false, false}, {"group", number, true, false}};
    scope_.private_arrays.clear();
    volatile_arrays_.clear();
  }

  void declarations() {
    begin_scope();
    for (const auto& [name, type] :
         {std::pair{"a0", "u32"}, {"a1", "u16"}, {"a2", "u64"}, {"a3", "f32"}, {"a4", "i8"}}) {
      scope_.variables.push_back({name, Type::named(type), true, false});
    }
    for (const Type type : types_) {
      declare(type, expressions_.fill("*input<$T>(in, id + $d)", type, 0));
      const bool is_ramp = type.is_integer() && type.lanes == 1 && dice_.percent(40);
      declare(type, expressions_.fill(is_ramp ? "$T(id) * $k + $k" : "*input<$T>(in, $i + 99)", type, 0));
      if (dice_.percent(50)) declare(type, expressions_.uniform("*input<$T>(in, $i)", type, 0), true);
    }
    if (dice_.percent(35)) declare_private_array();
    for (u32 count = dice_.one_of({0, 0, 1, 1, 2}); count != 0; --count) declare_lds_array();
  }

  // Two with one signature can be called through a pointer that differs from lane to lane.
  void functions() {
    Function function{.result = dice_.one_of(types_)};
    function.parameters = {function.result};
    for (u32 count = dice_.one_of({0, 1, 2, 3, 9}); count != 0; --count)
      function.parameters.push_back(dice_.one_of(types_));
    for (u32 count = dice_.from_to(1, 2); count != 0; --count) {
      function.name = new_name('g');
      begin_scope();
      std::string parameters, arguments;
      for (const Type type : function.parameters) {
        const Variable& parameter = scope_.variables.emplace_back(Variable{new_name('x'), type});
        parameters += fmt::format(", {} {}", type.name(), parameter.name);
        arguments += ", " + parameter.name;
      }
      const std::string first = scope_.variables[scope_.variables.size() - function.parameters.size()].name;
      line(0, fmt::format("FUNCTION {} {}(const char* in, u32 item, u32 group, u32 id{}) {{", function.result.name(),
                          function.name, parameters));
      if (dice_.percent(20)) declare_private_array();
      const Flow flow{.whole_workgroup = false, .lanes_meet = false};
      for (budget_ = dice_.from_to(1, 3); budget_ > 0;) statement(flow);
      if (dice_.percent(25)) {
        emit(flow, fmt::format("if (id > 20) {} += {}(in, item, group, id / 4{});", first, function.name, arguments));
      }
      line(2, expressions_.fill("return $T($X + $a);\n}", function.result, 2, {{'X', first}}));
      scope_.functions.push_back(function);
    }
  }

  void statement(const Flow& flow) {
    --budget_;
    const auto weight_of = [&](const Kind& kind) { return weights_[&kind - kKinds]; };
    while (!(this->*dice_.weighted(kKinds, weight_of).write)(flow)) {
    }
  }

  void block(Flow flow) {
    ++flow.nesting;
    for (u32 count = dice_.from_to(1, 3); count != 0; --count) statement(flow);
  }

  bool can_nest(const Flow& flow) const { return flow.nesting < kMostNesting && budget_ > 0; }

  bool assignment(const Flow& flow) {
    const Variable& target =
        *variable_to_assign([&](const Variable& each) { return flow.whole_workgroup || !each.uniform; });
    const auto value = [&](u32 depth) {
      return target.uniform ? expressions_.uniform("$a", target.type, depth) : expressions_.any(target.type, depth);
    };
    std::string text = fmt::format("{} = {};", target.name, value(dice_.from_to(2, 4)));
    if (target.type.lanes != 1 && !target.uniform && dice_.percent(20)) {
      text = expressions_.fill("$V[$u % $l] = $e;", target.type, 2, {{'V', target.name}});
    }
    emit(flow, has_slot() && dice_.percent(70) ? text + ' ' + record(next_slot_++, target.type, target.name) : text);
    return true;
  }

  // Its value feeds nothing, so it may be of any type, and is not worn down to zero or NaN by earlier ones.
  bool lone_result(const Flow& flow) {
    if (!has_slot()) return false;
    const Type type = expressions_.any_type();
    const bool uniform = dice_.percent(25);
    emit(flow, record(next_slot_++, type, uniform ? expressions_.uniform("$a", type, 3) : expressions_.any(type, 2)));
    return true;
  }

  bool branch(const Flow& outer) {
    if (!can_nest(outer)) return false;
    const bool uniform = dice_.percent(30);
    Flow flow = outer;
    flow.whole_workgroup = flow.whole_workgroup && uniform;
    flow.may_break = flow.may_continue = false;
    emit(outer, uniform ? expressions_.uniform("if ($c) {", types_.front(), 2) : "if ($c) {");
    block(flow);
    if (dice_.percent(50)) {
      emit(outer, "} else {");
      block(flow);
    }
    emit(outer, "}");
    return true;
  }

  bool loop(const Flow& outer) {
    if (!can_nest(outer)) return false;
    const bool uniform = dice_.percent(40);
    Flow flow = outer;
    flow.whole_workgroup = flow.whole_workgroup && uniform;
    flow.may_break = !flow.whole_workgroup;
    flow.may_continue = flow.may_break && dice_.percent(30);
    flow.lanes_meet = flow.lanes_meet && !flow.may_continue;
    const std::string counter = new_name('n');
    const std::string count = uniform ? expressions_.uniform("$a", types_.front(), 1) : "$u";
    // Unrolling would multiply the time to compile, and add little.
    emit(outer, fmt::format("_Pragma(\"nounroll\") for (u32 {0} = {1} % 5; {0} < 5; ++{0}) {{", counter, count));
    scope_.variables.push_back({counter, types_.front(), flow.whole_workgroup, false});
    block(flow);
    scope_.variables.pop_back();
    emit(outer, flow.lanes_meet ? "converge(); }" : "}");
    return true;
  }

  bool jump(const Flow& flow) {
    if (!flow.may_break) return false;
    emit(flow, flow.may_continue && dice_.percent(60) ? "if ($c) continue;" : "if ($c) break;");
    return true;
  }

  bool choice(const Flow& outer) {
    if (!can_nest(outer)) return false;
    const Flow cases{.nesting = outer.nesting + 1, .whole_workgroup = false, .lanes_meet = false};
    Flow body = cases;
    ++body.nesting;
    emit(outer, "switch ($u % 6) {");
    for (u32 label = dice_.below(2); label < 6; label += dice_.from_to(1, 3)) {
      emit(cases, label == 5 ? "default: {" : fmt::format("case {}: {{", label));
      statement(body);
      emit(cases, dice_.percent(75) ? "} break;" : "}");
    }
    emit(outer, "}");
    return true;
  }

  bool array_store(const Flow& flow) {
    const std::vector<Array>& arrays = *dice_.one_of({&scope_.private_arrays, &scope_.lds_arrays, &volatile_arrays_});
    if (arrays.empty()) return false;
    const Array& array = dice_.one_of(arrays);
    emit_result(flow, "$C = $a; $R = $D;", array.type,
                {{'C', expressions_.own_cell(array)}, {'D', expressions_.own_cell(array)}});
    return true;
  }

  // A pointer that is into global memory in some lanes and into LDS or scratch in others.
  bool flat_pointer(const Flow& flow) {
    const std::vector<Array>& arrays = dice_.percent(50) ? scope_.private_arrays : scope_.lds_arrays;
    if (arrays.empty() || !has_slot()) return false;
    const Array& array = dice_.one_of(arrays);
    emit_result(flow,
                "SLOT($T, $S)[id] = $k; *($c ? &$C : SLOT($T, $S) + id) += $a; $R = *($c ? &$D : input<$T>(in, $i));",
                array.type,
                {{'C', expressions_.own_cell(array)},
                 {'D', expressions_.own_cell(array)},
                 {'S', std::to_string(next_slot_++)}});
    return true;
  }

  bool constant_table(const Flow& flow) {
    const Type type = dice_.one_of(types_).element();
    emit_result(flow, "static const $T $N[] = {$k, $k, $k, $k, $k}; $R = $N[$u % 5];", type, {{'N', new_name('t')}});
    return true;
  }

  bool lds_exchange(const Flow& flow) {
    if (!flow.whole_workgroup || scope_.lds_arrays.empty()) return false;
    const Array& array = dice_.one_of(scope_.lds_arrays);
    emit_result(flow,
                dice_.one_of({"barrier(); $R = $A[$i % (2 * kItems)]; barrier();",
                              "barrier(); $R = ($A + $i % kItems)[$d] + ($A + item)[$d]; barrier();",
                              "barrier(); $R = $A[kItems - item] - $A[kItems - item + $d]; barrier();"}),
                array.type, {{'A', array.name}});
    return true;
  }

  std::string commutative_atomic(Type type, std::string_view cell) {
    const char* order = dice_.one_of({"RELAXED", "RELAXED", "RELAXED", "SEQ_CST"});
    // Sums of small whole numbers are exact. A NaN or a zero could make a minimum depend on the order.
    if (!type.is_integer()) {
      return fmt::format("ATOMIC(fetch_{}, {}, $T(i32($u % 8) * 2 - 7), {});",
                         dice_.one_of({"add", "add", "min", "max"}), cell, order);
    }
    return fmt::format("ATOMIC(fetch_{}, {}, $a, {});",
                       dice_.one_of({"add", "add", "sub", "and", "or", "xor", "min", "max"}), cell, order);
  }

  Type atomic_type() { return Type::named(dice_.one_of({"u32", "i32", "u32", "u64", "i64", "f32", "f64", "u16"})); }

  bool shared_atomic(const Flow& flow) {
    const Type type = atomic_type();
    if (!has_slot() || (!type.is_integer() && next_zero_slot_ == kSlots)) return false;
    const u32 slot = type.is_integer() ? next_slot_++ : next_zero_slot_++;
    emit(flow, commutative_atomic(type, fmt::format("SLOT($T, {}) + {}", slot, dice_.one_of({"group", "$i % 37"}))),
         type);
    return true;
  }

  bool lds_atomic(const Flow& flow) {
    if (!flow.whole_workgroup) return false;
    const Type type = atomic_type();
    const std::string atomic = commutative_atomic(type, dice_.one_of({"$N", "$N + $i % 11"}));
    emit_result(flow,
                fmt::format("SHARED $T $N[kItems]; $N[item] = {}; barrier(); if ($c) {} barrier(); $R = $N[item];",
                            type.is_integer() ? "$a" : "$T(item)", atomic),
                type, {{'N', new_name('c')}});
    return true;
  }

  // On a cell of its own, any atomic has one right result, and one right value to return.
  bool own_atomic(const Flow& flow) {
    if (!has_slot()) return false;
    Type type = Type::named(dice_.one_of({"u32", "i32", "u64", "i64"}));
    std::string cell = fmt::format("(SLOT($T, {}) + id)", next_slot_++);
    for (const Array& array : scope_.lds_arrays) {
      if (array.type.lanes != 1 || !array.type.is_integer() || dice_.percent(50)) continue;
      type = array.type;
      cell = "(&" + expressions_.own_cell(array) + ')';
    }
    std::string pattern = dice_.one_of<std::string>(
        {"$R = ATOMIC(exchange_n, $P, $a, ACQ_REL);", "$R = compare_and_swap($P, $c ? *$P : $a, $a);",
         "$R = __atomic_load_n($P, __ATOMIC_ACQUIRE);", "$R = " + commutative_atomic(type, "$P"),
         "$R = " + commutative_atomic(type, "$P")});
    if (type.name() == "u32" && dice_.percent(25)) pattern = "$R = count_up($P, $a);";
    if (type.name() == "u64" && dice_.percent(25)) pattern = "$R = count_down($P, $a);";
    emit_result(flow, pattern, type, {{'P', expressions_.fill(cell, type, 0)}});
    return true;
  }

  bool vote(const Flow& flow) {
    if (!flow.lanes_meet) return false;
    if (dice_.percent(30)) {
      emit_result(flow, "$R = ballot($c);", Type::named("u64"));
    } else {
      emit_result(flow,
                  dice_.one_of({"$R = votes_below($c);", "$R = first_lane($a) + $a;", "$R = wave_sum($a);",
                                "$R = wave_max($a);", "$R = __builtin_popcountl(ballot($c)) * $a;"}),
                  types_.front());
    }
    return true;
  }

  std::string dpp() {
    const u32 control = dice_.one_of({dice_.below(0x100), dice_.from_to(0x101, 0x10f), dice_.from_to(0x111, 0x11f),
                                      dice_.from_to(0x121, 0x12f), dice_.from_to(0x140, 0x141)});
    const bool masked = dice_.percent(40);
    const u32 rows = masked ? dice_.below(16) : 15, banks = masked ? dice_.below(16) : 15;
    const bool zero_outside = dice_.percent(50);
    return fmt::format("dpp<{:#x}, {}, {}, {}>({}, $a)", control, rows, banks, zero_outside, dice_.one_of({"0", "$a"}));
  }

  bool shuffle(const Flow& flow) {
    if (!flow.whole_workgroup || !has_full_waves()) return false;
    const Type number = types_.front();
    const std::string moved = dice_.one_of<std::string>(
        {dpp(), dpp(), dpp(), "pull($a, $a)", "pull($a, lane() + $d)", "push($a, $d)", "swizzle<$s, $d, $s>($a)",
         "read_lane($a, $S)", fmt::format("dpp8($a, {:#x})", dice_.below(1 << 24)), "row_share($a, $d)",
         "row_xmask($a, $d)", "permlane16($a, $W)", "permlanex16($a, $W)"});
    // The compiler folds DPP into the operation that follows. It gets that wrong where the moved value is subtracted.
    const std::string used = dice_.one_of<std::string>(
        {moved, moved + " + $a", moved + " - $a", moved + " ^ $a", "max(u32(" + moved + "), $a)",
         "bits_of<u32>(__builtin_bit_cast(f32, " + moved + ") * -*input<f32>(in, id))"});
    emit_result(
        flow, "$R = " + used + ';', number,
        {{'S', expressions_.uniform("$a", number, 1)}, {'W', expressions_.uniform("$a", Type::named("u64"), 1)}});
    return true;
  }

  bool crowd(const Flow& flow) {
    if (!in_kernel_) return false;
    emit(flow, "crowd_registers();");
    return true;
  }

  static constexpr Kind kKinds[] = {
      {70, &Generator::assignment},  {30, &Generator::lone_result},  {12, &Generator::branch},
      {8, &Generator::loop},         {15, &Generator::jump},         {3, &Generator::choice},
      {12, &Generator::array_store}, {4, &Generator::flat_pointer},  {1, &Generator::constant_table},
      {8, &Generator::lds_exchange}, {3, &Generator::shared_atomic}, {2, &Generator::lds_atomic},
      {3, &Generator::own_atomic},   {5, &Generator::vote},          {10, &Generator::shuffle},
      {1, &Generator::crowd},
  };

  const u64 seed_;
  Dice dice_;
  const Shape shape_;
  Expressions expressions_{dice_};
  Scope& scope_ = expressions_.scope;
  std::vector<Array> volatile_arrays_;
  std::vector<Type> types_;  // Of the variables. The first is u32.
  std::vector<u32> weights_;
  std::set<std::string> assigned_;
  std::string text_;
  i32 budget_ = 0;  // Of statements.
  u32 names_ = 0, next_slot_ = 0, next_zero_slot_ = kSlots - kZeroSlots;
  bool in_kernel_ = false;
};

}  // namespace

std::string generate_kernel(u64 seed) { return Generator(seed).kernel(); }

}  // namespace wavetank::random_kernels
