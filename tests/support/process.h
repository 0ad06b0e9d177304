#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wavetank::test {

// A folder that is removed, with all it holds, at the end of the test.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

struct Outcome {
  int status;  // 128 plus the signal, if one ended the process.
  std::string out, err;
};

// Runs a program from PATH to its end, with no shell and no input.
Outcome run(const std::vector<std::string>& arguments);

// As `run`, for a tool that must succeed. Returns its output.
std::string run_tool(const std::vector<std::string>& arguments);

std::string wavetank_program();
Outcome run_wavetank(std::vector<std::string> arguments);

}  // namespace wavetank::test
