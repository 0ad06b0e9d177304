#include "base/json_input.h"

#include <gtest/gtest.h>

namespace wavetank {
namespace {

TEST(JsonDepth, CountsOnlyTheBracketsThatAreOpen) {
  for (const char* text : {"[[[[[[[[1]]]]]]]]", "[[],{},[],{},[],{},[],{},[],{}]", R"(["\"[[[[[[[[[{"])"})
    EXPECT_NO_THROW(check_json_depth(text)) << text;
  for (const char* text : {"[[[[[[[[{}]]]]]]]]", R"([[[["]]]]\\",[[[[[)"})
    EXPECT_THROW(check_json_depth(text), Error) << text;
}

}  // namespace
}  // namespace wavetank
