#include "launch/npy.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "launch/npy_file.h"

namespace wavetank::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

NpyArray read(const std::string& file) { return read_npy({file.data(), file.size()}); }

std::string zeros(size_t count) { return std::string(count, '\0'); }

TEST(Npy, ReadsWhatNumpyWritesAndWritesItBack) {
  const struct {
    const char *why, *dtype, *shape;
    size_t bytes;
    const char* scalar;
    char version = 1;
  } cases[] = {
      {"a matrix", "'<f4'", "(2, 3)", 24, "f32"},
      {"one axis has a trailing comma", "'<i8'", "(5,)", 40, "i64"},
      {"a scalar has no axis", "'<f2'", "()", 2, "f16"},
      {"an empty array", "'|u1'", "(4, 0)", 0, "u8"},
      {"booleans", "'|b1'", "(3,)", 3, "bool"},
      {"a complex number is two floats", "'<c16'", "(2,)", 32, "f64"},
      {"raw bytes, as bfloat16 is saved", "'<V2'", "(3,)", 6, ""},
      {"a character takes four bytes", "'<U3'", "(1,)", 12, ""},
      {"a time has a unit", "'<M8[ns]'", "(1,)", 8, ""},
      {"fields with padding and a shape", "[('a', '|i1'), ('', '|V3'), ('b', '<f4', (2, 2))]", "(2,)", 40, ""},
      {"nested fields and a title", "[(('the title', 'a'), [('x', '<i2'), (\"y's\", '<i2')])]", "(1,)", 4, ""},
      {"version 3 is for names in UTF-8", "[('\xcf\x81', '<f8')]", "(1,)", 8, "", 3},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.why);
    const std::string file = npy_file(c.dtype, c.shape, zeros(c.bytes), c.version);
    const NpyArray array = read(file);
    EXPECT_EQ(array.layout.scalar != nullptr ? array.layout.scalar->name : "", c.scalar);
    EXPECT_EQ(npy_header(array.layout) + std::string(array.elements.text()), file);
  }
}

TEST(Npy, TakesTheHeadersOfOtherWriters) {
  const struct {
    const char *why, *header;
    char version = 1;
  } cases[] = {
      {"version 2", "{'descr': '<i4', 'fortran_order': False, 'shape': (1, 2), }", 2},
      {"another order, quotes and spacing", "{ \"shape\":(1,2),\n\"fortran_order\":False,\"descr\":\"<i4\"}"},
      {"Python 2's long integers", "{'descr': '<i4', 'fortran_order': False, 'shape': (1L, 2L), }"},
      {"Fortran order, where it makes no difference", "{'descr': '=i4', 'fortran_order': True, 'shape': (1, 2), }"},
  };
  for (const auto& c : cases) {
    const std::string file = npy_with_header(c.header, "abcdefgh", c.version);
    const NpyArray array = read(file);
    EXPECT_EQ(array.layout.shape, (std::vector<u64>{1, 2})) << c.why;
    EXPECT_EQ(array.elements.text(), "abcdefgh") << c.why;
  }
}

TEST(Npy, KeepsNamesInLatin1AndLongHeaders) {
  EXPECT_EQ(npy_header(read(npy_file("[('\xe9', '|u1')]", "()", "a")).layout),
            npy_file("[('\xc3\xa9', '|u1')]", "()", "", 3));
  const std::string long_file = npy_file("[('" + std::string(70000, 'n') + "', '|u1')]", "(0,)", "", 2);
  EXPECT_EQ(npy_header(read(long_file).layout), long_file);
}

TEST(Npy, RefusesByName) {
  std::string many_axes = "(", deep_fields = "'|u1'";
  for (u32 axis = 0; axis <= kMostNpyDimensions; ++axis) many_axes += "1,";
  for (u32 depth = 0; depth <= kMostNpyNesting; ++depth) deep_fields = fmt::format("[('a', {})]", deep_fields);
  const struct {
    std::string file, says;
  } cases[] = {
      {"1,2,3\n", "not a .npy file"},
      {"PK\3\4", ".npz archive"},
      {npy_file("'<f4'", "()", zeros(4), 4), "version 4"},
      {npy_with_header("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2)}", zeros(16)), "Fortran order"},
      {npy_file("'>f4'", "()", zeros(4)), "big-endian"},
      {npy_file("[('a', '>i2')]", "()", zeros(2)), "big-endian"},
      {npy_file("'|O'", "(1,)", "a pickle"), "Python objects"},
      {npy_file("'<f16'", "()", zeros(16)), "long doubles"},
      {npy_file("'<q4'", "()", zeros(4)), "'<q4' is unknown"},
      {npy_file("'<f4'", "(3,)", zeros(8)), "needs 12 bytes, but 8 follow"},
      {npy_file("'<f4'", "(1,)", zeros(8)), "needs 4 bytes, but 8 follow"},
      {npy_file("'<f4'", "(-1,)", ""), "the length of an axis"},
      {npy_file("'<f4'", "(4294967296, 1073741824)", ""), "too large to count"},
      {npy_file("'|u1'", many_axes + ')', "a"), "more than 64 dimensions"},
      {npy_file(deep_fields, "()", "a"), "nested more than 16 deep"},
      {npy_with_header("{'descr': '<f4', 'shape': ()}", zeros(4)), "the keys"},
      {npy_with_header(std::string(kMostNpyHeaderBytes, ' '), "", 2), "the limit is 1048576"},
  };
  for (const auto& c : cases) EXPECT_THAT([&] { read(c.file); }, ThrowsMessage<Error>(HasSubstr(c.says)));
}

TEST(Npy, DamageIsRefusedOrLeavesAWholeArray) {
  const std::string good = npy_file("[('a', '<i2', (2,)), ('b', '<f4')]", "(1, 2)", zeros(16));
  for (size_t at = 0; at < good.size(); ++at) {
    EXPECT_THROW(read(good.substr(0, at)), Error) << "cut at " << at;
    for (const char wrong : std::string_view("\\'([9,\xff")) {
      std::string file = good;
      file[at] = wrong;
      try {
        const NpyArray array = read(file);
        EXPECT_EQ(array.elements.size(), array.layout.bytes());
      } catch (const Error& error) {
        EXPECT_STRNE(error.what(), "");
      }
    }
  }
}

TEST(ScalarType, ParsesToTheBit) {
  const struct {
    const char *why, *type, *text;
    u64 bits;
  } cases[] = {
      {"the lowest", "i8", "-128", 0x80},
      {"the highest", "u64", "18446744073709551615", ~u64{0}},
      {"a leading zero is not octal", "i32", "010", 10},
      {"hexadecimal may reach the sign", "i16", "0XFFFF", 0xffff},
      {"Python's spelling", "bool", "True", 1},
      {"an integer for a float", "f32", "2", 0x40000000},
      {"C's suffix", "f32", "2.5f", 0x40200000},
      {"just above a tie, which going through f64 would lose", "f32", "1.00000005960464477539062500001", 0x3f800001},
      {"just above a tie, which going through f32 would lose", "bf16", "1.0039062501", 0x3f81},
      {"a tie goes to even", "bf16", "1.00390625", 0x3f80},
      {"the smallest denormal", "f16", "6e-8", 1},
      {"the sign of zero", "f64", "-0", u64{1} << 63},
      {"infinity by name", "f16", "-inf", 0xfc00},
  };
  for (const auto& c : cases) {
    const ScalarType& type = scalar_type_named(c.type);
    EXPECT_EQ(type.parse(c.text), bytes_of<u64>({c.bits}).substr(0, type.size)) << c.why;
  }
}

TEST(ScalarType, RefusesWhatDoesNotFit) {
  const struct {
    const char *type, *text, *says;
  } cases[] = {
      {"i8", "128", "-128 to 127"},   {"u32", "-1", "0 to 4294967295"}, {"u64", "18446744073709551616", "outside"},
      {"i32", "2.5", "whole number"}, {"i32", "", "whole number"},      {"f32", "2,5", "not a number"},
      {"f16", "70000", "outside"},    {"f64", "1e999", "outside"},      {"bool", "2", "0 to 1"},
      {"real", "1", "the types are"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { scalar_type_named(c.type).parse(c.text); }, ThrowsMessage<Error>(HasSubstr(c.says))) << c.text;
  }
}

}  // namespace
}  // namespace wavetank::test
