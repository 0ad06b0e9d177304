#include "cli/sarif.h"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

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

}  // namespace

std::string sarif_text(const std::vector<Violation>& violations, const std::vector<std::string>& errors) {
  Json driver = {{"name", "wavetank"}, {"version", this_version().version}};
  for (const RuleInfo& rule : all_rules())
    driver["rules"].push_back({{"id", rule.id}, {"shortDescription", message(rule.summary)}});

  Json invocation = {{"executionSuccessful", errors.empty()}};
  for (const std::string& error : errors)
    invocation["toolExecutionNotifications"].push_back({{"level", "error"}, {"message", message(error)}});

  Json run = {{"tool", {{"driver", driver}}}, {"invocations", Json::array({invocation})}, {"results", Json::array()}};
  for (const Violation& violation : violations) run["results"].push_back(result(violation));
  return json_text({{"version", "2.1.0"}, {"runs", Json::array({run})}}, 2) + '\n';
}

}  // namespace wavetank
