#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace wavetank {

// The lines of a file that debug information names. It has none if the file cannot be read as text.
class SourceText {
 public:
  explicit SourceText(const std::string& path);

  u32 line_count() const { return starts_.size(); }
  // Counted from 1, and without its line break. Empty if there is no such line.
  std::string_view line(u32 number) const;

 private:
  std::string text_;
  std::vector<u32> starts_;
};

}  // namespace wavetank
