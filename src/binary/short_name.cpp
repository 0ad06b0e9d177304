// A launcher hides the user's code deep in its template arguments:
//
//   void Kokkos::Impl::launch<Kokkos::Impl::ParallelFor<void for_each<Solver::flux<0>(int)::'lambda'(int)>(int)
//       ::'lambda'(int), Kokkos::RangePolicy<Kokkos::HIP>>>(...)
//
// The text is parsed into a tree of scoped names. A lambda's scope is the function in which it was written, so the
// wanted name is the innermost such function, here Solver::flux<0>: each one further out only passes the lambda on.

#include <algorithm>
#include <vector>

#include "binary/demangle.h"

namespace wavetank {
namespace {

constexpr size_t kShortEnough = 60;
constexpr unsigned kMaxDepth = 64;
constexpr std::string_view kAnonymous = "(anonymous namespace)::";

// How the names start of the templates in which Kokkos wraps a functor. Each takes it as its first argument.
constexpr std::string_view kKokkosWrappers[] = {"hip_parallel_launch", "Parallel", "Combined"};

struct Scope;
using Name = std::vector<Scope>;

struct Scope {
  std::string_view identifier;
  bool is_template = false;
  std::vector<Name> arguments;
  std::string qualifiers;  // Of a type: " const*".

  // Clang calls a lambda $_0 where it has internal linkage.
  bool is_lambda() const { return identifier.starts_with("'lambda") || identifier.starts_with("$_"); }
};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  // Reads to the end of a template argument or of the text.
  Name name(unsigned depth = 0) {
    Name result(1);
    while (!rest_.empty() && rest_[0] != ',' && rest_[0] != '>') {
      Scope& scope = result.back();
      if (take(kAnonymous)) continue;
      if (const std::string_view qualifier = take_qualifier(); !qualifier.empty()) {
        scope.qualifiers += qualifier;
      } else if (take("::")) {
        scope.qualifiers.clear();  // They were a member function's.
        result.emplace_back();
      } else if (take(" ")) {
        // What came before was a return type, unless a clone's suffix or a function type's parameters follow.
        if (!rest_.starts_with('(') || rest_.starts_with(kAnonymous)) result.assign(1, {});
      } else if (rest_[0] == '(' || (rest_[0] == '<' && depth == kMaxDepth)) {
        skip_group();
      } else if (take("<")) {
        scope.is_template = true;
        do scope.arguments.push_back(name(depth + 1));
        while (take(", ") || take(","));
        take(">");
      } else {
        const std::string_view word = take_word();
        if (scope.identifier.empty()) scope.identifier = word;
      }
    }
    return result;
  }

 private:
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  std::string_view take_qualifier() {
    for (const std::string_view qualifier : {" const", " volatile", " &", "&", "*"})
      if (take(qualifier)) return qualifier;
    return {};
  }

  // Spaces and brackets that are part of a word, as in "unsigned int" and "operator()", do not end it.
  std::string_view take_word() {
    const std::string_view start = rest_;
    while (take("unsigned ") || take("signed ") || take("long ")) {
    }
    if (!take("operator()") && !rest_.empty())
      rest_.remove_prefix(std::min(rest_.find_first_of(" :,<>(", 1), rest_.size()));
    return start.substr(0, start.size() - rest_.size());
  }

  void skip_group() {
    const char open = rest_[0], close = open == '(' ? ')' : '>';
    size_t unclosed = 0;
    do {
      unclosed += (rest_[0] == open) - (rest_[0] == close);
      rest_.remove_prefix(1);
    } while (unclosed != 0 && !rest_.empty());
  }

  std::string_view rest_;
};

// Template arguments that take more than `room` characters become "<...>".
std::string print(const Name& name, size_t room) {
  std::string text;
  for (const Scope& scope : name) {
    if (!text.empty()) text += "::";
    text += scope.identifier;
    std::string arguments;
    for (const Name& argument : scope.arguments) arguments += (arguments.empty() ? "" : ", ") + print(argument, room);
    if (scope.is_template) text += '<' + (arguments.size() <= room ? arguments : "...") + '>';
    text += scope.qualifiers;
  }
  return text;
}

const Name* innermost_lambda(const Name& name) {
  for (const Scope& scope : name)
    for (const Name& argument : scope.arguments)
      if (const Name* inner = innermost_lambda(argument)) return inner;
  return name.back().is_lambda() ? &name : nullptr;
}

bool is_kokkos(const Name& name) { return name[0].identifier == "Kokkos"; }

bool is_wrapper(const Name& name) {
  return is_kokkos(name) && name.back().is_template &&
         std::ranges::any_of(kKokkosWrappers, [&](auto start) { return name.back().identifier.starts_with(start); });
}

bool is_index_type(const Name& name) {
  const std::string_view last_word = name[0].identifier.substr(name[0].identifier.rfind(' ') + 1);
  return last_word == "int" || last_word == "long" || last_word == "void";
}

// A functor with several call operators is launched with a tag in its policy, which tells its kernels apart.
std::string work_tag(const Name& wrapper) {
  for (const Name& policy : wrapper.back().arguments) {
    if (!is_kokkos(policy) || !policy.back().identifier.ends_with("Policy")) continue;
    for (const Name& trait : policy.back().arguments)
      if (!is_kokkos(trait) && !is_index_type(trait)) return " [" + print({trait.back()}, kShortEnough) + ']';
  }
  return {};
}

std::string functor(const Name& name) {
  return is_wrapper(name) ? functor(name.back().arguments[0]) + work_tag(name) : print(name, kShortEnough);
}

}  // namespace

std::string short_name(std::string_view demangled) {
  // Without parameters it is not C++, and may be anything.
  if (!demangled.ends_with(')')) return std::string(demangled);
  const Name whole = Parser(demangled).name();
  std::string plain = print(whole, demangled.size());
  if (plain.empty()) return std::string(demangled);
  if (plain.size() <= kShortEnough) return plain;

  if (const Name* lambda = innermost_lambda(whole)) {
    Name function = *lambda;
    // A function's later lambdas keep their numbers, which tell them apart.
    if (function.size() > 1 && function.back().identifier == "'lambda'") function.pop_back();
    return print(function, kShortEnough);
  }
  return is_wrapper(whole) ? functor(whole) : plain;
}

}  // namespace wavetank
