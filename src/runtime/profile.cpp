#include "runtime/profile.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "binary/demangle.h"
#include "check/profiler.h"
#include "runtime/finding.h"
#include "runtime/loaded_code.h"

namespace wavetank {
namespace {

using Json = nlohmann::ordered_json;

// The lines of the user's that each instruction comes from, the innermost first.
class UserLines {
 public:
  explicit UserLines(const LoadedCode& code) : base_(code.base()), lines_(code.object()) {}

  std::vector<Profile::Line> at(u64 pc) const {
    std::vector<Profile::Line> found;
    for (SourceFrame& frame : lines_.frames_at(pc - base_))
      if (frame.line != 0 && !is_system_file(frame.file)) found.push_back({std::move(frame.file), frame.line});
    return found;
  }

  void add_all(std::map<Profile::Line, u64>& coverage) const {
    for (const u64 address : lines_.line_starts())
      for (Profile::Line& line : at(base_ + address)) coverage.try_emplace(std::move(line));
  }

 private:
  const u64 base_;
  const SourceLines lines_;
};

Json with_counts(Json json, const Counts& counts) {
  for (const auto& [name, field] : kCountFields) json[std::string(name)] = counts.*field;
  return json;
}

Counts counts_in(const Json& json) {
  Counts counts;
  for (const auto& [name, field] : kCountFields) counts.*field = json.at(std::string(name));
  return counts;
}

Json json_of(const Profile::Line& line) { return {{"file", line.file}, {"line", line.number}}; }
Profile::Line line_in(const Json& json) { return {json.at("file"), json.at("line")}; }

}  // namespace

Profile& Profile::operator+=(const Profile& other) {
  for (const auto& [key, kernel] : other.kernels) {
    Kernel& sum = kernels[key];
    sum.launches += kernel.launches;
    sum.counts += kernel.counts;
    for (const auto& [line, counts] : kernel.lines) sum.lines[line] += counts;
  }
  for (const auto& [line, workitems] : other.coverage) coverage[line] += workitems;
  return *this;
}

Profile profile_by_source(const Profiler& profiler, const CodeRegistry& code) {
  Profile profile;
  std::map<std::shared_ptr<LoadedCode>, UserLines> lines_of;
  for (const auto& [descriptor, counted] : profiler.results()) {
    const std::shared_ptr<LoadedCode> loaded = code.find(descriptor);
    const auto [entry, is_new] = lines_of.try_emplace(loaded, *loaded);
    if (is_new) entry->second.add_all(profile.coverage);

    Profile::Kernel& kernel = profile.kernels[{demangle(loaded->find_kernel(descriptor)->name),
                                               std::string(loaded->agent().device->arch.processor->name)}];
    kernel.launches += counted.launches;
    // A line has run as often as its busiest instruction.
    std::map<Profile::Line, u64> workitems;
    for (const auto& [pc, instruction] : counted.by_pc) {
      kernel.counts += instruction.counts;
      const std::vector<Profile::Line> lines = loaded->holds(pc) ? entry->second.at(pc) : std::vector<Profile::Line>();
      if (!lines.empty()) kernel.lines[lines.front()] += instruction.counts;
      for (const Profile::Line& line : lines) workitems[line] = std::max(workitems[line], instruction.workitems);
    }
    for (const auto& [line, count] : workitems) profile.coverage[line] += count;
  }
  return profile;
}

std::vector<const NamedKernel*> busiest_first(const Profile& profile) {
  std::vector<const NamedKernel*> kernels;
  kernels.reserve(profile.kernels.size());
  for (const NamedKernel& kernel : profile.kernels) kernels.push_back(&kernel);
  std::ranges::sort(kernels, {}, [](const NamedKernel* kernel) {
    return std::pair(~kernel->second.counts.instructions, kernel->first);
  });
  return kernels;
}

void to_json(Json& json, const Profile& profile) {
  json["kernels"] = Json::array();
  for (const NamedKernel* named : busiest_first(profile)) {
    const auto& [key, kernel] = *named;
    Json& entry = json["kernels"].emplace_back(
        with_counts({{"name", key.first}, {"target", key.second}, {"launches", kernel.launches}}, kernel.counts));
    entry["lines"] = Json::array();
    for (const auto& [line, counts] : kernel.lines) entry["lines"].push_back(with_counts(json_of(line), counts));
  }
  json["coverage"] = Json::array();
  for (const auto& [line, workitems] : profile.coverage)
    json["coverage"].emplace_back(json_of(line))["workitems"] = workitems;
}

void from_json(const Json& json, Profile& profile) {
  for (const Json& entry : json.at("kernels")) {
    Profile::Kernel& kernel = profile.kernels[{entry.at("name"), entry.at("target")}];
    kernel = {entry.at("launches"), counts_in(entry)};
    for (const Json& line : entry.at("lines")) kernel.lines[line_in(line)] = counts_in(line);
  }
  for (const Json& line : json.at("coverage")) profile.coverage[line_in(line)] = line.at("workitems");
}

}  // namespace wavetank
