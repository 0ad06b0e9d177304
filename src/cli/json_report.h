#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace wavetank {

using Json = nlohmann::ordered_json;

// Adds --json.
void declare_json(Command& command, bool& json);
// The same, for a command that keeps no options of its own. The result calls `report`, which gives the exit status.
Command::Action with_json_flag(Command& command, std::function<int(bool json)> report);

// ASCII only, so that it is safe on a terminal. Bytes that are not UTF-8 become U+FFFD. `indent` -1 gives one line.
std::string json_text(const Json& value, int indent = -1);
std::string json_string(std::string_view text);

// An object with `schema` and `tool`, which every report starts with.
Json report_header();

// What --json prints: one object with `schema`, `tool`, a list, and any other members. Entries are printed as they
// come, one to a line, so a long list takes no memory.
class JsonReport {
 public:
  explicit JsonReport(std::string_view list_key);

  void add(const Json& entry);
  // An entry that is already JSON text.
  void add_text(std::string_view entry);

  // Ends the report. `errors` are the messages about input that could not be read, and `members` is an object whose
  // members go beside the list.
  void finish(const std::vector<std::string>& errors = {});
  void finish(const std::vector<std::string>& errors, const Json& members);

 private:
  std::string pending_;  // Held back, so that an early Error leaves the output empty.
  bool has_entries_ = false;
};

}  // namespace wavetank
