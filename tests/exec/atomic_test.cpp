// Every atomic in every space, against a model that takes the lanes in order.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "lane_model.h"

namespace wavetank::test {
namespace {

struct Atomic {
  std::string name, lds_name;  // "{}" stands for "_rtn".
  Function function;           // Of the old value and the operands.
};

// clang-format off
template <typename T, typename F>
std::vector<Atomic> atomics_of_width() {
  using Signed = std::make_signed_t<T>;
  std::vector<Atomic> atomics = {
      {"swap", "wrxchg_rtn_b", [](T, T a) { return a; }},
      {"cmpswap", "", [](T old, T a, T expected) { return old == expected ? a : old; }},
      {"", "cmpst{}_b", [](T old, T expected, T a) { return old == expected ? a : old; }},
      {"add", "add{}_u", [](T old, T a) { return old + a; }},
      {"sub", "sub{}_u", [](T old, T a) { return old - a; }},
      {"", "rsub{}_u", [](T old, T a) { return a - old; }},
      {"inc", "inc{}_u", [](T old, T limit) { return old < limit ? old + 1 : 0; }},
      {"dec", "dec{}_u", [](T old, T limit) { return std::min(old - 1, limit); }},
      {"umin", "min{}_u", [](T old, T a) { return std::min(old, a); }},
      {"umax", "max{}_u", [](T old, T a) { return std::max(old, a); }},
      {"smin", "min{}_i", [](Signed old, Signed a) { return std::min(old, a); }},
      {"smax", "max{}_i", [](Signed old, Signed a) { return std::max(old, a); }},
      {"and", "and{}_b", [](T old, T a) { return old & a; }},
      {"or", "or{}_b", [](T old, T a) { return old | a; }},
      {"xor", "xor{}_b", [](T old, T a) { return old ^ a; }},
      {"", "mskor{}_b", [](T old, T mask, T a) { return (old & ~mask) | a; }},
      {"", "cmpst{}_f", [](F old, F expected, F a) { return old == expected ? a : old; }},
  };
  for (Atomic& atomic : atomics)
    if (!atomic.name.empty() && sizeof(T) == 8) atomic.name += "_x2";
  // The library may give either zero.
  static constexpr auto kLeast = [](F a, F b) { return a == b && std::signbit(b) ? b : a == b ? a : std::fmin(a, b); };
  atomics.insert(atomics.end(), {
      {sizeof(T) == 8 ? "add_f64" : "", "add{}_f", [](F old, F a) { return old + a; }},
      {sizeof(T) == 8 ? "min_f64" : "", "min{}_f", [](F old, F a) { return kLeast(old, a); }},
      {sizeof(T) == 8 ? "max_f64" : "", "max{}_f", [](F old, F a) { return -kLeast(-old, -a); }}});
  for (Atomic& atomic : atomics)
    if (!atomic.lds_name.empty()) atomic.lds_name += std::to_string(sizeof(T) * 8);
  return atomics;
}
// clang-format on

// Addresses are in v8, operands start at v4, and the old values go to v0. Floats are never NaN.
std::vector<WaveState> waves_for(const Function& function) {
  const ValueType type = function.result;
  const auto fill = [&](u32* at, u64 favourite) {
    u64 bits = random_bits() % 4 == 0 ? favourite : awkward_value(type);
    if (type.is_float && !std::isfinite(type.bytes == 4 ? value_from<f32>(bits) : value_from<f64>(bits))) bits = 0;
    std::memcpy(at, &bits, type.bytes);
  };
  std::vector<WaveState> waves = random_waves();
  for (WaveState& wave : waves) {
    const u64 favourite = awkward_value(type);
    for (u32 at = 0; at < 64; at += type.bytes / 4) fill(wave.mem + at, favourite);
    std::memcpy(wave.lds, wave.mem, sizeof wave.lds);
    for (u32* const v : wave.v) {
      for (u32 at = 4; at < 8; at += type.bytes / 4) fill(v + at, favourite);
      v[8] = random_bits() % 32 * type.bytes;
    }
    std::memcpy(wave.s, wave.v[0], sizeof wave.v[0]);
  }
  return waves;
}

void update(const Function& function, u32* memory, const u32* registers, u32* returned) {
  const u32 bytes = function.result.bytes;
  u32* const place = memory + registers[8] / 4;
  u64 arguments[3] = {};
  std::memcpy(&arguments[0], place, bytes);
  std::memcpy(&arguments[1], registers + 4, bytes);
  std::memcpy(&arguments[2], registers + 4 + bytes / 4, bytes);
  const u64 result = function(arguments).bits;
  std::memcpy(place, &result, bytes);
  if (returned != nullptr) std::memcpy(returned, &arguments[0], bytes);
}

void add_forms(std::vector<Snippet>& snippets, const Atomic& atomic, bool returns) {
  const Function& function = atomic.function;
  const u32 dwords = function.result.bytes / 4, operands = function.sources.size() - 1;
  const auto range = [](u32 first, u32 count) { return fmt::format("[{}:{}]", first, first + count - 1); };
  const std::string result = returns ? "v" + range(0, dwords) + ", " : "", data = range(4, dwords * operands);
  const char* const glc = returns ? "glc" : "";
  const auto add = [&](const std::string& code, bool in_lds, u32 returned_at) {
    snippets.push_back(modelled(code, waves_for(function), [=, &function](WaveState& wave) {
      for (u32 lane = 0; lane < kLanes; ++lane)
        if (has_lane(wave.exec, lane))
          update(function, (in_lds ? wave.lds : wave.mem) + 2, wave.v[lane],
                 returns ? wave.v[lane] + returned_at : nullptr);
    }));
  };

  if (!atomic.lds_name.empty() && (returns || atomic.lds_name.find("{}") != std::string::npos))
    add(fmt::format("ds_{} {}v8, v{}{} offset:8", fmt::format(fmt::runtime(atomic.lds_name), returns ? "_rtn" : ""),
                    result, range(4, dwords), operands == 2 ? ", v" + range(4 + dwords, dwords) : ""),
        true, 0);
  if (atomic.name.empty()) return;
  add(fmt::format("global_atomic_{} {}v8, v{}, s[84:85] offset:8 {}", atomic.name, result, data, glc), false, 0);
  add(fmt::format("buffer_atomic_{} v{}, v8, s[84:87], 0 offen offset:8 {}", atomic.name, data, glc), false, 4);
  const std::string flat = fmt::format("flat_atomic_{} {}v[16:17], v{} offset:8 {}", atomic.name, result, data, glc);
  add("v_mad_u64_u32 v[16:17], s[16:17], v8, 1, v[12:13] ; " + flat, false, 0);
  add("s_mov_b64 s[18:19], src_shared_base ; v_mad_u64_u32 v[16:17], s[16:17], v8, 1, s[18:19] ; " + flat, true, 0);

  if (function.result.is_float) return;
  for (const auto& [kind, base] : {std::pair("s", "s[84:85]"), std::pair("s_buffer", "s[84:87]")})
    snippets.push_back(modelled(
        fmt::format("{}_atomic_{} s{}, {}, s8 offset:8 {}", kind, atomic.name, data, base, glc), waves_for(function),
        [=, &function](WaveState& wave) { update(function, wave.mem + 2, wave.s, returns ? wave.s + 4 : nullptr); }));
}

TEST(Atomics, MatchAModelInEverySpace) {
  const std::vector<Atomic> widths[] = {atomics_of_width<u32, f32>(), atomics_of_width<u64, f64>()};
  std::vector<Snippet> snippets;
  for (const std::vector<Atomic>& atomics : widths)
    for (const Atomic& atomic : atomics)
      for (const bool returns : {false, true}) add_forms(snippets, atomic, returns);
  run_snippets(snippets);
}

TEST(Atomics, OfTheirOwnKind) {
  run_cases({
      {"f32 sums in memory",
       "global_atomic_add_f32 v0, v[12:13], v1, off glc ; buffer_atomic_add_f32 v1, off, s[84:87], 4",
       "v1=0.5f mem0=1.0f exec=7", "v0@0=1.0f,1.5f,2.0f mem0=2.5f,1.5f"},
      {"they flush denormals", "global_atomic_add_f32 v[12:13], v1, off", "v1=1 mem0=1", "mem0=0"},
      {"in LDS they follow the wave",
       "ds_add_f32 v0, v1 ; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0 ; ds_add_f32 v0, v1 offset:4", "v0=0 v1=1",
       "lds0=64,0 mode=0x3c0"},
      {"they round to nearest in any mode", "global_atomic_add_f32 v[12:13], v1, off",
       "v1=1.0e-20f mem0=1.0f mode=0x3f5", ""},
      {"packed f16",
       "global_atomic_pk_add_f16 v0, v[12:13], v1, off glc ; buffer_atomic_pk_add_f16 v1, off, s[84:87], 4",
       "v1=1.0h|-2.0h mem0=0.5h|0.5h exec=1", "v0=0.5h|0.5h mem0=1.5h|-1.5h,1.0h|-2.0h"},
      {"a NaN loses to a number", "ds_min_f32 v0, v1 ; ds_max_f32 v0, v2 offset:4",
       "v0=0,0x7fc00000,1.0f lds0=2.0f,0x7fc00000", "lds1=1.0f"},
      {"wrap subtracts if it can, and else adds", "ds_wrap_rtn_b32 v0, v1, v2, v3", "v1=0,4,100 lds0=5 exec=7",
       "v0@0=5,1,101 lds0=97"},
      {"each dword is exchanged if its top bit is set", "ds_condxchg32_rtn_b64 v[0:1], v4, v[2:3]",
       "v2=7,0x80000008,0 lds0=1,2 exec=1", "v0=1,2 lds1=8"},
      {"two exchanges", "ds_wrxchg2_rtn_b32 v[0:1], v0, v1, v2 offset0:1 offset1:3", "v0=0,7,8 lds1=1,2,3 exec=1",
       "v0=1,3 lds1=7,2,8"},
      {"of 64 bits", "ds_wrxchg2_rtn_b64 v[0:3], v4, v[0:1], v[2:3] offset0:1", "v0=5,6,7,8,0 lds0=1,2,3,4 exec=1",
       "v0=3,4,1,2 lds0=7,8,5,6"},
      {"64 elements apart", "ds_wrxchg2st64_rtn_b32 v[0:1], v4, v0, v1 offset1:1", "v0=7,8 v4=0 lds64=2 exec=1",
       "v0=0,2 lds0=7 lds64=8"},
      {"both", "ds_wrxchg2st64_rtn_b64 v[0:3], v4, v[0:1], v[2:3] offset1:1", "v0=5,6,7,8,0 lds128=1,2 exec=1",
       "v0=0,0,1,2 lds0=5,6 lds128=7,8"},
      {"append and consume count lanes", "ds_append v0 offset:4 ; ds_consume v1 offset:8", "m0=4 lds2=10,20 exec=0x70",
       "v0=10,20 lds2=13,17"},
      {"out of range gives zero", "ds_add_rtn_u32 v0, v2, v2 ; buffer_atomic_add v1, v2, s[84:87], 0 offen glc",
       "v2=1024", "v0=0,0"},
      {"the result may replace the address",
       "global_atomic_add_x2 v[12:13], v[12:13], v[0:1], off glc ; v_mov_b32 v2, v12", "v0=1,0", "v2=lane mem0=64"},
  });
}

}  // namespace
}  // namespace wavetank::test
