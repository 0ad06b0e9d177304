// Which checks there are, and which a run has asked for.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wavetank {

class Checker;
struct CheckContext;

// The kind of finding that CheckOptions::leaks asks for.
constexpr std::string_view kLeakKind = "leak";

struct CheckOptions {
  std::vector<std::string> checks;
  std::vector<std::string> warnings;  // The kinds of finding that are reported only on request.
  bool leaks = false;
  std::string match;  // A pattern for the demangled names of the kernels to check. Empty for all.

  bool has(std::string_view check) const;
  bool warns_of(std::string_view kind) const;
};

// Each reads names separated by commas, or "all". They throw an Error that names what is unknown.
std::vector<std::string> parse_checks(std::string_view list);
std::vector<std::string> parse_warnings(std::string_view list);

// Separated by commas.
std::string all_check_names();
std::string all_warning_names();

// The check that a warning belongs to.
std::string_view check_of_warning(std::string_view kind);

// Those that the context's options ask for.
std::vector<std::unique_ptr<Checker>> make_checkers(const CheckContext& context);

// Each is defined in the file of its name.
std::unique_ptr<Checker> make_barrier_checker(const CheckContext& context);
std::unique_ptr<Checker> make_deadlock_checker(const CheckContext& context);
std::unique_ptr<Checker> make_init_checker(const CheckContext& context);
std::unique_ptr<Checker> make_lost_atomic_checker(const CheckContext& context);
std::unique_ptr<Checker> make_memory_checker(const CheckContext& context);
std::unique_ptr<Checker> make_wait_checker(const CheckContext& context);
std::unique_ptr<Checker> make_race_checker(const CheckContext& context);

}  // namespace wavetank
