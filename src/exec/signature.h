// Reads an operation's operands off the type of its lane function.
#pragma once

#include <array>

#include "semantics/lane_types.h"

namespace wavetank {

enum class Type : u8 {
  kNone,
  kU16,
  kI16,
  kBf16,
  kF16,
  kU16Pair,
  kBf16Pair,
  kF16Pair,
  kU32,
  kI32,
  kF32,
  kU64,
  kI64,
  kF64
};

constexpr bool is_wide(Type type) { return type >= Type::kU64; }
constexpr bool is_half(Type type) { return type >= Type::kU16 && type <= Type::kF16; }
constexpr bool is_pair(Type type) { return type >= Type::kU16Pair && type <= Type::kF16Pair; }
constexpr bool is_float(Type type) {
  return type == Type::kBf16 || type == Type::kF16 || type == Type::kF32 || type == Type::kF64;
}

// kNone for what is not held in a register.
// clang-format off
template <typename T> inline constexpr Type kTypeOf = Type::kNone;
template <> inline constexpr Type kTypeOf<u16> = Type::kU16;
template <> inline constexpr Type kTypeOf<i16> = Type::kI16;
template <> inline constexpr Type kTypeOf<Bf16> = Type::kBf16;
template <> inline constexpr Type kTypeOf<f16> = Type::kF16;
template <> inline constexpr Type kTypeOf<U16Pair> = Type::kU16Pair;
template <> inline constexpr Type kTypeOf<Bf16Pair> = Type::kBf16Pair;
template <> inline constexpr Type kTypeOf<F16Pair> = Type::kF16Pair;
template <> inline constexpr Type kTypeOf<u32> = Type::kU32;
template <> inline constexpr Type kTypeOf<i32> = Type::kI32;
template <> inline constexpr Type kTypeOf<f32> = Type::kF32;
template <> inline constexpr Type kTypeOf<u64> = Type::kU64;
template <> inline constexpr Type kTypeOf<i64> = Type::kI64;
template <> inline constexpr Type kTypeOf<f64> = Type::kF64;
template <typename T> inline constexpr Type kTypeOf<Flagged<T>> = kTypeOf<T>;

template <typename T> inline constexpr bool kHasFlag = std::is_same_v<T, bool>;
template <typename T> inline constexpr bool kHasFlag<Flagged<T>> = true;
// clang-format on

struct Signature {
  Type result = Type::kNone;
  std::array<Type, 3> sources{};
  u8 source_count = 0;
  bool reads_flag = false, writes_flag = false;

  template <typename Test>
  constexpr bool any(Test test) const {
    return test(result) || test(sources[0]) || test(sources[1]) || test(sources[2]);
  }

  // Whose rounding and denormal modes it follows.
  constexpr Precision precision() const {
    const bool single = result != Type::kF16 && any([](Type type) { return type == Type::kF32; });
    return single ? Precision::kSingle : Precision::kDouble;
  }
};

template <typename Result, typename... Parameters>
constexpr Signature signature_of(Result (* /*function*/)(Parameters...)) {
  Signature signature{.result = kTypeOf<Result>,
                      .reads_flag = (std::is_same_v<Parameters, bool> || ...),
                      .writes_flag = kHasFlag<Result>};
  for (const Type type : {kTypeOf<Parameters>...})
    if (type != Type::kNone) signature.sources[signature.source_count++] = type;
  return signature;
}

// Which source the parameter at `position` is.
template <typename... Parameters>
constexpr unsigned source_index(size_t position) {
  const std::array<Type, sizeof...(Parameters)> types = {kTypeOf<Parameters>...};
  unsigned index = 0;
  for (size_t i = 0; i < position; ++i) index += types[i] != Type::kNone;
  return index;
}

}  // namespace wavetank
