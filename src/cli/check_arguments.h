// The part of `run` and `launch` that concerns the checkers.
#pragma once

#include "check/checks.h"
#include "cli/command.h"
#include "cli/suppressions.h"

namespace wavetank {

class CheckArguments {
 public:
  void declare(Command& command);
  // Throws an Error that names the option at fault.
  CheckOptions parsed() const;
  std::vector<Suppression> suppressions() const;
  const std::vector<std::string>& suppression_files() const { return suppression_files_; }

 private:
  std::vector<std::string> checks_, warnings_, suppression_files_;
  bool leaks_ = false;
  std::string match_;
};

// On standard error. Faults are left out, as their processes have shown them.
void show_checkers_findings(const std::vector<Finding>& findings, const std::vector<Suppression>& suppressions);

}  // namespace wavetank
