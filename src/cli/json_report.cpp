#include "cli/json_report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/version.h"
#include "cli/terminal.h"

namespace wavetank {
namespace {

constexpr int kSchema = 1;
constexpr size_t kBytesPerWrite = 64 << 10;

}  // namespace

void declare_json(Command& command, bool& json) { command.flag("--json", json, "Print one JSON object"); }

Command::Action with_json_flag(Command& command, std::function<int(bool json)> report) {
  const auto json = std::make_shared<bool>(false);
  declare_json(command, *json);
  return [json, report = std::move(report)] { return report(*json); };
}

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string json_string(std::string_view text) {
  // Nearly every name needs no escape, and a library has megabytes of them.
  unsigned escapes = 0;
  for (const char c : text) escapes += (u8(c - ' ') > '~' - ' ') | (c == '"') | (c == '\\');
  return escapes == 0 ? fmt::format("\"{}\"", text) : json_text(Json(text));
}

Json report_header() {
  const Version& version = this_version();
  return {{"schema", kSchema},
          {"tool", {{"version", version.version}, {"commit", version.commit}, {"compiler", version.compiler}}}};
}

JsonReport::JsonReport(std::string_view list_key) : pending_(json_text(report_header())) {
  pending_.pop_back();  // The object stays open.
  pending_ += fmt::format(",\"{}\":[", list_key);
}

void JsonReport::add(const Json& entry) { add_text(json_text(entry)); }

void JsonReport::add_text(std::string_view entry) {
  pending_ += has_entries_ ? ",\n" : "\n";
  has_entries_ = true;
  pending_ += entry;
  if (pending_.size() < kBytesPerWrite) return;
  print_output(pending_);
  pending_.clear();
}

void JsonReport::finish(const std::vector<std::string>& errors) { finish(errors, Json::object()); }

void JsonReport::finish(const std::vector<std::string>& errors, const Json& members) {
  pending_ += has_entries_ ? "\n]" : "]";
  for (const auto& [key, value] : members.items()) pending_ += fmt::format(",{}:{}", json_text(key), json_text(value));
  print_output(fmt::format("{},\"errors\":{}}}\n", pending_, json_text(errors)));
}

}  // namespace wavetank
