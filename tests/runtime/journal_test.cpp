#include "runtime/journal.h"

#include <gtest/gtest.h>

#include <fstream>

#include "support/process.h"

namespace wavetank {
namespace {

TEST(Journal, CarriesLineBreaksAndBytesThatAreNotText) {
  const Journal journal;
  append_to_journal(journal.path(), {{.kind = "a", .message = "two\nlines"}, {.kind = "b", .kernel = "k\xff"}});
  const std::vector<Finding> findings = journal.read();
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].message, "two\nlines");
  EXPECT_EQ(findings[1].kernel, "k\uFFFD");
}

TEST(Journal, IgnoresAnEntryWhoseWriterWasKilled) {
  const Journal journal;
  append_to_journal(journal.path(), {{.kind = "whole"}});
  std::ofstream(journal.path(), std::ios::app) << R"({"check": "fa)";
  EXPECT_EQ(journal.read().size(), 1U);
  append_to_journal(journal.path(), {{.kind = "later"}});
  EXPECT_EQ(journal.read().size(), 2U);
}

TEST(Journal, NeverWritesToAnotherFile) {
  const test::TempFolder folder;
  const std::string other = folder.write("other", "mine");
  std::filesystem::create_symlink(other, folder / "link");
  append_to_journal(folder / "link", {{.kind = "a"}});
  EXPECT_EQ(test::read_file(other), "mine");
}

}  // namespace
}  // namespace wavetank
