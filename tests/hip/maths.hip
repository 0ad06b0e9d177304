// The device's maths library stays within the errors that its manual (OCML.md in ROCm's device libraries) states. The
// reference is the host's library in long double. The operands reach the largest finite values, so the trigonometric
// functions go through their full argument reduction.
#include <hip/hip_fp16.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "operands.h"

namespace wavetank::test {
namespace {

using Exact = long double;
constexpr unsigned kSamples = 12000;

struct Format {
  int digits, min_exponent, max_exponent;  // As in std::numeric_limits.
};

template <typename T>
constexpr Format kFormat{std::numeric_limits<T>::digits, std::numeric_limits<T>::min_exponent,
                         std::numeric_limits<T>::max_exponent};
template <>
constexpr Format kFormat<Half>{11, -13, 16};

Exact error_in_ulps(Exact actual, Exact exact, Format format) {
  if (std::isnan(actual) || std::isnan(exact)) return std::isnan(actual) && std::isnan(exact) ? 0 : INFINITY;
  if (std::isinf(exact) && actual != exact) return INFINITY;
  // Infinity counts as the next number after the largest.
  const Exact limit = ldexpl(1, format.max_exponent);
  actual = std::clamp(actual, -limit, limit);
  exact = std::clamp(exact, -limit, limit);
  const int exponent = exact == 0 ? format.min_exponent : std::max(ilogbl(exact) + 1, format.min_exponent);
  return fabsl(actual - exact) / ldexpl(1, exponent - format.digits);
}

template <typename T, typename Function>
__global__ void evaluate(Function function, const T* a, const T* b, T* out) {
  if (const unsigned i = global_index(); i < kSamples) out[i] = function(a[i], b[i]);
}

using Reference = std::function<Exact(Exact, Exact)>;
using Domain = bool (*)(Exact, Exact);

template <typename T>
void expect_close(const char* name, double ulps, const std::vector<T>& actual, const Reference& reference,
                  Domain domain) {
  const T *a = operands<T>(0), *b = operands<T>(1);
  unsigned compared = 0, worst = 0;
  Exact worst_error = 0;
  for (unsigned i = 0; i < kSamples; ++i) {
    if (domain && !domain(a[i], b[i])) continue;
    ++compared;
    const Exact error = error_in_ulps(actual[i], reference(a[i], b[i]), kFormat<T>);
    if (error > worst_error) worst_error = error, worst = i;
  }
  EXPECT_GT(compared, kSamples / 10) << name;
  EXPECT_LE(worst_error, ulps) << std::hexfloat << name << " of " << double{a[worst]} << " (and " << double{b[worst]}
                               << ") is " << reference(a[worst], b[worst]) << ", not " << double{actual[worst]};
}

template <typename T, typename Function>
void expect_binary(const char* name, double ulps, Function function, const Reference& reference,
                   Domain domain = nullptr) {
  const DeviceArray<T> out(kSamples);
  evaluate<<<blocks_for(kSamples), kBlock>>>(function, operands<T>(0), operands<T>(1), out.data());
  expect_close(name, ulps, out.read(), reference, domain);
}

Reference of_first(Exact (*function)(Exact)) {
  return [=](Exact a, Exact) { return function(a); };
}

template <typename T, typename Function>
void expect_unary(const char* name, double ulps, Function function, Exact (*reference)(Exact),
                  Domain domain = nullptr) {
  expect_binary<T>(name, ulps, [=](T a, T) { return function(a); }, of_first(reference), domain);
}

Exact exact_rsqrt(Exact a) { return 1 / sqrtl(a); }

// Reducing the argument first keeps the zeros exact.
Exact exact_sinpi(Exact a) {
  const Exact turn = remainderl(a, 2);
  return sinl(M_PIl * (fabsl(turn) > 0.5L ? copysignl(1, turn) - turn : turn));
}

template <typename T>
class Library : public testing::Test {};
using WideTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(Library, WideTypes);

TYPED_TEST(Library, Trigonometric) {
  using T = TypeParam;
  expect_unary<T>("sin", 4, [](T a) { return std::sin(a); }, sinl);
  expect_unary<T>("cos", 4, [](T a) { return std::cos(a); }, cosl);
  expect_unary<T>("tan", 5, [](T a) { return std::tan(a); }, tanl);
  expect_unary<T>("asin", 4, [](T a) { return std::asin(a); }, asinl);
  expect_unary<T>("acos", 4, [](T a) { return std::acos(a); }, acosl);
  expect_unary<T>("atan", 5, [](T a) { return std::atan(a); }, atanl);
  expect_binary<T>("atan2", 6, [](T a, T b) { return std::atan2(a, b); }, atan2l);
  expect_unary<T>("sinpi", 4, [](T a) { return sizeof(T) == 4 ? sinpif(a) : sinpi(double{a}); }, exact_sinpi);
}

TYPED_TEST(Library, Hyperbolic) {
  using T = TypeParam;
  expect_unary<T>("sinh", 4, [](T a) { return std::sinh(a); }, sinhl);
  expect_unary<T>("cosh", 4, [](T a) { return std::cosh(a); }, coshl);
  expect_unary<T>("tanh", 5, [](T a) { return std::tanh(a); }, tanhl);
  expect_unary<T>("asinh", 4, [](T a) { return std::asinh(a); }, asinhl);
  expect_unary<T>("acosh", 4, [](T a) { return std::acosh(a); }, acoshl);
  expect_unary<T>("atanh", 5, [](T a) { return std::atanh(a); }, atanhl);
}

TYPED_TEST(Library, PowersAndLogarithms) {
  using T = TypeParam;
  expect_unary<T>("exp", 3, [](T a) { return std::exp(a); }, expl);
  expect_unary<T>("exp2", 3, [](T a) { return std::exp2(a); }, exp2l);
  expect_unary<T>("exp10", 3, [](T a) { return sizeof(T) == 4 ? exp10f(a) : exp10(double{a}); }, exp10l);
  expect_unary<T>("expm1", 3, [](T a) { return std::expm1(a); }, expm1l);
  expect_unary<T>("log", 3, [](T a) { return std::log(a); }, logl);
  expect_unary<T>("log2", 3, [](T a) { return std::log2(a); }, log2l);
  expect_unary<T>("log10", 3, [](T a) { return std::log10(a); }, log10l);
  expect_unary<T>("log1p", 2, [](T a) { return std::log1p(a); }, log1pl);
  expect_binary<T>("pow", 16, [](T a, T b) { return std::pow(a, b); }, powl);
  expect_unary<T>("cbrt", 2, [](T a) { return std::cbrt(a); }, cbrtl);
  expect_unary<T>("rsqrt", 2, [](T a) { return sizeof(T) == 4 ? rsqrtf(a) : rsqrt(double{a}); }, exact_rsqrt);
  expect_binary<T>("hypot", 4, [](T a, T b) { return std::hypot(a, b); }, hypotl);
}

TYPED_TEST(Library, Special) {
  using T = TypeParam;
  expect_unary<T>("erf", 16, [](T a) { return std::erf(a); }, erfl);
  expect_unary<T>("erfc", 16, [](T a) { return std::erfc(a); }, erfcl);
  // For negative floats the library rounds |x| + 3, which alone can cost 100 ulps, and below -32 it overflows inside.
  expect_unary<T>(
      "tgamma", 16, [](T a) { return std::tgamma(a); }, tgammal,
      [](Exact a, Exact) { return sizeof(T) == 8 || !(a < 0); });
  // The manual bounds these two on part of their range only.
  expect_unary<T>(
      "lgamma", sizeof(T) == 4 ? 6 : 4, [](T a) { return std::lgamma(a); }, lgammal,
      [](Exact a, Exact) { return a > 0; });
  expect_unary<T>(
      "j0", 6, [](T a) { return sizeof(T) == 4 ? j0f(a) : j0(double{a}); }, j0l,
      [](Exact a, Exact) { return fabsl(a) < 12; });
}

TEST(HalfLibrary, Functions) {
  // There is no row for sin: Debian's build of it has a test the wrong way round, and returns NaN for every finite
  // half.
  expect_unary<Half>("cos", 2, [](Half a) { return __ocml_cos_f16(a); }, cosl);
  expect_unary<Half>("exp", 2, [](Half a) { return __ocml_exp_f16(a); }, expl);
  expect_unary<Half>("exp2", 2, [](Half a) { return __ocml_exp2_f16(a); }, exp2l);
  expect_unary<Half>("log", 2, [](Half a) { return __ocml_log_f16(a); }, logl);
  expect_unary<Half>("log2", 2, [](Half a) { return __ocml_log2_f16(a); }, log2l);
#ifdef __OPTIMIZE__
  constexpr double kRsqrtUlps = 1;
#else
  constexpr double kRsqrtUlps = 1.5;  // ROCm 6's library rounds a root and then its reciprocal, until they are fused.
#endif
  expect_unary<Half>("rsqrt", kRsqrtUlps, [](Half a) { return __ocml_rsqrt_f16(a); }, exact_rsqrt);
  expect_unary<Half>("sqrt", 0.5, [](Half a) { return __ocml_sqrt_f16(a); }, sqrtl);
  // The compiler multiplies by a reciprocal in float, which can miss the nearest half by one.
  expect_binary<Half>("a / b", 1, [](Half a, Half b) { return a / b; }, [](Exact a, Exact b) { return a / b; });
}

// Single instructions, on whose one ulp the compiler's expansions rely. They flush denormals, so those are left out.
TEST(Native, Instructions) {
  const Domain moderate = [](Exact a, Exact) { return fabsl(a) > 0x1p-100 && fabsl(a) < 100; };
  expect_unary<float>(
      "rcp", 1, [](float a) { return __builtin_amdgcn_rcpf(a); }, [](Exact a) { return 1 / a; }, moderate);
  expect_unary<float>("sqrt", 1, [](float a) { return __builtin_amdgcn_sqrtf(a); }, sqrtl, moderate);
  expect_unary<float>("log2", 1, [](float a) { return __log2f(a); }, log2l, moderate);
}

}  // namespace
}  // namespace wavetank::test
