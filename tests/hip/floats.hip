// Floating-point operations that have one right answer equal the host's, bit for bit.
//
// This is also built with -fgpu-flush-denormals-to-zero and FLUSHED defined. Then the device treats denormal floats
// as zero, going into an operation and coming out, while halves and doubles keep theirs.
#include <cfloat>
#include <cmath>
#include <limits>

#include "operands.h"

namespace wavetank::test {
namespace {

#ifdef FLUSHED
constexpr bool kFlushed = true;
#else
constexpr bool kFlushed = false;
#endif

using Half2 = Half __attribute__((ext_vector_type(2)));
using Float2 = float __attribute__((ext_vector_type(2)));

// Does on the host what the device does by itself.
template <typename T>
__host__ __device__ T flush(T x) {
#ifndef __HIP_DEVICE_COMPILE__
  if constexpr (kFlushed && std::is_same_v<T, float>) return std::fabs(x) < FLT_MIN ? std::copysign(0.0f, x) : x;
  if constexpr (std::is_same_v<T, Float2>) return {flush(x.x), flush(x.y)};
#endif
  return x;
}

// A result that rounds up to the smallest normal number may be flushed before it is rounded, or not.
template <typename T>
bool may_be_flushed(T x) {
  if constexpr (std::is_same_v<T, float>) return kFlushed && std::fabs(x) == FLT_MIN;
  if constexpr (std::is_same_v<T, Float2>) return may_be_flushed(x.x) || may_be_flushed(x.y);
  return false;
}

template <typename... In, typename OnDevice, typename OnHost, typename Defined = Always>
void expect_computes(std::string_view what, OnDevice on_device, OnHost on_host, Defined defined = {}) {
  expect_matches<In...>(
      what, on_device, [=] __host__(In... in) { return flush(on_host(flush(in)...)); },
      [=] __host__(In... in) { return defined(flush(in)...) && !may_be_flushed(on_host(flush(in)...)); });
}

template <typename... In, typename Operation, typename Defined = Always>
void expect_arithmetic(std::string_view what, Operation on_both, Defined defined = {}) {
  expect_computes<In...>(what, on_both, on_both, defined);
}

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

template <typename T>
__host__ __device__ BitsOf<T> bits(T x) {
  return __builtin_bit_cast(BitsOf<T>, x);
}

// The standard library has no overloads for halves. These go through float, and the compiler narrows them again.
template <typename T>
using LibraryType = std::conditional_t<std::is_same_v<T, Half>, float, T>;

template <typename T>
class Floating : public testing::Test {};
using FloatingTypes = testing::Types<Half, float, double>;
TYPED_TEST_SUITE(Floating, FloatingTypes);

TYPED_TEST(Floating, Arithmetic) {
  using T = TypeParam;
  using L = LibraryType<T>;
  expect_arithmetic<T, T>("a + b", [](T a, T b) { return a + b; });
  expect_arithmetic<T, T>("a - b", [](T a, T b) { return a - b; });
  expect_arithmetic<T, T>("a * b", [](T a, T b) { return a * b; });
  expect_arithmetic<T, T, T>(
      "a * b + c, rounded twice", [](T a, T b, T c) { return flush<T>(a * b) + c; },
      [](T a, T b, T) { return !may_be_flushed(a * b); });
  expect_arithmetic<T, T>("source modifiers", [](T a, T b) { return -T(std::fabs(L(a))) + -b; });
  expect_arithmetic<T>("inline constants", [](T a) { return T(T(a + T(4)) * T(0.5)) - T(1); });
  expect_arithmetic<T>("literal constants", [](T a) { return T(a + T(0.1)) * T(1000); });
}

TYPED_TEST(Floating, Rounding) {
  using T = TypeParam;
  using L = LibraryType<T>;
  expect_arithmetic<T>("floor", [](T a) { return T(std::floor(L(a))); });
  expect_arithmetic<T>("ceil", [](T a) { return T(std::ceil(L(a))); });
  expect_arithmetic<T>("trunc", [](T a) { return T(std::trunc(L(a))); });
  expect_arithmetic<T>("rint", [](T a) { return T(std::rint(L(a))); });
  // hipcc's expansion ends by adding +0, so it never gives -0.
  expect_arithmetic<T>(
      "round", [](T a) { return T(std::round(L(a))); }, [](T a) { return !(std::signbit(L(a)) && a > T(-0.5)); });
}

TYPED_TEST(Floating, Order) {
  using T = TypeParam;
  using L = LibraryType<T>;
  expect_arithmetic<T, T>("ordered comparisons", [](T a, T b) {
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a < b || a > b) << 3 | (a >= b) << 4 | (a > b) << 5 |
           (a == a && b == b) << 6;
  });
  expect_arithmetic<T, T>("unordered comparisons", [](T a, T b) {
    return !(a < b) | !(a <= b) << 1 | (a != b) << 2 | !(a < b || a > b) << 3 | !(a >= b) << 4 | !(a > b) << 5 |
           (a != a || b != b) << 6;
  });

  // C leaves open which of two zeros is the smaller, and what a signalling NaN does.
  const auto settled = [](auto... x) {
    constexpr BitsOf<T> kQuietBit = BitsOf<T>{1} << (sizeof(T) == 2 ? 9 : std::numeric_limits<L>::digits - 2);
    return ((x == 0) + ...) < 2 && ((x == x || bits(x) & kQuietBit) && ...);
  };
  expect_arithmetic<T, T>("fmin", [](T a, T b) { return T(std::fmin(L(a), L(b))); }, settled);
  expect_arithmetic<T, T>("fmax", [](T a, T b) { return T(std::fmax(L(a), L(b))); }, settled);
  // gfx8's minima and maxima never flush, and for three operands hipcc does not make up for that.
  if (!kFlushed || device_properties().major != 8) {
    expect_arithmetic<T, T, T>(
        "fmin of three", [](T a, T b, T c) { return T(std::fmin(std::fmin(L(a), L(b)), L(c))); }, settled);
    expect_arithmetic<T, T, T>(
        "fmax of three", [](T a, T b, T c) { return T(std::fmax(std::fmax(L(a), L(b)), L(c))); }, settled);
  }
  expect_arithmetic<T, T>(
      "clamp to the unit interval", [](T a, T b) { return T(std::fmin(std::fmax(L(T(a + b)), L(0)), L(1))); },
      [](T a, T b) { return flush<T>(a + b) != 0; });
  expect_arithmetic<T>("clamp to constants", [](T a) { return T(std::fmin(std::fmax(L(T(a + a)), L(2)), L(4))); });
}

// These only move bits, so they keep denormals and the payloads of NaNs in either mode.
TYPED_TEST(Floating, Bits) {
  using T = TypeParam;
  // The host negates a half by way of float, which would quieten it.
  const auto negated = [](T a) { return BitsOf<T>(bits(a) ^ bits(T(-0.0))); };
  expect_matches<T>("negation", [](T a) { return bits<T>(-a); }, negated);
  expect_matches<T, T, uint32_t>(
      "select", [](T a, T b, uint32_t c) { return bits<T>(c & 1 ? a : -b); },
      [=](T a, T b, uint32_t c) { return c & 1 ? bits(a) : negated(b); });
  expect_same<T>("class", [](T a) {
    return __builtin_isnan(a) | __builtin_isinf(a) << 1 | __builtin_isfinite(a) << 2 | __builtin_isnormal(a) << 3;
  });
}

template <typename Integer, typename T>
void expect_conversions() {
  SCOPED_TRACE(testing::Message() << (std::is_signed_v<Integer> ? "int" : "uint") << 8 * sizeof(Integer));
  expect_arithmetic<Integer>("from an integer", [](Integer a) { return T(a); });
  expect_arithmetic<T>(
      "to an integer", [](T a) { return Integer(a); },
      [](T a) {
        using Limits = std::numeric_limits<Integer>;
        return double{a} > static_cast<long double>(Limits::min()) - 1 && double{a} < std::ldexp(1.0, Limits::digits);
      });
}

TYPED_TEST(Floating, Conversions) {
  using T = TypeParam;
  expect_conversions<int8_t, T>();
  expect_conversions<uint8_t, T>();
  expect_conversions<int16_t, T>();
  expect_conversions<uint16_t, T>();
  expect_conversions<int32_t, T>();
  expect_conversions<uint32_t, T>();
  expect_conversions<int64_t, T>();
  expect_conversions<uint64_t, T>();
  expect_arithmetic<uint32_t>("from one byte of a word", [](uint32_t a) { return T(T(a >> 8 & 255) - T(a >> 24)); });
  if constexpr (sizeof(T) != 2) expect_arithmetic<T>("to half", [](T a) { return Half(a); });
  if constexpr (sizeof(T) != 4) expect_arithmetic<T>("to float", [](T a) { return float(a); });
  if constexpr (sizeof(T) != 8) expect_arithmetic<T>("to double", [](T a) { return double(a); });
}

template <typename T>
class FloatAndDouble : public testing::Test {};
using WideTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(FloatAndDouble, WideTypes);

// Neither division nor the square root is an instruction. The compiler refines an estimate, and must land on the
// host's.
TYPED_TEST(FloatAndDouble, CorrectlyRounded) {
  using T = TypeParam;
  expect_arithmetic<T, T>("a / b", [](T a, T b) { return a / b; });
  expect_arithmetic<T>("1 / a", [](T a) { return 1 / a; });
  expect_arithmetic<T>("a / 3", [](T a) { return a / 3; });
  expect_arithmetic<T>("sqrt", [](T a) { return std::sqrt(a); });
  expect_arithmetic<T, T, T>("fma", [](T a, T b, T c) { return std::fma(a, b, c); });
  expect_arithmetic<T, T>(
      "the error of a product", [](T a, T b) { return std::fma(a, b, -flush(a * b)); },
      [](T a, T b) { return !may_be_flushed(a * b); });
  expect_arithmetic<T, T>("fma with a constant", [](T a, T b) { return std::fma(a, T(0.1), b); });
}

TYPED_TEST(FloatAndDouble, Exponents) {
  using T = TypeParam;
  expect_same<T, T>("copysign", [](T a, T b) { return bits(std::copysign(a, b)); });
  expect_same<T>("the library's class",
                 [](T a) { return std::isnan(a) | std::isinf(a) << 1 | std::isfinite(a) << 2 | std::signbit(a) << 3; });
  expect_arithmetic<T, int32_t>("ldexp", [](T a, int32_t b) { return std::ldexp(a, b); });
  expect_arithmetic<T>("frexp's fraction", [](T a) {
    int exponent;
    return std::frexp(a, &exponent);
  });
  expect_arithmetic<T>(
      "frexp's exponent",
      [](T a) {
        int exponent;
        std::frexp(a, &exponent);
        return exponent;
      },
      [](T a) { return std::isfinite(a); });
  expect_arithmetic<T>("logb", [](T a) { return std::logb(a); });
}

#ifndef FLUSHED  // The library promises nothing about denormals in these once they are flushed.
TYPED_TEST(FloatAndDouble, ExactFunctions) {
  using T = TypeParam;
  expect_same<T, T>("fmod", [](T a, T b) { return std::fmod(a, b); });
  expect_same<T, T>("remainder", [](T a, T b) { return std::remainder(a, b); });
  expect_same<T, T>("fdim", [](T a, T b) { return std::fdim(a, b); });
  // The library steps through one zero, +0, where C has two.
  expect_same<T, T>(
      "nextafter", [](T a, T b) { return std::nextafter(a, b); }, [](T a, T b) { return std::nextafter(a, b) != 0; });
  expect_same<T>("modf", [](T a) {
    T whole;
    return std::modf(a, &whole);
  });
}
#endif

TEST(Half, Fused) {
  // Long double holds the exact result of any that does not overflow.
  expect_matches<Half, Half, Half>(
      "fma", [](Half a, Half b, Half c) { return __builtin_fmaf16(a, b, c); },
      [] __host__(Half a, Half b, Half c) { return Half(fmal(a, b, c)); });
  expect_arithmetic<Half, Half, float>("halves into a float",
                                       [](Half a, Half b, float c) { return std::fma(float(a), float(b), c); });
  expect_arithmetic<Half2, float>("the upper half",
                                  [](Half2 a, float c) { return std::fma(float(a.y), c, float(a.x)); });
}

template <typename T>
class PackedFloating : public testing::Test {};
using PackedFloatingTypes = testing::Types<Half2, Float2>;
TYPED_TEST_SUITE(PackedFloating, PackedFloatingTypes);

TYPED_TEST(PackedFloating, Lanes) {
  using V = TypeParam;
  expect_arithmetic<V, V>("a + b", [](V a, V b) { return a + b; });
  expect_arithmetic<V, V>("a - b", [](V a, V b) { return a - b; });
  expect_arithmetic<V, V>("a * b", [](V a, V b) { return a * b; });
  expect_arithmetic<V, V>("swapped and repeated lanes", [](V a, V b) { return a.yx * -b.yy; });
  expect_arithmetic<V>("a constant in both lanes", [](V a) { return a + 4; });
  expect_arithmetic<V>("a constant for each lane", [](V a) { return a * V{3, -2}; });
}

TEST(Float2, Fused) {
  expect_arithmetic<Float2, Float2, Float2>(
      "fma", [](Float2 a, Float2 b, Float2 c) { return Float2{std::fma(a.x, b.x, c.x), std::fma(a.y, b.y, c.y)}; });
  expect_arithmetic<Float2>("to two halves", [](Float2 a) { return Half2{Half(a.x), Half(a.y)}; });
}

}  // namespace
}  // namespace wavetank::test
