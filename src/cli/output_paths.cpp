#include "cli/output_paths.h"

#include <filesystem>
#include <set>

#include "base/error.h"

namespace wavetank {

void check_outputs_are_apart(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  namespace fs = std::filesystem;
  std::set<fs::path> taken;
  std::error_code absent;
  for (const std::string& output : outputs) {
    // A pipe or a device loses nothing by being written twice.
    if (output.empty() || fs::is_other(output, absent)) continue;
    for (const std::string& input : inputs) {
      if (fs::equivalent(input, output, absent)) throw Error("cannot write {}: it is an input", output);
    }
    const fs::path whole = fs::weakly_canonical(fs::absolute(output), absent);
    if (!absent && !taken.insert(whole).second) throw Error("cannot write {}: two options name it", output);
  }
}

}  // namespace wavetank
