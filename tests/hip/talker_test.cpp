// Device printf and assert, seen from outside the process. TALKER names the program, and DEVICE what it runs on.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "support/process.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;

Outcome talk(const char* mode) {
  return run({"sh", "-c", R"(exec "$0" run --device "${DEVICE:?}" -- "${TALKER:?}" "$1")", wavetank_program(), mode});
}

TEST(Talker, PrintsEveryFormat) {
  const Outcome outcome = talk("formats");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out,
            "no arguments\n"
            "-7 4000000000 ff w %\n"
            "-1099511627776 ffffffffffffffff\n"
            "2.500 -1.000000e-300 0.333333\n"
            "[  wave] [42   ] [   7]\n"
            "0 1 2 3 4 5 6 7 8 9\n"
            "a string that is too long for one packet, whose payload is only fifty-six bytes a lane\n"
            "finished\n");
}

TEST(Talker, PrintsEachLineOfACrowdOnce) {
  std::multiset<std::string> expected{"finished"}, printed;
  for (int block = 0; block < 20; ++block)
    for (int item = 0; item < 200; item += 3) expected.insert(fmt::format("block {} item {}", block, item));
  const Outcome outcome = talk("crowd");
  std::istringstream lines(outcome.out);
  for (std::string line; std::getline(lines, line);) printed.insert(line);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(printed, expected);
}

TEST(Talker, PassesATrueAssertion) {
  const Outcome outcome = talk("true-assertion");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "finished\n");
}

// HIP 6 synchronises as a process exits.
TEST(Talker, ForksAChildThatExitsWithALaunchUnfinished) {
  const Outcome outcome = talk("fork");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "child\nstatus 7\nfinished\n");
}

TEST(Talker, EndsAtAFalseAssertion) {
  const Outcome outcome = talk("false-assertion");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("threadIdx.x < limit' failed"));
  EXPECT_THAT(outcome.err, HasSubstr("check_index(unsigned int)"));
}

}  // namespace
}  // namespace wavetank::test
