#include "runtime/finding.h"

#include <gmock/gmock.h>

namespace wavetank {
namespace {

using testing::HasSubstr;

Place::Frame frame(std::string file, u32 line, u32 column = 0, std::string text = "") {
  return {{"f", std::move(file), line, column}, std::move(text)};
}

TEST(Finding, BlamesTheInnermostFrameOutsideSystemHeaders) {
  const struct {
    const char* inner;
    u32 blamed;
  } cases[] = {{"/usr/include/hip/amd_detail/amd_hip_atomic.h", 2},
               {"/opt/rocm-6.3.0/include/rocprim/block.hpp", 2},
               {"/home/me/conda/lib/clang/19/include/__clang_hip_math.h", 2},
               {"/home/me/include/mine.h", 1}};
  for (const auto& c : cases) {
    const Place place{.stack = {frame(c.inner, 1), frame("/home/me/app.hip", 2)}};
    EXPECT_EQ(place.user_frame()->line, c.blamed) << c.inner;
  }
  const Place all_system{.stack = {frame("/usr/include/a.h", 1), frame("/usr/include/b.h", 2)}};
  EXPECT_EQ(all_system.user_frame()->line, 1U);
}

TEST(Finding, PutsTheCaretUnderTheColumn) {
  const struct {
    const char *why, *line;
    u32 column;
    const char* shown;
  } cases[] = {{"indentation is dropped", "\t  a[i] = 0;", 9, "| a[i] = 0;\n          |      ^\n"},
               {"columns count bytes", "π = 0;", 4, "| π = 0;\n          |   ^\n"}};
  for (const auto& c : cases) {
    const Finding finding{.accesses = {{.stack = {frame("a.hip", 7, c.column, c.line)}}}};
    EXPECT_THAT(to_text(finding, false), HasSubstr(c.shown)) << c.why;
  }
}

TEST(Finding, KeepsTheUsersTextFromDrivingTheTerminal) {
  const std::string clear = "\x1b[2J";
  const Finding finding{.message = clear,
                        .kernel = clear,
                        .accesses = {{.symbol = clear, .stack = {{{clear, clear, 1, 1}, clear}}}},
                        .notes = {clear}};
  EXPECT_THAT(to_text(finding, false), testing::Not(HasSubstr("\x1b")));
}

TEST(Finding, MergesByPlaceAndNotByAddress) {
  const auto at = [](u64 pc, const char* message) {
    return Finding{.kind = "trap", .message = message, .kernel = "k", .count = 2, .accesses = {{.pc = pc}}};
  };
  const std::vector<Finding> all = merged({at(8, "at 0x1"), at(4, "at 0x1"), at(8, "at 0x2")});
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[0].count, 2U);
  EXPECT_EQ(all[1].count, 4U);
  EXPECT_EQ(merged({{.message = "one reason"}, {.message = "another"}}).size(), 2U);
}

}  // namespace
}  // namespace wavetank
