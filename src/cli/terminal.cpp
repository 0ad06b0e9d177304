#include "cli/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "base/colour.h"
#include "base/error.h"
#include "base/printable.h"

namespace wavetank {
namespace {

constexpr size_t kUsualWidth = 80;
constexpr f64 kSecondsBetweenDraws = 0.1;

bool bar_is_drawn = false;

bool output_is_terminal() {
  static const bool kIsTerminal = isatty(STDOUT_FILENO) != 0;
  return kIsTerminal;
}

f64 now() { return std::chrono::duration<f64>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void erase_bar() {
  if (std::exchange(bar_is_drawn, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace

std::string styled(std::string_view text, Style style) {
  static const bool kUseColour = shows_colour(STDOUT_FILENO);
  constexpr unsigned kCodes[] = {0, 1, 2, 31, 32, 33};
  if (!kUseColour || style == Style::kPlain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[size_t(style)], text);
}

std::optional<size_t> terminal_width() {
  if (!output_is_terminal()) return std::nullopt;
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : kUsualWidth;
}

std::string wrapped(std::string_view lead, std::string_view text) {
  const std::optional<size_t> width = terminal_width();
  std::string result(lead);
  while (width && *width > lead.size() && lead.size() + text.size() > *width) {
    size_t space = text.rfind(' ', *width - lead.size());
    if (space == std::string_view::npos) space = text.find(' ');
    if (space == std::string_view::npos) break;
    result += fmt::format("{}\n{:{}}", text.substr(0, space), "", lead.size());
    text.remove_prefix(space + 1);
  }
  return fmt::format("{}{}\n", result, text);
}

void print_output(std::string_view text) {
  if (output_is_terminal()) erase_bar();
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void finish_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error("cannot write all of the standard output");
}

void print_message(std::string_view text) {
  erase_bar();
  std::fflush(stdout);  // Keeps the order where both streams go to one place.
  // fmt::print would throw if standard error is closed or full, which is no reason to stop.
  std::fputs(fmt::format("wavetank: {}\n", printable(text)).c_str(), stderr);
}

ProgressBar::ProgressBar() : next_draw_(now() + kSecondsBetweenDraws) {}

ProgressBar::~ProgressBar() { erase_bar(); }

void ProgressBar::update(f64 done) {
  static const bool kCanDraw = understands_escapes(STDERR_FILENO);
  if (!kCanDraw || now() < next_draw_) return;
  next_draw_ = now() + kSecondsBetweenDraws;
  constexpr size_t kCells = 30;
  std::fputs(fmt::format("\r[{:<{}}] {:3.0f}%", std::string(size_t(done * kCells), '#'), kCells, done * 100).c_str(),
             stderr);
  bar_is_drawn = true;
}

}  // namespace wavetank
