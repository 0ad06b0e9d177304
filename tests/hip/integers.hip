// Integer arithmetic of every width equals the host's. Many rows are idioms that the compiler turns into one
// instruction.
#include <algorithm>
#include <limits>

#include "operands.h"

namespace wavetank::test {
namespace {

// Wide enough that promotion cannot make the arithmetic signed, and so undefined on overflow.
template <typename T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
constexpr unsigned kBits = 8 * sizeof(T);

template <typename T>
class AnySign : public testing::Test {};
using UnsignedTypes = testing::Types<uint8_t, uint16_t, uint32_t, uint64_t>;
TYPED_TEST_SUITE(AnySign, UnsignedTypes);

TYPED_TEST(AnySign, Arithmetic) {
  using T = TypeParam;
  using W = Wrapping<T>;
  expect_same<T, T>("a + b", [](W a, W b) { return T(a + b); });
  expect_same<T, T>("a - b", [](W a, W b) { return T(a - b); });
  expect_same<T, T>("a * b", [](W a, W b) { return T(a * b); });
  expect_same<T, T, T>("a * b + c", [](W a, W b, W c) { return T(a * b + c); });
  expect_same<T, T, T>("a + b + c", [](W a, W b, W c) { return T(a + b + c); });
  expect_same<T, T, T>("carry in", [](W a, W b, W c) { return T(a + b + (b > c)); });
  expect_same<T, T, T>("borrow in", [](W a, W b, W c) { return T(a - b - (b > c)); });
  expect_same<T>("constants", [](W a) { return T((64 - a) * W(0x123456789abcdef1) ^ (a - 17)); });
}

TYPED_TEST(AnySign, Bits) {
  using T = TypeParam;
  using W = Wrapping<T>;
  expect_same<T, T, T>("a & b | c", [](W a, W b, W c) { return T((a & b) | c); });
  expect_same<T, T, T>("a | b | c", [](W a, W b, W c) { return T(a | b | c); });
  expect_same<T, T, T>("(a ^ b) + c", [](W a, W b, W c) { return T((a ^ b) + c); });
  expect_same<T, T>("negated logic", [](W a, W b) { return T((a & ~b) + 3 * (a | ~b) + 5 * ~(a ^ b) + 7 * ~(a & b)); });
  expect_same<T, T, T>("bit select", [](W a, W b, W c) { return T((a & b) | (~a & c)); });
  expect_same<T, T>("a << b", [](W a, W b) { return T(a << b % kBits<T>); });
  expect_same<T, T, T>("(a << b) + c", [](W a, W b, W c) { return T((a << b % kBits<T>)+c); });
  expect_same<T, T, T>("(a + b) << c", [](W a, W b, W c) { return T((a + b) << c % kBits<T>); });
  expect_same<T, T, T>("a << b | c", [](W a, W b, W c) { return T(a << b % kBits<T> | c); });
  expect_same<T, T>("rotate", [](W a, W b) { return T(a >> b % kBits<T> | a << -b % kBits<T>); });
  expect_same<T, T, T>("bit field", [](W a, W b, W c) { return T(a >> b % kBits<T> & ((W{1} << c % kBits<T>)-1)); });
  expect_same<T, T>("bit mask", [](W a, W b) { return T(((W{1} << a % kBits<T>)-1) << b % kBits<T>); });
  expect_same<T>("population count", [](T a) { return __builtin_popcountll(a); });
  expect_same<T>("leading zeros", [](T a) { return a ? __builtin_clzll(a) : 64; });
  expect_same<T>("trailing zeros", [](T a) { return a ? __builtin_ctzll(a) : -1; });
  expect_same<T>("bit reversal", [](T a) { return T(__builtin_bitreverse64(a) >> (64 - kBits<T>)); });
  expect_same<T>("byte reversal", [](T a) { return T(__builtin_bswap64(a) >> (64 - kBits<T>)); });
}

template <typename T>
class EachSign : public testing::Test {};
using AllTypes = testing::Types<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>;
TYPED_TEST_SUITE(EachSign, AllTypes);

TYPED_TEST(EachSign, Division) {
  using T = TypeParam;
  const auto divisible = [](T a, T b) {
    return b != 0 && !(std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == T(-1));
  };
  expect_same<T, T>("a / b", [](T a, T b) { return T(a / b); }, divisible);
  expect_same<T, T>("a % b", [](T a, T b) { return T(a % b); }, divisible);
  expect_same<T>("by constants", [](T a) { return T(a / 7 ^ a % 10 ^ a / 16); });
}

TYPED_TEST(EachSign, Order) {
  using T = TypeParam;
  using W = Wrapping<T>;
  expect_same<T, T>("comparisons", [](T a, T b) {
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (a >= b) << 4 | (a > b) << 5 | (a > 100) << 6;
  });
  expect_same<T, T, T>("select", [](T a, T b, T c) { return a < b && b != c ? b : c; });
  expect_same<T, T>("max - min", [](T a, T b) { return T(W(std::max(a, b)) - W(std::min(a, b))); });
  expect_same<T, T, T>("min of three", [](T a, T b, T c) { return std::min(std::min(a, b), c); });
  expect_same<T, T, T>("max of three", [](T a, T b, T c) { return std::max(std::max(a, b), c); });
  expect_same<T, T, T>("median", [](T a, T b, T c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); });
  expect_same<T>("absolute value", [](T a) { return T(a > 0 ? W(a) : -W(a)); });
}

TYPED_TEST(EachSign, HighBits) {
  using T = TypeParam;
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  expect_same<T, T>("a >> b", [](T a, T b) { return T(a >> (b & (kBits<T> - 1))); });
  expect_same<T, T>("high half of a * b", [](T a, T b) { return T(Wide{a} * b >> kBits<T>); });
  expect_same<T, T, uint64_t>("widening a * b + c", [](T a, T b, uint64_t c) { return uint64_t(a) * uint64_t(b) + c; });
  expect_same<T, T>("saturating a + b", [](T a, T b) {
    return T(std::clamp<__int128>(__int128{a} + b, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  });
  expect_same<T, T>("overflow flags", [](T a, T b) {
    T unused;
    return __builtin_add_overflow(a, b, &unused) + 2 * __builtin_sub_overflow(a, b, &unused);
  });
}

template <typename T>
class Packed : public testing::Test {};
using Short2 = int16_t __attribute__((ext_vector_type(2)));
using UnsignedShort2 = uint16_t __attribute__((ext_vector_type(2)));
using Char4 = int8_t __attribute__((ext_vector_type(4)));
using UnsignedChar4 = uint8_t __attribute__((ext_vector_type(4)));
using PackedTypes = testing::Types<Short2, UnsignedShort2, Char4, UnsignedChar4>;
TYPED_TEST_SUITE(Packed, PackedTypes);

// Pairs of 16 bits have instructions of their own. Bytes are picked out of a register by SDWA.
TYPED_TEST(Packed, Lanes) {
  using V = TypeParam;
  constexpr int kLastBit = 8 * element_of<V>().bytes - 1;
  expect_same<V, V, V>("a * b + c", [](V a, V b, V c) { return a * b + c; });
  expect_same<V, V>("sum and difference", [](V a, V b) { return (a + b) ^ (a - b.x); });
  expect_same<V, V>("shifts", [](V a, V b) { return (a << (b & kLastBit)) ^ (b >> (a & kLastBit)); });
  expect_same<V, V>("max - min",
                    [](V a, V b) { return __builtin_elementwise_max(a, b) - __builtin_elementwise_min(a, b); });
  expect_same<V, V>("saturating a + b", [](V a, V b) { return __builtin_elementwise_add_sat(a, b); });
  expect_same<V, V>("saturating a - b", [](V a, V b) { return __builtin_elementwise_sub_sat(a, b); });
  expect_same<V, V>("swapped lanes", [](V a, V b) {
    a.xy = a.yx * b.xx;
    return a;
  });
  expect_same<V, V, uint32_t>("dot product", [](V a, V b, uint32_t sum) {
    for (unsigned i = 0; i < sizeof(V) / sizeof(a.x); ++i) sum += uint32_t(a[i]) * uint32_t(b[i]);
    return sum;
  });
}

TEST(Intrinsics, MatchTheirDefinitions) {
  using U = uint32_t;
  const auto low_24 = [](U a) { return int64_t{int32_t(a << 8) >> 8}; };
  expect_matches<U, U>(
      "__mul24", [](U a, U b) { return __mul24(a, b); }, [=](U a, U b) { return U(low_24(a) * low_24(b)); });
  expect_matches<U, U>(
      "__umul24", [](U a, U b) { return __umul24(a, b); }, [](U a, U b) { return (a & 0xffffff) * (b & 0xffffff); });
  expect_same<U, U>("48-bit signed product", [=](U a, U b) { return low_24(a) * low_24(b); });
  expect_same<U, U>("48-bit unsigned product", [](U a, U b) { return uint64_t{a & 0xffffff} * (b & 0xffffff); });
  expect_matches<U, U, U>(
      "__usad", [](U a, U b, U c) { return __usad(a, b, c); },
      [](U a, U b, U c) { return std::max(a, b) - std::min(a, b) + c; });
  expect_matches<U, U, U>(
      "__funnelshift_r", [](U a, U b, U c) { return __funnelshift_r(a, b, c); },
      [](U a, U b, U c) { return U((uint64_t{b} << 32 | a) >> c % 32); });
  expect_matches<U, U, U>(
      "__byte_perm", [](U a, U b, U c) { return __byte_perm(a, b, c); },
      [](U a, U b, U c) {
        U result = 0;
        for (int i = 0; i < 4; ++i) result |= U(uint8_t((uint64_t{b} << 32 | a) >> 8 * (c >> 4 * i & 7))) << 8 * i;
        return result;
      });
  expect_same<U, U>("sign extension of fields",
                    [](U a, U b) { return int8_t(a >> 8) * int16_t(b >> 16) + (int32_t(a << 5) >> 20); });
}

}  // namespace
}  // namespace wavetank::test
