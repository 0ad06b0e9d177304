// Checks an operation against a function of the test, on the values at which arithmetic goes wrong and on random ones.
// The function's signature gives the instruction its operands. It is checked on every target that has the operation,
// in every form that translation.h finds there.
#pragma once

#include <cstring>
#include <type_traits>

#include "every_target.h"

namespace wavetank::test {

using f16 = _Float16;
using i128 = __int128;
// NOLINTNEXTLINE(readability-identifier-naming): named like the other number types.
enum class bf16 : u16 {};  // Only its bits: the host's run-time library has no arithmetic for it.

// A result with a carry in VCC, or with SCC.
template <typename T>
struct WithFlag {
  T value;
  bool flag;
};

struct ValueType {
  u32 bytes = 0;  // None for a result that is only a flag.
  bool is_float = false;
  bool is_bf16 = false;
};

template <typename T>
constexpr ValueType kTypeOf = {std::is_same_v<T, bool> ? 0 : sizeof(T),
                               std::is_floating_point_v<T> || std::is_same_v<T, f16> || std::is_same_v<T, bf16>,
                               std::is_same_v<T, bf16>};
template <typename T>
constexpr ValueType kTypeOf<WithFlag<T>> = kTypeOf<T>;

template <typename T>
T value_from(u64 bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}
template <typename T>
u64 bits_from(T value) {
  u64 bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

// Half of the time an edge of the type's range or of its precision. Bits above the type's are random.
u64 awkward_value(ValueType type);
bool is_nan_bits(ValueType type, u64 bits);

// A function of numbers. A last parameter of type bool is the flag that the operation reads.
class Function {
 public:
  struct Result {
    u64 bits = 0;
    std::optional<bool> flag;
  };

  template <typename Lambda>
    requires requires(Lambda lambda) { +lambda; }
  Function(Lambda lambda) {
    adopt(+lambda);
  }

  // The flag goes after the sources.
  Result operator()(const u64* arguments) const { return call_(function_, arguments); }

  ValueType result;
  std::vector<ValueType> sources;
  bool reads_flag = false, writes_flag = false;

 private:
  template <typename R, typename... Parameters>
  void adopt(R (*function)(Parameters...)) {
    result = kTypeOf<R>;
    sources = {kTypeOf<Parameters>...};
    reads_flag = sources.back().bytes == 0;
    if (reads_flag) sources.pop_back();
    writes_flag = std::is_same_v<R, bool> || std::is_class_v<R>;
    function_ = reinterpret_cast<void (*)()>(function);
    call_ = [](void (*erased)(), const u64* next) -> Result {
      // Braces make the arguments be taken in order.
      struct Call {
        Call(void (*f)(), Parameters... arguments) : value(reinterpret_cast<R (*)(Parameters...)>(f)(arguments...)) {}
        R value;
      };
      const R value = Call{erased, value_from<Parameters>(*next++)...}.value;
      if constexpr (std::is_same_v<R, bool>) {
        return {0, value};
      } else if constexpr (std::is_class_v<R>) {
        return {bits_from(value.value), value.flag};
      } else {
        return {bits_from(value)};
      }
    };
  }

  void (*function_)() = nullptr;
  Result (*call_)(void (*)(), const u64*) = nullptr;
};

enum Quirk : u8 {
  kPlain,
  kKeepsHighHalf,  // On gfx9, where other 16-bit results clear it. All do on gfx8, and none from gfx10.
  kPacked,         // The function is applied to each half.
  kAccumulates,    // The last source is the result's register.
  kPackedAccumulates,
};

struct Model {
  // An operation and its modifiers, or whole instructions. Then the result is in register 0, the sources are in
  // registers 2, 4 and 6, and the flag is in VCC.
  std::string instruction;
  Function function;
  Quirk quirk = kPlain;
  u32 ulps = 0;                            // How far a floating-point result may be off. Any NaN matches any other.
  Gfx first = Gfx::k8, last = Gfx::k1250;  // For an operation whose meaning has changed.
};

// The host's rounding follows `mode` while the functions run. gfx90a, or else the first target that has an operation,
// gets `waves` in each mode, and the other targets a few.
void check_vector_models(const std::vector<Model>& models, const std::vector<u32>& modes, u32 waves = 24,
                         const Targets& targets = targets_between());
void check_vector_models(const std::vector<Model>& models, u32 mode = WaveState().mode, u32 waves = 24,
                         const Targets& targets = targets_between());
void check_scalar_models(const std::vector<Model>& models, const std::vector<u32>& modes = {WaveState().mode});
// With sources that lowering can see to climb in equal steps from lane to lane.
void check_models_on_ramps(const std::vector<Model>& models);

}  // namespace wavetank::test
