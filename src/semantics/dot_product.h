// Floating-point dot products.
//
// Hardware does not round the exact sum. It lines the terms up on a grid a few bits finer than the result, cuts each
// off there, adds them as integers and rounds that. Where the grid lies and how terms are cut differ by generation, and
// show even in small sums: on gfx11, 3 * 8 + 8 * 4 - 1 is 55.000004. The rules here were inferred, by the authors of
// the rocjitsu simulator, from results captured on gfx1100 and gfx1201. They ignore the wave's mode.
//
// Every step is exact in f64, provided that the host rounds to nearest and keeps denormals.
#pragma once

#include <array>

#include "semantics/bfloat.h"

namespace wavetank::lane {

enum class DotRule : u8 { kGfx11, kGfx12 };

// What a NaN among the factors gives.
constexpr u32 kFactorNan = 0xffc00a3d;
// Below every exponent of a term.
constexpr i32 kNoExponent = -400;

template <size_t kCount>
struct Products {
  std::array<f64, kCount> values;
  i32 grid = kNoExponent;  // 24 places below the largest sum of two factors' exponents.
  f64 plain_sum = -0.0;
  bool has_nan_factor = false;
};

// A denormal counts as having the smallest normal exponent.
constexpr i32 exponent_in(SmallFormat format, f32 a) { return max(exponent_field(a) - 127, 1 - format.bias); }

template <SmallFormat kFormat>
f32 factor(u32 packed, u32 index) {
  const u32 code = packed >> index * kFormat.width();
  return kFormat == kF16Format ? f32(from_bits<f16>(code)) : decode(kFormat, code);  // Hosts convert f16 faster.
}

template <SmallFormat kA, SmallFormat kB>
auto products_of(u32 a, u32 b, bool flush) {
  Products<32 / kA.width()> products;
#pragma unroll
  for (u32 i = 0; i < 32 / kA.width(); ++i) {
    const f32 x = factor<kA>(a, i), y = factor<kB>(b, i);
    const f64 product = products.values[i] = flush ? f64(flushed(x)) * flushed(y) : f64(x) * y;
    products.grid = max(products.grid, product == 0 ? kNoExponent : exponent_in(kA, x) + exponent_in(kB, y) - 24);
    products.plain_sum += product;
    products.has_nan_factor |= is_nan(x) || is_nan(y);
  }
  return products;
}

// Terms are cut towards zero, and one whose sign is not the addend's is complemented rather than negated.
inline f64 gfx11_sum(const Products<2>& products, f32 c, i32 least_exponent) {
  const i32 exponent = exponent_field(c) == 0 ? kNoExponent : exponent_field(c) - 127;
  const i32 grid = max(products.grid, max(exponent, least_exponent) - 26);
  const f64 sign = i32(bits_of(c)) < 0 ? -1 : 1, to_units = sign * power_of_two<f64>(-grid);
  const auto units = [&](f64 term) { return trunc(term * to_units) - (i64(bits_of(term * to_units)) < 0 ? 1 : 0); };
  return (units(flushed(c)) + units(products.values[0]) + units(products.values[1])) * sign * power_of_two<f64>(grid);
}

// Terms are cut downwards: first the products on their own grid, and then their sum and the addend.
template <size_t kCount>
f64 gfx12_sum(const Products<kCount>& products, f32 c, i32 least_exponent) {
  f64 product_units = 0;
#pragma unroll
  for (const f64 product : products.values) product_units += floor(product * power_of_two<f64>(-products.grid));
  const i32 grid = max(products.grid, max(exponent_field(c) - 127, least_exponent) - 26);
  const f64 addend_units = c * power_of_two<f64>(-grid);
  const bool addend_vanishes = absolute(addend_units) < 1 && grid > least_exponent;
  return (floor(product_units * power_of_two<f64>(products.grid - grid)) +
          (addend_vanishes ? 0 : floor(addend_units))) *
         power_of_two<f64>(grid);
}

struct DotSum {
  f64 sum;  // Not yet rounded.
  bool is_special;
  f32 special;  // Infinity or NaN.
};

template <DotRule kRule, SmallFormat kA, SmallFormat kB>
DotSum dot_sum(u32 a, u32 b, f32 c, bool for_f16) {
  const auto products = products_of<kA, kB>(a, b, kRule == DotRule::kGfx11 && kA == kBf16Format);
  const f64 plain = products.plain_sum + c;
  const bool invalid = is_nan(products.plain_sum);
  const u32 nan = products.has_nan_factor || (invalid && kA.width() == 8) ? kFactorNan
                  : !invalid && is_nan(c)                                 ? bits_of(quieted(c))
                                                                          : FloatFormat<f32>::kInvalid;
  DotSum result{.is_special = !is_finite(plain), .special = is_nan(plain) ? from_bits<f32>(nan) : f32(plain)};
  if constexpr (kRule == DotRule::kGfx11) {
    result.sum = gfx11_sum(products, c, for_f16 ? -14 : kNoExponent);
  } else {
    result.sum = gfx12_sum(products, c, for_f16 ? -14 : -126);
  }
  return result;
}

// No result is -0, and gfx11 has no denormal ones.
template <DotRule kRule, SmallFormat kA, SmallFormat kB = kA>
f32 dot_to_f32(u32 a, u32 b, f32 c) {
  constexpr f64 kRoundsToNormal = 0x1p-126 - 0x1p-151;
  const DotSum dot = dot_sum<kRule, kA, kB>(a, b, c, false);
  const bool vanishes = kRule == DotRule::kGfx11 ? absolute(dot.sum) < kRoundsToNormal : f32(dot.sum) == 0;
  return dot.is_special ? dot.special : vanishes ? 0 : f32(dot.sum);
}

template <DotRule kRule>
f32 dot2_f32_f16(F16Pair a, F16Pair b, f32 c) {
  return dot_to_f32<kRule, kF16Format>(a.bits, b.bits, c);
}
template <DotRule kRule>
f32 dot2_f32_bf16(Bf16Pair a, Bf16Pair b, f32 c) {
  return dot_to_f32<kRule, kBf16Format>(a.bits, b.bits, c);
}

// The addend and the result are not typed f16, because the wave's mode must not flush them.
template <DotRule kRule>
u16 dot2_f16_f16(Mode mode, F16Pair a, F16Pair b, F16Pair c) {
  constexpr u16 kF16FactorNan = 0xfe3d;
  const DotSum dot = dot_sum<kRule, kF16Format, kF16Format>(a.bits, b.bits, from_bits<f16>(c.bits), true);
  const f16 rounded = round_to_f16(dot.sum);
  const u16 number = magnitude_bits(rounded) == 0 ? 0 : bits_of(rounded) - (is_infinite(rounded) && mode.saturates());
  return !dot.is_special ? number : bits_of(dot.special) == kFactorNan ? kF16FactorNan : bits_of(f16(dot.special));
}

// Rounds to f32, and then truncates.
template <DotRule kRule>
Bf16 dot2_bf16_bf16(Bf16Pair a, Bf16Pair b, Bf16 c) {
  constexpr Bf16 kBf16FactorNan = {0xfffd};
  const f32 sum = dot2_f32_bf16<kRule>(a, b, widen(c));
  return {bits_of(sum) == kFactorNan ? kBf16FactorNan.bits : top_half(sum).bits};
}

// For the other generations, whose rules are not known: the exact products and the addend are summed in f64.
template <SmallFormat kFormat, typename Pair>
f32 dot2_in_f64(Pair a, Pair b, f32 c) {
  return flushed(f32(products_of<kFormat, kFormat>(a.bits, b.bits, false).plain_sum + flushed(c)));
}

}  // namespace wavetank::lane
