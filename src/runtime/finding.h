#pragma once

#include <functional>
#include <string>
#include <vector>

#include "binary/source_lines.h"
#include "exec/launch.h"

namespace wavetank {

// Where one work-item stood.
struct Place {
  struct Frame : SourceFrame {
    std::string text;  // Of its line, if the file could be read.
  };

  u64 pc = 0;          // In the code object's own addresses, as a disassembler shows it.
  std::string symbol;  // The function that holds `pc`, and the offset in it.
  std::string instruction;
  Dim3 workgroup{}, workitem{};
  std::vector<Frame> stack;  // The innermost first. Empty without debug information.

  // The innermost frame outside the system's headers, or failing that the innermost. Null if the stack is empty.
  const Frame* user_frame() const;
};

// Something wrong with the program. Members have the names of the keys in a report.
struct Finding {
  std::string check = "fault";
  std::string kind;
  std::string message;
  std::string kernel;  // Demangled. Empty if no kernel is to blame.
  u64 count = 1;
  std::vector<Place> accesses;
  std::vector<std::string> notes;  // Whole sentences.
};

constexpr const char* kTimeoutKind = "timeout";

// Reports findings and ends the process.
using EndRun = std::function<void(const std::vector<Finding>&)>;

// For a terminal. Ends in a line break.
std::string to_text(const Finding& finding, bool colour);

// On one line.
std::string summary(const Finding& finding);

// Joins findings of the same kind at the same place, adding up their counts, and sorts them.
std::vector<Finding> merged(std::vector<Finding> findings);

// 1234567 as "1,234,567".
std::string with_commas(u64 number);

}  // namespace wavetank
