#include "cli/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cctype>
#include <map>
#include <type_traits>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/substrings.h"
#include "base/version.h"
#include "cli/terminal.h"
#include "cli/usage.h"

namespace wavetank {
namespace {

// CLI11 takes "[a,b]" for a list of two values, but it may be a file's name, JSON, or an argument of the program to
// run. And it gives "--option=" the next argument as its value. So such an argument carries a NUL, which no real one
// can hold, past the parser.
std::string protect(std::string argument) {
  const bool is_bracketed = argument.starts_with('[') && argument.ends_with(']');
  if (is_bracketed || (argument.starts_with("--") && argument.ends_with('='))) argument += '\0';
  return argument;
}

std::string unprotected(std::string argument) {
  if (argument.ends_with('\0')) argument.pop_back();
  return argument;
}

// CLI11 reads 010 as octal.
std::string without_leading_zeros(std::string number) {
  while (number.size() > 1 && number[0] == '0' && std::isdigit(u8(number[1])) != 0) number.erase(0, 1);
  return number;
}

// CLI11 wraps a negative count around, and takes it if it then fits.
std::string why_sign_is_refused(const std::string& count) {
  return contains(count, "-") ? "it cannot be negative" : "";
}

// An unset variable in a script would otherwise turn a limit, a baseline or a report off without a word.
std::string why_empty_is_refused(const std::string& value) { return value.empty() ? "its value is empty" : ""; }

using Actions = std::map<const CLI::App*, Command::Action>;

Actions declare_all(CLI::App& app, const std::vector<CommandEntry>& commands) {
  const Version& version = this_version();
  app.name("wavetank")->description("Runs, checks and inspects AMD GPU binaries on a machine with no AMD GPU");
  app.set_version_flag("--version",
                       fmt::format("wavetank {} (commit {}, {})", version.version, version.commit, version.compiler));
  app.require_subcommand(0, 1);

  Actions actions;
  for (const CommandEntry& entry : commands) {
    CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary);
    Command command(*subcommand);
    actions[subcommand] = entry.declare(command);
  }
  return actions;
}

ArgumentUsage argument_usage(const CLI::Option& option) {
  ArgumentUsage usage{.help = option.get_description(), .required = option.get_required()};
  for (const std::string& name : option.get_snames()) usage.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) usage.names.push_back("--" + name);
  if (option.get_expected_min() == 0) return usage;
  const std::string type = option.get_type_name();
  usage.value = option.nonpositional() ? type : option.get_name();
  usage.repeats = option.get_expected_max() > 1;
  // CLI11 gives the choices only as part of the type's name, ":{auto,interpreter}".
  if (type.starts_with(":{")) usage.choices = CLI::detail::split(type.substr(2, type.size() - 3), ',');
  return usage;
}

CommandUsage command_usage(const CLI::App& app) {
  CommandUsage usage{.name = app.get_name(), .summary = app.get_description()};
  for (const CLI::Option* option : app.get_options())
    (option->nonpositional() ? usage.options : usage.positionals).push_back(argument_usage(*option));
  return usage;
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
  if constexpr (std::is_same_v<T, std::optional<u32>>)
    added->transform(without_leading_zeros)->check(why_sign_is_refused);
  if (!added->nonpositional()) return;
  added->allow_extra_args(false);
  if (value_name != kPatternValue) added->check(why_empty_is_refused);
}

template void Command::option(const std::string&, const std::string&, std::string&, const std::string&, Need);
template void Command::option(const std::string&, const std::string&, std::vector<std::string>&, const std::string&,
                              Need);
template void Command::option(const std::string&, const std::string&, std::optional<u32>&, const std::string&, Need);
template void Command::option(const std::string&, const std::string&, std::optional<f64>&, const std::string&, Need);

void Command::choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
                     const std::string& help) {
  app_.add_option(names, value, help)
      ->type_name("")
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->option_text(fmt::format("{{{}}}", fmt::join(choices, ",")));
}

void Command::end_options_at_first_positional() { app_.positionals_at_end(); }

ProgramUsage usage_of(const std::vector<CommandEntry>& commands) {
  CLI::App app;
  declare_all(app, commands);
  ProgramUsage program{command_usage(app)};
  for (const CommandEntry& entry : commands) program.commands.push_back(command_usage(*app.get_subcommand(entry.name)));
  return program;
}

int run_command_line(int argc, char** argv, const std::vector<CommandEntry>& commands) {
  CLI::App app;
  const Actions actions = declare_all(app, commands);
  try {
    std::vector<std::string> last_first;
    for (int index = argc - 1; index > 0; --index) last_first.push_back(protect(argv[index]));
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
