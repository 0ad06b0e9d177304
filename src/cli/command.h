#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/types.h"

namespace CLI {
class App;
}

namespace wavetank {

// The value name of the only options that may be empty.
constexpr const char* kPatternValue = "REGEX";

// How a subcommand declares its arguments. It keeps CLI11, which is slow to compile, out of each command's file.
class Command {
 public:
  enum class Need : u8 { kOptional, kRequired };
  // Returns the exit status. It may throw an Error, which is printed and gives status 2.
  using Action = std::function<int()>;

  explicit Command(CLI::App& app) : app_(app) {}

  void flag(const std::string& names, bool& value, const std::string& help);

  // `names` is "-o,--output" for an option and "FILE" for a positional argument. A vector takes one value each time
  // that an option is given, or all remaining positional arguments. `T` is one of the types in command.cpp.
  template <typename T>
  void option(const std::string& names, const std::string& value_name, T& value, const std::string& help,
              Need need = Need::kOptional);

  // An option whose value is one of `choices`, in any letter case.
  void choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);

  // Everything from the first positional argument on belongs to that argument, options included.
  void end_options_at_first_positional();

 private:
  CLI::App& app_;
};

struct CommandEntry {
  const char* name;
  const char* summary;
  Command::Action (*declare)(Command&);
};

int run_command_line(int argc, char** argv, const std::vector<CommandEntry>& commands);

}  // namespace wavetank
