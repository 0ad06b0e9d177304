#include "cli/outer_run.h"

#include <algorithm>

#include "base/name_pattern.h"

namespace wavetank {
namespace {

bool observes(const Settings& settings) { return !settings.check.checks.empty() || !settings.profile.empty(); }

void add_missing(std::vector<std::string>& names, const std::vector<std::string>& more) {
  for (const std::string& name : more) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
}

// An empty pattern matches everything.
std::string either(const std::string& one, const std::string& other) {
  return one.empty() || other.empty() ? "" : one + '|' + other;
}

bool is_asked_for(const Finding& finding, const CheckOptions& options, const NamePattern& pattern) {
  if (finding.is_fault() || finding.ended_process) return true;
  if (!options.has(finding.check) || (finding.is_warning && !options.warns_of(finding.kind))) return false;
  if (finding.kind == kLeakKind) return options.leaks;
  return finding.accesses.empty() ||
         std::ranges::any_of(finding.accesses, [&](const Place& place) { return pattern.matches(place.kernel); });
}

}  // namespace

OuterRun::OuterRun() : outer_(Settings::is_under_run() ? Settings::from_environment() : Settings()) {}

Settings OuterRun::widened(Settings inner) const {
  if (outer_.deadline) inner.deadline = std::min(*outer_.deadline, inner.deadline.value_or(*outer_.deadline));
  if (!observes(outer_)) return inner;
  inner.check.match = observes(inner) ? either(inner.check.match, outer_.check.match) : outer_.check.match;
  add_missing(inner.check.checks, outer_.check.checks);
  add_missing(inner.check.warnings, outer_.check.warnings);
  inner.check.leaks = inner.check.leaks || outer_.check.leaks;
  if (inner.profile.empty()) inner.profile = outer_.profile;
  return inner;
}

void OuterRun::share(std::vector<Finding>& findings, const CheckOptions& inner) const {
  // What cannot be handed on stays, so that it is not lost.
  if (findings.empty() || !append_to_journal(outer_.journal, findings)) return;
  const NamePattern pattern(inner.match);
  std::erase_if(findings, [&](const Finding& finding) { return !is_asked_for(finding, inner, pattern); });
}

void OuterRun::share(const Profile& profile) const {
  if (!profile.kernels.empty()) append_to_journal(outer_.profile, profile);
}

}  // namespace wavetank
