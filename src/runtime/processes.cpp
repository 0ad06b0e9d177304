#include "runtime/processes.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace wavetank {

bool started_with(pid_t process, std::string_view variable) {
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(fmt::format("{}=", variable))) return true;
  }
  return false;
}

pid_t parent_of(pid_t process) {
  constexpr std::string_view kKey = "PPid:";
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(kKey)) return std::stoi(line.substr(kKey.size()));
  }
  return 0;
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    if (const pid_t process = std::stoi(name); parent_of(process) == getpid()) children.push_back(process);
  }
  return children;
}

}  // namespace wavetank
