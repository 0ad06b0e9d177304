#include "base/byte_view.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace wavetank {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr char kBytes[] = {1, 2, 3, 4, 'a', 0, 'b', 'c'};

TEST(ByteView, ReadsLittleEndianAtAnyAlignment) {
  EXPECT_EQ(ByteView(kBytes, sizeof kBytes).read<u16>(1, "a count"), 0x0302);
}

TEST(ByteView, ErrorsGiveTheOffsetInTheWholeFile) {
  const ByteView part = ByteView(kBytes, sizeof kBytes).from(4, "a part");
  EXPECT_THAT([&] { part.read<u32>(2, "a count"); }, ThrowsMessage<Error>(HasSubstr("offset 0x6: expected a count")));
}

TEST(ByteView, ASizeThatWrapsIsRefused) {
  EXPECT_THROW(ByteView(kBytes, sizeof kBytes).slice(4, ~u64{0} - 2, "an entry"), Error);
}

TEST(ByteView, AStringMustEndInsideTheView) {
  const ByteView view(kBytes, sizeof kBytes);
  EXPECT_EQ(view.c_string(4, "a name"), "a");
  EXPECT_THROW(view.c_string(6, "a name"), Error);
}

}  // namespace
}  // namespace wavetank
