#include "runtime/finding_json.h"

#include <nlohmann/json.hpp>

namespace wavetank {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Place& place) {
  Json stack = Json::array();
  for (const Place::Frame& frame : place.stack) {
    stack.push_back(
        {{"function", frame.function}, {"file", frame.file}, {"line", frame.line}, {"column", frame.column}});
  }
  const Place::Frame* user = place.user_frame();
  return {{"file", user != nullptr ? Json(user->file) : Json()},
          {"line", user != nullptr ? Json(user->line) : Json()},
          {"pc", place.pc},
          {"symbol", place.symbol},
          {"instruction", place.instruction},
          {"workgroup", place.workgroup},
          {"workitem", place.workitem},
          {"stack", std::move(stack)}};
}

Place place_in(const Json& json) {
  Place place{.pc = json.at("pc"),
              .symbol = json.at("symbol"),
              .instruction = json.at("instruction"),
              .workgroup = json.at("workgroup"),
              .workitem = json.at("workitem")};
  for (const Json& frame : json.at("stack")) {
    place.stack.push_back({{frame.at("function"), frame.at("file"), frame.at("line"), frame.at("column")}});
  }
  return place;
}

}  // namespace

void to_json(Json& json, const Finding& finding) {
  Json accesses = Json::array();
  for (const Place& place : finding.accesses) accesses.push_back(json_of(place));
  json = {{"check", finding.check},     {"kind", finding.kind},
          {"message", finding.message}, {"kernel", finding.kernel.empty() ? Json() : Json(finding.kernel)},
          {"count", finding.count},     {"accesses", std::move(accesses)},
          {"notes", finding.notes}};
}

void from_json(const Json& json, Finding& finding) {
  finding = {.check = json.at("check"),
             .kind = json.at("kind"),
             .message = json.at("message"),
             .kernel = json.at("kernel").is_null() ? "" : json.at("kernel"),
             .count = json.at("count"),
             .notes = json.at("notes")};
  for (const Json& place : json.at("accesses")) finding.accesses.push_back(place_in(place));
}

}  // namespace wavetank
