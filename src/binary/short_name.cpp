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
constexpr size_t kShortArguments = 24;
constexpr unsigned kMaxDepth = 64;
constexpr std::string_view kAnonymous = "(anonymous namespace)::";

// Libraries whose kernels only call a functor of the user's.
constexpr std::string_view kLaunchers[] = {"Kokkos", "RAJA", "alpaka", "amrex", "sycl", "hipsycl", "camp", "std"};

struct Scope;
using Name = std::vector<Scope>;

struct Scope {
  std::string_view identifier;
  bool is_template = false;
  std::vector<Name> arguments;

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
      if (take(kAnonymous) || take(" const") || take(" volatile") || take(" &")) continue;
      if (take("::")) {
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
    if (!scope.is_template) continue;
    std::string arguments;
    for (const Name& argument : scope.arguments) arguments += (arguments.empty() ? "" : ", ") + print(argument, room);
    text += '<' + (arguments.size() <= room ? arguments : "...") + '>';
  }
  return text;
}

bool is_launcher(const Name& name) {
  return name.size() > 1 && std::ranges::count(kLaunchers, name[0].identifier) != 0;
}

template <typename Find>
const Name* find_in_arguments(const Name& name, Find find) {
  for (const Scope& scope : name)
    for (const Name& argument : scope.arguments)
      if (const Name* found = find(argument)) return found;
  return nullptr;
}

const Name* innermost_lambda(const Name& name) {
  if (const Name* inner = find_in_arguments(name, innermost_lambda)) return inner;
  return name.back().is_lambda() && !is_launcher(name) ? &name : nullptr;
}

// The first class in a launcher's arguments that is not the launcher's own.
const Name* functor(const Name& name) {
  if (is_launcher(name)) return find_in_arguments(name, functor);
  constexpr std::string_view kNotClasses[] = {"void",   "bool",     "char",   "short", "int",   "long",
                                              "signed", "unsigned", "double", "float", "false", "true"};
  const std::string_view word = name[0].identifier.substr(0, name[0].identifier.find_first_of(" *&"));
  const bool is_number = word.empty() || word[0] == '-' || (word[0] >= '0' && word[0] <= '9');
  return is_number || std::ranges::count(kNotClasses, word) != 0 ? nullptr : &name;
}

}  // namespace

std::string short_name(std::string_view demangled) {
  // Without parameters it is not C++, and may be anything.
  if (!demangled.ends_with(')')) return std::string(demangled);
  const Name whole = Parser(demangled).name();
  std::string plain = print(whole, demangled.size());
  if (plain.empty()) return std::string(demangled);
  if (plain.size() <= kShortEnough && !is_launcher(whole)) return plain;

  if (const Name* lambda = innermost_lambda(whole)) {
    Name function = *lambda;
    // A function's later lambdas keep their numbers, which tell them apart.
    if (function.size() > 1 && function.back().identifier == "'lambda'") function.pop_back();
    return print(function, kShortArguments);
  }
  const Name* wrapped = is_launcher(whole) ? functor(whole) : nullptr;
  return wrapped != nullptr ? print(*wrapped, kShortEnough) : plain;
}

}  // namespace wavetank
