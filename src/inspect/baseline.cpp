#include "inspect/baseline.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json_input.h"
#include "base/text_file.h"
#include "binary/demangle.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

using Json = nlohmann::json;
using Member = JsonMember<Json>;

constexpr const char* kVersionKey = "wavetank_baseline";
constexpr u32 kVersion = 1;
constexpr size_t kLimitMib = 1024;

KernelRecord read_record(const Json& entry) {
  if (!entry.contains("symbol") || !entry.contains("target")) throw Error("expected an object with symbol and target");
  KernelRecord record;
  for (const auto& [key, value] : entry.items()) {
    const Member member{key, value};
    const auto metric = std::ranges::find(all_metrics(), key, &MetricInfo::key);
    if (metric != all_metrics().end())
      record[metric->metric] = member.number<u32>();
    else if (key == "symbol")
      record.symbol = member.text();
    else if (key == "target")
      record.target = parse_target_id(member.text());
    else if (key == "code_crc")
      record.code_crc = member.number<u32>();
    else
      throw Error("unknown key {:?}", key);
  }
  record.name = demangle(record.symbol);
  return record;
}

Snapshot read_document(const Json& document) {
  if (!document.contains(kVersionKey))
    throw Error("not a baseline, since it lacks the key {}; gate --write-baseline makes one", kVersionKey);
  if (const u32 version = Member{kVersionKey, document[kVersionKey]}.number<u32>(); version != kVersion)
    throw Error("the baseline has format version {}, but this wavetank reads version {}", version, kVersion);
  if (!document.contains("kernels") || !document["kernels"].is_array()) throw Error("kernels must be an array");

  std::vector<KernelRecord> records;
  for (const Json& entry : document["kernels"]) {
    try {
      records.push_back(read_record(entry));
    } catch (const Error& error) {
      throw Error("kernels[{}]: {}", records.size(), error.what());
    }
  }
  return make_snapshot(std::move(records));
}

}  // namespace

std::string baseline_text(const Snapshot& snapshot) {
  std::string text = fmt::format("{{\"{}\": {}, \"kernels\": [", kVersionKey, kVersion);
  for (const KernelRecord& record : snapshot) {
    text +=
        fmt::format("{}\n{{\"symbol\": {}, \"target\": \"{}\"", &record == snapshot.data() ? "" : ",",
                    Json(record.symbol).dump(-1, ' ', true, Json::error_handler_t::replace), to_string(record.target));
    for (const MetricInfo& each : all_metrics())
      if (record[each.metric]) text += fmt::format(", \"{}\": {}", each.key, *record[each.metric]);
    text += fmt::format(", \"code_crc\": {}}}", record.code_crc);
  }
  return text + "\n]}\n";
}

Snapshot read_baseline(const std::string& path) {
  try {
    return read_document(parse_json<Json>(read_text_file(path, kLimitMib)));
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

bool looks_like_baseline(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  char start[4096] = {};
  std::ifstream(path).read(start, sizeof start - 1);
  const std::string_view text = trimmed(start);  // A binary soon has a NUL, which ends it.
  return text.starts_with('{') || text.starts_with(kByteOrderMark) ||
         text.find(fmt::format("\"{}\"", kVersionKey)) != std::string_view::npos;
}

}  // namespace wavetank
