#include "runtime/source_text.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text_file.h"

namespace wavetank {
namespace {

constexpr size_t kLargestSourceMib = 16;

std::string text_or_nothing(const std::string& path) {
  // Debug information can name anything, and reading a pipe or a terminal would never end.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return "";
  try {
    return read_text_file(path, kLargestSourceMib);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

SourceText::SourceText(const std::string& path) : text_(text_or_nothing(path)) {
  for (size_t at = 0; at < text_.size(); at = std::min(text_.find('\n', at), text_.size()) + 1) starts_.push_back(at);
}

std::string_view SourceText::line(u32 number) const {
  if (number == 0 || number > line_count()) return "";
  std::string_view text = std::string_view(text_).substr(starts_[number - 1]);
  text = text.substr(0, text.find('\n'));
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

}  // namespace wavetank
