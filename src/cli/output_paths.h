#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "binary/input_file.h"

namespace wavetank {

// The outputs of one command, none of which may destroy an input or another of them. Empty paths are ignored.
class OutputPaths {
 public:
  explicit OutputPaths(const std::vector<std::string>& inputs);

  // Throws an Error if writing it would do that.
  void add(const std::string& output);

 private:
  std::set<FileIdentity> inputs_;
  std::set<std::filesystem::path> outputs_;
};

// For a command that knows all its outputs beforehand.
void check_outputs_are_apart(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace wavetank
