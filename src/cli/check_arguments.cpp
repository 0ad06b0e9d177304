#include "cli/check_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/name_pattern.h"
#include "base/numbers_text.h"
#include "cli/terminal.h"

namespace wavetank {
namespace {

std::string joined(const std::vector<std::string>& lists) { return fmt::to_string(fmt::join(lists, ",")); }

}  // namespace

void CheckArguments::declare(Command& command) {
  command.option("--check", "LIST", checks_, "Look for mistakes: all, or any of " + all_check_names());
  command.option("--warn", "LIST", warnings_, "Also warn of what may be meant: all, or any of " + all_warning_names());
  command.flag("--leaks", leaks_, "Also report allocations that are never freed");
  command.option("--match", kPatternValue, match_,
                 "Check and profile only the kernels whose demangled name holds a match");
  command.option("--suppress", "FILE", suppression_files_, "Leave out the findings that this file lists");
}

CheckOptions CheckArguments::parsed() const {
  CheckOptions options{parse_checks(joined(checks_)), parse_warnings(joined(warnings_)), leaks_, match_};
  if (!checks_.empty() && options.checks.empty()) {
    throw Error("--check names no check; choose all, or from {}", all_check_names());
  }
  if (leaks_ && !options.has("memory")) throw Error("--leaks needs --check memory");
  if (!warnings_.empty() && options.checks.empty()) throw Error("--warn needs --check");
  // All warnings are those of the chosen checks.
  const bool names_all = options.warnings == parse_warnings("all");
  for (const std::string& kind : options.warnings) {
    const std::string_view check = check_of_warning(kind);
    if (!names_all && !options.has(check)) throw Error("--warn {} needs --check {}", kind, check);
  }
  const NamePattern must_compile(match_);
  return options;
}

std::vector<Suppression> CheckArguments::suppressions() const {
  std::vector<Suppression> all;
  for (const std::string& file : suppression_files_)
    std::ranges::move(read_suppressions(file), std::back_inserter(all));
  return all;
}

void show_checkers_findings(const std::vector<Finding>& findings, const std::vector<Suppression>& suppressions) {
  constexpr size_t kMostShown = 100;
  size_t errors = 0, warnings = 0;
  for (const Finding& finding : findings) {
    if (finding.is_fault()) continue;
    ++(finding.is_warning ? warnings : errors);
    if (errors + warnings <= kMostShown) std::fputs((to_text(finding, messages_have_colour()) + '\n').c_str(), stderr);
  }
  if (errors + warnings == 0) return;
  std::string text = counted(errors, "finding");
  if (warnings != 0) text += " and " + counted(warnings, "warning");
  u64 suppressed = 0;
  for (const Suppression& suppression : suppressions) suppressed += suppression.findings;
  if (suppressed != 0) text += fmt::format(", besides {} suppressed", suppressed);
  if (std::ranges::any_of(findings, [](const Finding& one) { return one.ended_process && !one.is_fault(); })) {
    text += "; the program was stopped, as it could not go on";
  }
  if (errors + warnings > kMostShown) text += fmt::format("; {} are shown, and --report lists them all", kMostShown);
  print_message(text);
}

}  // namespace wavetank
