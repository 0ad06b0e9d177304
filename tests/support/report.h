// For tests of `wavetank run --report`. Its users link the JSON library.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/process.h"

namespace wavetank::test {

// The line whose comment is "[marker]".
inline int marked_line(const std::string& path, std::string_view marker) {
  const std::string source = read_file(path);
  const std::string before = source.substr(0, source.find("// [" + std::string(marker) + ']'));
  return int(std::ranges::count(before, '\n')) + 1;
}

struct Reported : Outcome {
  nlohmann::json findings;
};

inline Reported run_reporting(const std::vector<std::string>& arguments) {
  const TempFolder folder;
  std::vector<std::string> all{"run", "--report", folder / "report.json"};
  all.insert(all.end(), arguments.begin(), arguments.end());
  Outcome outcome = run_wavetank(all);
  const nlohmann::json report = nlohmann::json::parse(read_file(folder / "report.json"));
  EXPECT_EQ(report.at("schema"), 1);
  EXPECT_TRUE(report.at("tool").contains("commit"));
  return {std::move(outcome), report.at("findings")};
}

}  // namespace wavetank::test
