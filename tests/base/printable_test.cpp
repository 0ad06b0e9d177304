#include "base/printable.h"

#include <gtest/gtest.h>

namespace wavetank {
namespace {

TEST(Printable, EscapesWhatATerminalWouldObey) {
  const struct {
    std::string_view why, text, expected;
  } cases[] = {
      {"ordinary text is kept", R"(f<"a\b">('c'))", R"(f<"a\b">('c'))"},
      {"so are other scripts, and quotes beside them", "größe \"核\" \\", "größe \"核\" \\"},
      {"an escape sequence", "\x1b[2J", "\\x1b[2J"},
      {"a line break could forge a row", "a\nb\r", "a\\nb\\r"},
      {"a NUL", {"a\0b", 3}, "a\\x00b"},
      {"the one-character CSI", "\xc2\x9b", "\\x9b"},
      {"a line separator", "\u2028", "\\u2028"},
      {"bytes that are not UTF-8", "a\xff-z\xc3", "a\\xff-z\\xc3"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(printable(c.text), c.expected) << c.why;
    EXPECT_EQ(printable(c.expected), c.expected) << c.why;
  }
}

}  // namespace
}  // namespace wavetank
