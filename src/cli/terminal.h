#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/types.h"

namespace wavetank {

enum class Style : u8 { kPlain, kBold, kDim, kRed, kGreen, kYellow };

// `text` for standard output. It is coloured only if that is a terminal and NO_COLOR is unset or empty.
std::string styled(std::string_view text, Style style);

// In columns. Absent if standard output is not a terminal: nothing is then cut or wrapped.
std::optional<size_t> terminal_width();

// Breaks a paragraph at spaces to fit the terminal, and ends it with a line break. The first line starts with `lead`,
// and the others are indented as far.
std::string wrapped(std::string_view lead, std::string_view text);

// Writes to standard output, as it is. Pass text from a file through `printable` first.
void print_output(std::string_view text);

// Throws an Error if any output was lost, to a full disk for example.
void finish_output();

// One line on standard error, made printable, after "wavetank: ".
void print_message(std::string_view text);

// A bar on standard error, if that is a terminal and the work lasts long enough to be noticed.
// `print_output` and `print_message` take it out of their way.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // `done` is from 0 to 1.
  void update(f64 done);

 private:
  f64 next_draw_;  // In seconds, on the steady clock.
};

}  // namespace wavetank
