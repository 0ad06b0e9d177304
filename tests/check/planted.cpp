#include "check/planted.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/error.h"

namespace wavetank::test {
namespace {

struct Found {
  std::string kind;
  std::set<int> lines;
};

std::map<std::string, std::vector<Found>> findings_by_kernel(const std::string& report) {
  std::map<std::string, std::vector<Found>> all;
  for (const nlohmann::json json = nlohmann::json::parse(read_file(report)); const auto& finding : json["findings"]) {
    Found& found = all[finding["kernel"].is_null() ? "" : finding["kernel"]].emplace_back(Found{finding["kind"]});
    for (const auto& access : finding["accesses"])
      found.lines.insert(access["line"].is_null() ? 0 : int(access["line"]));
  }
  return all;
}

// The words between a macro's parentheses.
std::vector<std::string> arguments_in(std::string line) {
  line = line.substr(line.find('(') + 1, line.find(')') - line.find('(') - 1);
  std::erase(line, ' ');
  std::vector<std::string> words;
  std::istringstream in(line);
  for (std::string word; std::getline(in, word, ',');) words.push_back(word);
  return words;
}

}  // namespace

PlantedKernels::PlantedKernels(const std::string& file, std::string target, const Strings& flags)
    : source_(fmt::format("{}/{}", PLANTED_KERNELS, file)), target_(std::move(target)) {
  Strings command = {"clang++-22",
                     "-x",
                     "hip",
                     "-nogpuinc",
                     "-nogpulib",
                     "--offload-device-only",
                     "--no-gpu-bundle-output",
                     "--offload-arch=" + target_,
                     "-std=c++20",
                     "-g",
                     "-O2",
                     source_,
                     "-o",
                     code_};
  command.insert(command.end(), flags.begin(), flags.end());
  run_tool(command);
  read_source();
}

void PlantedKernels::read_source() {
  std::istringstream in(read_file(source_));
  std::vector<Mark> unused, *marks = &unused;
  int number = 0;
  for (std::string line; ++number, std::getline(in, line);) {
    if (line.starts_with("PLANTED(") || line.starts_with("CLEAN(")) {
      const Strings words = arguments_in(line);
      std::map<std::string, std::string> options = {{"lds", "0"}, {"launches", "1"}, {"only", target_}};
      for (size_t i = 3; i < words.size(); ++i) {
        options[words[i].substr(0, words[i].find('='))] = words[i].substr(words[i].find('=') + 1);
      }
      const bool two_queues = options.erase("two_queues") != 0;
      if (options.size() != 3) throw Error("{}:{}: there is an unknown option", source_, number);
      marks = &unused;
      if (options["only"] != target_) continue;
      const std::string launch = fmt::format("{} {} {} {}", words.at(1), words.at(2), options["lds"],
                                             two_queues ? "2 2" : options["launches"] + " 1");
      kernels_.push_back({words[0] + "_fixed", launch});
      if (line.starts_with("PLANTED(")) marks = &kernels_.emplace_back(Planted{words[0] + "_bug", launch}).marks;
    } else if (const size_t at = line.find("// finds "); at != std::string::npos) {
      marks->push_back({number, line.substr(line.find_first_not_of(' ', at + sizeof("// finds")))});
    } else if (line.ends_with("// with this")) {
      marks->push_back({number});
    }
  }
}

Outcome PlantedKernels::run(const Strings& options, const Strings& kernels) const {
  Strings command = {"run", "--device", target_};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {"--", PLANTED_LAUNCHER, code_});
  for (const std::string& name : kernels) {
    const auto planted = std::ranges::find(kernels_, name, &Planted::name);
    if (planted == kernels_.end()) throw Error("{} has no kernel {}", source_, name);
    command.push_back(name + ' ' + planted->launch);
  }
  return run_wavetank(command);
}

size_t PlantedKernels::expect_marked_findings(const Strings& options) const {
  const char* const only = std::getenv("PLANTED_ONLY");
  std::vector<Planted> chosen = kernels_;
  std::erase_if(chosen,
                [&](const Planted& one) { return only != nullptr && one.name.find(only) == std::string::npos; });
  Strings names, with_report = options;
  for (const Planted& planted : chosen) names.push_back(planted.name);
  with_report.insert(with_report.end(), {"--report", folder_ / "report.json"});
  const Outcome outcome = run(with_report, names);
  if (only != nullptr || outcome.status > 1) std::cerr << outcome.err;
  auto all_found = findings_by_kernel(folder_ / "report.json");

  size_t bugs = 0;
  for (const Planted& planted : chosen) {
    SCOPED_TRACE(planted.name + " on " + target_);
    const bool is_bug = planted.name.ends_with("_bug");
    bugs += is_bug;
    EXPECT_EQ(is_bug, !planted.marks.empty()) << "a bug needs a marked line";
    EXPECT_TRUE(is_bug || ('\n' + outcome.out).find('\n' + planted.name + '\n') == std::string::npos) << "it failed";

    const std::vector<Found> found = std::exchange(all_found[planted.name], {});
    const auto fits = [](const Found& one, const Mark& mark) {
      return one.lines.contains(mark.line) && (mark.kind.empty() || mark.kind == one.kind);
    };
    for (const Mark& mark : planted.marks) {
      EXPECT_TRUE(std::ranges::any_of(found, [&](const Found& one) { return fits(one, mark); }))
          << "missed " << mark.kind << " on line " << mark.line;
    }
    for (const Found& one : found) {
      const auto is_marked = [&](int line) { return std::ranges::count(planted.marks, line, &Mark::line) != 0; };
      const auto names_it = [&](const Mark& mark) { return !mark.kind.empty() && fits(one, mark); };
      EXPECT_TRUE(std::ranges::all_of(one.lines, is_marked) && std::ranges::any_of(planted.marks, names_it))
          << fmt::format("found {} on lines {}", one.kind, fmt::join(one.lines, ", "));
    }
  }
  for (const auto& [kernel, found] : all_found) EXPECT_TRUE(found.empty()) << "a finding in '" << kernel << "'";
  return bugs;
}

}  // namespace wavetank::test
