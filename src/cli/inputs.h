#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/exit_status.h"
#include "base/name_pattern.h"
#include "binary/images.h"
#include "cli/command.h"

namespace wavetank {

// The values of --target. With none, it keeps everything.
class TargetFilter {
 public:
  TargetFilter() = default;
  // Throws an Error if one is not a target ID.
  explicit TargetFilter(const std::vector<std::string>& texts);

  bool keeps(const TargetId& target) const;
  bool keeps(const Image& image) const;

 private:
  std::vector<TargetId> filters_;
};

// The binaries that a command was pointed at, and the options that narrow them. Input that cannot be read is reported
// as it is met, and the rest is still visited: end the command with `exit_status`.
//
// The options are bound to this object, so hold it by a shared_ptr.
class Inputs {
 public:
  using Visit = std::function<void(const Image&)>;

  void declare_paths(Command& command, Command::Need need = Command::Need::kRequired);  // PATH...
  void declare_target(Command& command);  // --target T, any number of times
  void declare_match(Command& command);   // --match REGEX

  // Visits the images that --target keeps, with a progress bar, and says so if there is none. An Error that `visit`
  // throws is reported against that image. Returns how many it visited.
  size_t for_each_image(const Visit& visit) { return for_each_image(paths_, visit); }
  // For a command that declares its own positional arguments.
  size_t for_each_image(const std::vector<std::string>& paths, const Visit& visit);

  // Whether --match keeps a kernel. Call it once `for_each_image` has begun.
  bool matches(const std::string& demangled_name) const;

  const std::vector<std::string>& paths() const { return paths_; }
  const std::vector<std::string>& targets() const { return targets_; }
  const std::vector<std::string>& errors() const { return errors_; }
  int exit_status(int if_all_was_read = kExitSuccess) const {
    return errors_.empty() ? if_all_was_read : kExitBadInput;
  }

 private:
  std::vector<std::string> paths_, targets_, errors_;
  std::string pattern_;
  NamePattern compiled_pattern_;
};

}  // namespace wavetank
