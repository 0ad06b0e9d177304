#include "launch/scalar_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include "base/bits.h"
#include "base/error.h"
#include "base/whole_number.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

using enum ScalarType::Kind;

// NumPy has no bfloat16, so arrays of it are stored as their bits.
constexpr ScalarType kScalarTypes[] = {
    {"i8", kSigned, 1, "|i1", "int8,char,signed char,"},
    {"i16", kSigned, 2, "<i2", "int16,short,"},
    {"i32", kSigned, 4, "<i4", "int32,int,"},
    {"i64", kSigned, 8, "<i8", "int64,long,long long,"},
    {"u8", kUnsigned, 1, "|u1", "uint8,uchar,unsigned char,"},
    {"u16", kUnsigned, 2, "<u2", "uint16,ushort,unsigned short,"},
    {"u32", kUnsigned, 4, "<u4", "uint32,uint,unsigned int,"},
    {"u64", kUnsigned, 8, "<u8", "uint64,ulong,unsigned long,unsigned long long,"},
    {"f16", kFloat, 2, "<f2", "float16,half,_Float16,__half,"},
    {"bf16", kBrainFloat, 2, "<u2", "bfloat16,__bf16,std::bfloat16_t,hip_bfloat16,__hip_bfloat16,"},
    {"f32", kFloat, 4, "<f4", "float32,float,"},
    {"f64", kFloat, 8, "<f8", "float64,double,"},
    {"bool", kBool, 1, "|b1", ""},
};

std::optional<WholeNumber> whole_number(std::string_view text) {
  if (text == "true" || text == "false") return WholeNumber{.magnitude = text == "true" ? 1U : 0U};
  return parse_whole_number(text);
}

u64 integer_bits(const ScalarType& type, const std::string& text) {
  const std::optional<WholeNumber> number = whole_number(text);
  if (!number) throw Error("'{}' is not a whole number, as {} needs", text, type.name);
  const u64 all = type.kind == kBool ? 1 : low_bits(type.size * 8);
  const u64 lowest = type.kind == kSigned ? all / 2 + 1 : 0, highest = type.kind == kSigned ? all / 2 : all;
  // Hexadecimal is how a pattern of bits is written, so it may reach the sign.
  if (number->overflows || number->magnitude > (number->negative ? lowest : number->hexadecimal ? all : highest)) {
    throw Error("{} is outside the range of {}, which is {} to {}", text, type.name, i64(-lowest), highest);
  }
  return number->negative ? -number->magnitude : number->magnitude;
}

// Rounds once. Going through f32 would round twice.
u16 brain_float_bits(f64 value) {
  constexpr int kFractionBits = 7, kLowestExponent = -126;
  if (std::isnormal(value)) {
    const int unit = std::max(std::ilogb(value), kLowestExponent) - kFractionBits;
    value = std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
  }
  return std::bit_cast<u32>(f32(value)) >> 16;
}

u64 float_bits(const ScalarType& type, const std::string& text) {
  char* end = nullptr;
  const f64 value = type.size == 4 ? std::strtof(text.c_str(), &end) : std::strtod(text.c_str(), &end);
  // C's suffix, as in 2.5f.
  const std::string_view rest = end;
  if (end == text.c_str() || (!rest.empty() && rest != "f")) throw Error("'{}' is not a number", text);
  const auto bits_of = [&](f64 number) -> u64 {
    if (type.kind == kBrainFloat) return brain_float_bits(number);
    if (type.size == 2) return std::bit_cast<u16>(_Float16(number));
    return type.size == 4 ? std::bit_cast<u32>(f32(number)) : std::bit_cast<u64>(number);
  };
  if (bits_of(std::abs(value)) == bits_of(INFINITY) && text.find("inf") == std::string::npos) {
    throw Error("{} is outside the range of {}", text, type.name);
  }
  return bits_of(value);
}

}  // namespace

bool ScalarType::can_take(const ScalarType& other) const {
  return size == other.size && (kind == other.kind || (is_integer() && other.is_integer()));
}

std::string ScalarType::parse(std::string_view text) const {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](u8 letter) { return char(std::tolower(letter)); });
  const u64 bits = is_integer() ? integer_bits(*this, lower) : float_bits(*this, lower);
  return {reinterpret_cast<const char*>(&bits), size};
}

const ScalarType* find_scalar_type(std::string_view name) {
  const std::string spelling = fmt::format(",{},", name);
  for (const ScalarType& type : kScalarTypes) {
    const bool is_spelt_so = fmt::format(",{}", type.spellings).find(spelling) != std::string::npos;
    if (type.name == name || (is_spelt_so && name.find(',') == std::string_view::npos)) return &type;
  }
  return nullptr;
}

const ScalarType& scalar_type_named(std::string_view name) {
  if (const ScalarType* type = find_scalar_type(plain_name(name))) return *type;
  std::vector<std::string_view> names;
  for (const ScalarType& type : kScalarTypes) names.push_back(type.name);
  throw Error("'{}' is not a type; the types are {}", name, fmt::join(names, ", "));
}

const ScalarType* guess_scalar_type(std::string_view text, u32 size) {
  const std::optional<WholeNumber> number = whole_number(plain_name(text));
  const ScalarType::Kind kind = !number ? kFloat : number->negative ? kSigned : kUnsigned;
  const ScalarType* found = std::ranges::find_if(
      kScalarTypes, [&](const ScalarType& type) { return type.kind == kind && type.size == size; });
  return found != std::end(kScalarTypes) ? found : nullptr;
}

}  // namespace wavetank
