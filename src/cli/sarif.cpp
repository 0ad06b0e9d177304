#include "cli/sarif.h"

#include <fmt/format.h>

#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/version.h"
#include "binary/demangle.h"
#include "cli/json_report.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;

// Viewers resolve a relative URI against the repository, which in CI is the current folder.
std::string uri_of(const std::string& file) {
  const fs::path absolute = fs::absolute(file).lexically_normal();
  const fs::path relative = absolute.lexically_relative(fs::current_path());
  const bool is_inside = *relative.begin() != "..";
  std::string uri = is_inside ? "" : "file://";
  for (const unsigned char letter : (is_inside ? relative : absolute).string()) {
    const bool is_plain = std::isalnum(letter) || std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

// In a message, brackets make a link and braces a placeholder.
Json message(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '[' || letter == ']') escaped += '\\';
    if (letter == '{' || letter == '}') escaped += letter;
    escaped += letter;
  }
  return {{"text", escaped}};
}

Json location(const Violation& violation) {
  const KernelRecord* kernel = violation.kernel;
  const bool has_source = kernel && !kernel->source.empty();
  Json place;
  place["physicalLocation"]["artifactLocation"]["uri"] = uri_of(has_source ? kernel->source : violation.file);
  if (has_source) place["physicalLocation"]["region"]["startLine"] = kernel->line;
  if (kernel)
    place["logicalLocations"].push_back(
        {{"fullyQualifiedName", kernel->name}, {"decoratedName", kernel->symbol}, {"kind", "function"}});
  return place;
}

Json result(const Violation& violation) {
  const std::string subject = violation.kernel ? short_name(violation.name) : violation.name;
  return {{"ruleId", info(violation.rule).id},
          {"ruleIndex", u8(violation.rule)},
          {"level", "error"},
          {"message", message(fmt::format("{} on {}: {}", subject, violation.target, violation.message))},
          {"locations", Json::array({location(violation)})}};
}

Json location(const Place::Frame& frame) {
  Json place = {{"logicalLocations", Json::array({{{"fullyQualifiedName", frame.function}, {"kind", "function"}}})}};
  if (frame.line == 0) return place;
  place["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(frame.file)}}},
                               {"region", {{"startLine", frame.line}}}};
  return place;
}

std::string rule_of(const Finding& finding) { return finding.check + '/' + finding.kind; }

Json result(const Finding& finding) {
  std::string text = finding.message + (finding.kernel.empty() ? "" : ", in " + short_name(finding.kernel)) + '.';
  for (const std::string& note : finding.notes) text += ' ' + note;
  Json json = {{"ruleId", rule_of(finding)},
               {"level", finding.is_warning ? "warning" : "error"},
               {"message", message(text)},
               {"occurrenceCount", finding.count}};

  const auto add = [&](const Frames& stack, const std::string& what) {
    if (stack.empty()) return;
    Json place = location(*user_frame(stack)), frames = Json::array();
    place["message"] = message(what);
    // Related locations must differ, and two accesses may be alike in all else.
    if (json.contains("locations")) place["id"] = json["relatedLocations"].size();
    json[json.contains("locations") ? "relatedLocations" : "locations"].push_back(place);
    for (const Place::Frame& frame : stack) frames.push_back({{"location", location(frame)}});
    json["stacks"].push_back({{"message", message(what)}, {"frames", frames}});
  };
  for (const Place& place : finding.accesses) {
    add(place.stack,
        fmt::format("{} by work-item ({}) of workgroup ({})", place.action.empty() ? place.instruction : place.action,
                    fmt::join(place.workitem, ", "), fmt::join(place.workgroup, ", ")));
  }
  add(finding.host_stack, "called on the host");
  if (finding.allocation) {
    add(finding.allocation->freed_at, "freed on the host");
    add(finding.allocation->allocated_at, "allocated on the host");
  }
  return json;
}

std::string log_of(const Json& rules, const Json& invocation, const Json& results) {
  const Json driver = {{"name", "wavetank"}, {"version", this_version().version}, {"rules", rules}};
  const Json run = {{"tool", {{"driver", driver}}}, {"invocations", Json::array({invocation})}, {"results", results}};
  return json_text({{"version", "2.1.0"}, {"runs", Json::array({run})}}, 2) + '\n';
}

}  // namespace

std::string sarif_text(const std::vector<Violation>& violations, const std::vector<std::string>& errors) {
  Json rules = Json::array(), results = Json::array();
  for (const RuleInfo& rule : all_rules())
    rules.push_back({{"id", rule.id}, {"shortDescription", message(rule.summary)}});

  Json invocation = {{"executionSuccessful", errors.empty()}};
  for (const std::string& error : errors)
    invocation["toolExecutionNotifications"].push_back({{"level", "error"}, {"message", message(error)}});

  for (const Violation& violation : violations) results.push_back(result(violation));
  return log_of(rules, invocation, results);
}

std::string sarif_text(const std::vector<Finding>& findings) {
  Json rules = Json::array(), results = Json::array();
  std::set<std::string> named;
  for (const Finding& finding : findings) {
    if (named.insert(rule_of(finding)).second) rules.push_back({{"id", rule_of(finding)}});
    results.push_back(result(finding));
  }
  return log_of(rules, {{"executionSuccessful", true}}, results);
}

}  // namespace wavetank
