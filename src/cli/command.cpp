#include "cli/command.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/version.h"
#include "cli/terminal.h"

namespace wavetank {
namespace {

// CLI11 takes "[a,b]" for a list of two values, but it may be a file's name, JSON, or an argument of the program to
// run. So such an argument carries a NUL, which no real one can hold, past the parser.
std::string protect_brackets(std::string argument) {
  if (argument.starts_with('[') && argument.ends_with(']')) argument += '\0';
  return argument;
}

std::string unprotected(std::string argument) {
  if (argument.ends_with('\0')) argument.pop_back();
  return argument;
}

}  // namespace

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

template <typename T>
void Command::option(const std::string& names, const std::string& value_name, T& value, const std::string& help,
                     Need need) {
  CLI::Option* added = app_.add_option(names, value, help)->type_name(value_name)->required(need == Need::kRequired);
  added->transform(unprotected);
  if (added->nonpositional()) added->allow_extra_args(false);
}

template void Command::option(const std::string&, const std::string&, std::string&, const std::string&, Need);
template void Command::option(const std::string&, const std::string&, std::vector<std::string>&, const std::string&,
                              Need);
template void Command::option(const std::string&, const std::string&, std::optional<u32>&, const std::string&, Need);
template void Command::option(const std::string&, const std::string&, std::optional<f64>&, const std::string&, Need);

void Command::choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
                     const std::string& help) {
  app_.add_option(names, value, help)->type_name("")->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void Command::end_options_at_first_positional() { app_.positionals_at_end(); }

int run_command_line(int argc, char** argv, const std::vector<CommandEntry>& commands) {
  CLI::App app("Runs, checks and inspects AMD GPU binaries on a machine with no AMD GPU.", "wavetank");
  const Version& version = this_version();
  app.set_version_flag("--version",
                       fmt::format("wavetank {} (commit {}, {})", version.version, version.commit, version.compiler));
  app.require_subcommand(0, 1);

  std::map<const CLI::App*, Command::Action> actions;
  for (const CommandEntry& entry : commands) {
    CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary);
    Command command(*subcommand);
    actions[subcommand] = entry.declare(command);
  }

  try {
    std::vector<std::string> last_first;
    for (int index = argc - 1; index > 0; --index) last_first.push_back(protect_brackets(argv[index]));
    app.parse(last_first);
    if (!app.get_subcommands().empty()) {
      const int status = actions.at(app.get_subcommands().front())();
      finish_output();
      return status;
    }
    fmt::print(stderr, "{}", app.help());
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return kExitSuccess;
  } catch (const std::exception& error) {
    print_message(error.what());
  }
  return kExitBadInput;
}

}  // namespace wavetank
