#include "runtime/source_text.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>

#include "support/process.h"

namespace wavetank {
namespace {

TEST(SourceText, GivesLinesWithoutTheirBreaks) {
  const test::TempFolder folder;
  const SourceText source(folder.write("a.cpp", "one\r\n\nthree"));
  EXPECT_EQ(source.line_count(), 3U);
  const std::string_view lines[] = {"", "one", "", "three", ""};
  for (u32 number = 0; number < std::size(lines); ++number) EXPECT_EQ(source.line(number), lines[number]) << number;
  EXPECT_EQ(SourceText(folder.write("b.cpp", "one\n")).line_count(), 1U);
}

TEST(SourceText, ReadsNeitherAPipeNorAHugeFile) {
  const test::TempFolder folder;
  const std::string pipe = folder / "pipe", huge = folder.write("huge", "one\n");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  std::filesystem::resize_file(huge, u64{1} << 30);
  for (const std::string& path : {pipe, huge}) EXPECT_EQ(SourceText(path).line_count(), 0U) << path;
}

}  // namespace
}  // namespace wavetank
