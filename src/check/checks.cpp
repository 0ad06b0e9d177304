#include "check/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "check/checker.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

using Names = std::vector<std::string_view>;

struct Check {
  std::string_view name;
  std::vector<std::unique_ptr<Checker> (*)(const CheckContext&)> checkers;  // One may serve several checks.
  Names warnings;
};

const Check kChecks[] = {
    {"memory", {make_memory_checker, make_lost_atomic_checker}},
    {"race", {make_race_checker}, {"same-value", "history-full"}},
    {"init", {make_init_checker}},
    {"sync", {make_barrier_checker, make_deadlock_checker, make_init_checker}, {"early-exit"}},
    {"wait", {make_wait_checker}},
};

Names check_names() {
  Names names;
  for (const Check& check : kChecks) names.push_back(check.name);
  return names;
}

Names warning_names() {
  Names names;
  for (const Check& check : kChecks) names.insert(names.end(), check.warnings.begin(), check.warnings.end());
  return names;
}

bool has_name(const auto& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

std::vector<std::string> parse(std::string_view list, const Names& known, std::string_view what) {
  std::vector<std::string> typed;
  std::istringstream items(plain_name(list));
  for (std::string item; std::getline(items, item, ',');) {
    if (item.empty()) continue;
    if (item != "all" && !has_name(known, item))
      throw Error("there is no {} called '{}'; choose all, or from {}", what, item, fmt::join(known, ", "));
    typed.push_back(item);
  }
  std::vector<std::string> chosen;
  for (const std::string_view name : known)
    if (has_name(typed, "all") || has_name(typed, name)) chosen.emplace_back(name);
  return chosen;
}

}  // namespace

bool CheckOptions::has(std::string_view check) const { return has_name(checks, check); }
bool CheckOptions::warns_of(std::string_view kind) const { return has_name(warnings, kind); }

std::vector<std::string> parse_checks(std::string_view list) { return parse(list, check_names(), "check"); }
std::vector<std::string> parse_warnings(std::string_view list) { return parse(list, warning_names(), "warning"); }

std::string all_check_names() { return fmt::format("{}", fmt::join(check_names(), ", ")); }
std::string all_warning_names() { return fmt::format("{}", fmt::join(warning_names(), ", ")); }

std::string_view check_of_warning(std::string_view kind) {
  return std::ranges::find_if(kChecks, [&](const Check& check) { return has_name(check.warnings, kind); })->name;
}

std::vector<std::unique_ptr<Checker>> make_checkers(const CheckContext& context) {
  decltype(Check::checkers) used;
  std::vector<std::unique_ptr<Checker>> checkers;
  for (const Check& check : kChecks) {
    if (!context.options.has(check.name)) continue;
    for (const auto make : check.checkers)
      if (std::ranges::find(used, make) == used.end()) checkers.push_back(used.emplace_back(make)(context));
  }
  return checkers;
}

}  // namespace wavetank
