#include "semantics/small_float.h"

#include <gtest/gtest.h>

#include <cmath>

#include "oracle.h"

namespace wavetank::test {
namespace {

using namespace lane;

constexpr std::pair<std::string_view, SmallFormat> kFormats[] = {
    {"f16", kF16Format}, {"bf16", kBf16Format},       {"fp8", kFp8Format},
    {"bf8", kBf8Format}, {"fp8fnuz", kFp8FnuzFormat}, {"bf8fnuz", kBf8FnuzFormat},
    {"fp6", kFp6Format}, {"bf6", kBf6Format},         {"fp4", kFp4Format}};

bool same(f64 a, f64 b) { return std::isnan(a) ? std::isnan(b) : bits_of(a) == bits_of(b); }

TEST(SmallFloats, EveryCodeDecodesAsInLlvm) {
  for (const auto& [name, format] : kFormats)
    for (u32 code = 0; code < 1u << format.width(); ++code)
      ASSERT_PRED2(same, decode(format, code), value_of_code(name, code)) << name << " " << code;
  for (u32 code = 0; code < 256; ++code) ASSERT_PRED2(same, decode_e8m0(code), value_of_code("e8m0", code)) << code;
}

TEST(SmallFloats, EveryValueAndTieEncodesAsInLlvm) {
  for (const auto& [name, format] : kFormats) {
    // The formats of 16 bits are sampled, ending on the largest code.
    const u32 stride = format.width() == 16 ? 7 : 1;
    for (u32 code = format.largest() % stride; code <= format.largest(); code += stride) {
      const f64 value = value_of_code(name, code);
      const f32 tie = f32(value + spacing_at(name, value) / 2);
      for (const f32 magnitude : {f32(value), tie, std::nextafter(tie, 0.0f), std::nextafter(tie, INFINITY)})
        for (const f32 x : {magnitude, -magnitude})
          ASSERT_EQ(encode(format, x), code_of_value(name, x)) << name << " " << x;
    }
  }
}

}  // namespace
}  // namespace wavetank::test
