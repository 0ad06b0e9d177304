#include "oracle.h"

#include <llvm/ADT/APFloat.h>

#include <cmath>
#include <map>

namespace wavetank::test {
namespace {

using llvm::APFloat;

const llvm::fltSemantics& semantics_of(std::string_view format) {
  static const std::map<std::string_view, const llvm::fltSemantics*> kByName = {{"f32", &APFloat::IEEEsingle()},
                                                                                {"f16", &APFloat::IEEEhalf()},
                                                                                {"bf16", &APFloat::BFloat()},
                                                                                {"fp8", &APFloat::Float8E4M3FN()},
                                                                                {"bf8", &APFloat::Float8E5M2()},
                                                                                {"fp8fnuz", &APFloat::Float8E4M3FNUZ()},
                                                                                {"bf8fnuz", &APFloat::Float8E5M2FNUZ()},
                                                                                {"fp6", &APFloat::Float6E2M3FN()},
                                                                                {"bf6", &APFloat::Float6E3M2FN()},
                                                                                {"fp4", &APFloat::Float4E2M1FN()},
                                                                                {"e8m0", &APFloat::Float8E8M0FNU()}};
  return *kByName.at(format);
}

APFloat converted(APFloat value, const llvm::fltSemantics& to,
                  APFloat::roundingMode mode = APFloat::rmNearestTiesToEven) {
  bool lost = false;
  value.convert(to, mode, &lost);
  return value;
}

f64 to_f64(const APFloat& value) {
  return value.isNaN() ? NAN : converted(value, APFloat::IEEEdouble()).convertToDouble();
}

}  // namespace

u32 width_of(std::string_view format) { return APFloat::getSizeInBits(semantics_of(format)); }

f64 value_of_code(std::string_view format, u32 code) {
  return to_f64(APFloat(semantics_of(format), llvm::APInt(32, code).trunc(width_of(format))));
}

f64 spacing_at(std::string_view format, f64 value) {
  const llvm::fltSemantics& semantics = semantics_of(format);
  return std::ldexp(1, std::max<int>(std::ilogb(value), APFloat::semanticsMinExponent(semantics)) + 1 -
                           int(APFloat::semanticsPrecision(semantics)));
}

u32 code_of_value(std::string_view format, f64 value) {
  return converted(APFloat(value), semantics_of(format)).bitcastToAPInt().getZExtValue();
}

f64 largest_value(std::string_view format) { return to_f64(APFloat::getLargest(semantics_of(format))); }

u16 fused_to_bf16(f32 a, f32 b, f32 c, u32 rounding) {
  const APFloat::roundingMode mode = std::array{APFloat::rmNearestTiesToEven, APFloat::rmTowardPositive,
                                                APFloat::rmTowardNegative, APFloat::rmTowardZero}[rounding];
  const auto wide = [](f32 x) { return converted(APFloat(x), APFloat::IEEEquad()); };
  APFloat sum = wide(a) * wide(b);
  // An inexact sum is truncated and made odd, which keeps the second rounding right.
  if ((APFloat(sum).add(wide(c), mode) & APFloat::opInexact) == 0) {
    sum.add(wide(c), mode);
  } else {
    sum.add(wide(c), APFloat::rmTowardZero);
    sum = APFloat(APFloat::IEEEquad(), sum.bitcastToAPInt() | 1);
  }
  return converted(sum, APFloat::BFloat(), mode).bitcastToAPInt().getZExtValue();
}

}  // namespace wavetank::test
