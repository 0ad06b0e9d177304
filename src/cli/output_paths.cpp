#include "cli/output_paths.h"

#include "base/error.h"
#include "base/output_file.h"

namespace wavetank {

OutputPaths::OutputPaths(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs)
    if (const std::optional<FileIdentity> identity = identify_file(input)) inputs_.insert(*identity);
}

void OutputPaths::add(const std::string& output) {
  // A stream loses nothing by being written twice.
  if (output.empty() || is_stream(output)) return;
  if (const std::optional<FileIdentity> identity = identify_file(output); identity && inputs_.contains(*identity))
    throw Error("cannot write {}: it is an input", output);
  if (!outputs_.insert(destination_of(output)).second) throw Error("cannot write {}: two options name it", output);
}

void check_outputs_are_apart(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  OutputPaths paths(inputs);
  for (const std::string& output : outputs) paths.add(output);
}

}  // namespace wavetank
