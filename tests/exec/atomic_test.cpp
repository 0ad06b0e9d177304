// Every atomic in every space, against a model that takes the lanes in order.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "every_target.h"
#include "lane_model.h"

namespace wavetank::test {
namespace {

struct Atomic {
  std::string name, lds_name;  // "{}" stands for "_rtn".
  Function function;           // Of the old value and the operands.
  bool has_scalar_form = !function.result.is_float;
  bool has_src2_form = function.sources.size() == 2;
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
      {"fcmpswap", "", [](F old, F a, F expected) { return old == expected ? a : old; }},
  };
  for (Atomic& atomic : atomics)
    if (!atomic.name.empty() && sizeof(T) == 8) atomic.name += "_x2";
  // The library may give either zero.
  static constexpr auto kLeast = [](F a, F b) { return a == b && std::signbit(b) ? b : a == b ? a : std::fmin(a, b); };
  atomics.insert(atomics.end(), {
      {sizeof(T) == 8 ? "add_f64" : "", "add{}_f", [](F old, F a) { return old + a; }, false, sizeof(T) == 4},
      {sizeof(T) == 8 ? "min_f64" : "fmin", "min{}_f", [](F old, F a) { return kLeast(old, a); }},
      {sizeof(T) == 8 ? "max_f64" : "fmax", "max{}_f", [](F old, F a) { return -kLeast(-old, -a); }}});
  if (sizeof(T) == 4)
    atomics.insert(atomics.end(), {
        {"csub", "sub_clamp{}_u", [](T old, T a) { return old - std::min(old, a); }, false, false},
        {"cond_sub_u32", "cond_sub{}_u", [](T old, T a) { return old < a ? old : old - a; }, false, false}});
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
    for (u32 at = 0; at < 128; at += type.bytes / 4) fill(wave.mem + at, favourite);
    std::memcpy(wave.lds, wave.mem, sizeof wave.lds);
    for (u32* const v : wave.v) {
      for (u32 at = 4; at < 8; at += type.bytes / 4) fill(v + at, favourite);
      v[8] = random_bits() % 32 * type.bytes;
    }
    wave.m0 = ~0u;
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

std::string range(u32 first, u32 count) { return fmt::format("[{}:{}]", first, first + count - 1); }

// `at` is the dword that addresses count from.
Snippet vector_form(const std::string& code, const Function& function, bool in_lds, u32 at,
                    std::optional<u32> returned_at) {
  return modelled(code, waves_for(function), [=, &function](WaveState& wave) {
    for (u32 lane = 0; lane < kLanes; ++lane)
      if (has_lane(wave.exec, lane))
        update(function, (in_lds ? wave.lds : wave.mem) + at, wave.v[lane],
               returned_at ? wave.v[lane] + *returned_at : nullptr);
  });
}

std::optional<u32> if_returns(bool returns, u32 first_register) {
  return returns ? std::optional(first_register) : std::nullopt;
}

std::string lds_name_of(const Atomic& atomic, std::string_view form) {
  return "ds_" + fmt::format(fmt::runtime(atomic.lds_name), form);
}

Snippet lds_form(const Atomic& atomic, bool returns, bool swapped) {
  const u32 dwords = atomic.function.result.bytes / 4;
  std::vector<std::string> data = {"v" + range(4, dwords)};
  if (atomic.function.sources.size() == 3)
    data.insert(swapped ? data.begin() : data.end(), "v" + range(4 + dwords, dwords));
  const std::string code = fmt::format("{} {}v8, {} offset:8", lds_name_of(atomic, returns ? "_rtn" : ""),
                                       returns ? "v" + range(0, dwords) + ", " : "", fmt::join(data, ", "));
  return vector_form(code, atomic.function, true, 2, if_returns(returns, 0));
}

// The operand is 64 dwords further on.
Snippet src2_form(const Atomic& atomic) {
  const Function& function = atomic.function;
  const std::string name = atomic.name.starts_with("swap") ? fmt::format("ds_write_src2_b{}", function.result.bytes * 8)
                                                           : lds_name_of(atomic, "_src2");
  return modelled(name + " v8 offset:64", waves_for(function), [&function](WaveState& wave) {
    for (u32 lane = 0; lane < kLanes; ++lane) {
      const u32 address = wave.v[lane][8], *const source = wave.lds + address / 4 + 64;
      const u32 registers[] = {0, 0, 0, 0, source[0], source[1], 0, 0, address};
      if (has_lane(wave.exec, lane)) update(function, wave.lds, registers, nullptr);
    }
  });
}

void add_memory_forms(std::vector<Snippet>& snippets, const Atomic& atomic, bool returns) {
  const Function& function = atomic.function;
  const u32 dwords = function.result.bytes / 4, operands = function.sources.size() - 1;
  const std::string result = returns ? "v" + range(0, dwords) + ", " : "", data = range(4, dwords * operands);
  const char* const glc = returns ? "glc" : "";
  const auto add = [&](const std::string& code, bool in_lds, u32 at, u32 returned_at) {
    snippets.push_back(vector_form(code, function, in_lds, at, if_returns(returns, returned_at)));
  };
  add(fmt::format("global_atomic_{} {}v8, v{}, s[84:85] offset:8 {}", atomic.name, result, data, glc), false, 2, 0);
  add(fmt::format("buffer_atomic_{} v{}, v8, s[84:87], 0 offen offset:8 {}", atomic.name, data, glc), false, 2, 4);
  const std::string flat = fmt::format("flat_atomic_{} {}v[16:17], v{} {}",
                                       atomic.name == "csub" ? "sub_clamp_u32" : atomic.name, result, data, glc);
  add("v_mad_u64_u32 v[16:17], s[16:17], v8, 1, v[12:13] ; " + flat, false, 0, 0);
  add(fmt::format("v_mov_b32 v16, v8 ; v_mov_b32 v17, {} ; {}", kSharedAperture, flat), true, 0, 0);

  if (!atomic.has_scalar_form) return;
  for (const auto& [kind, base] : {std::pair("s", "s[84:85]"), std::pair("s_buffer", "s[84:87]")})
    snippets.push_back(modelled(
        fmt::format("{}_atomic_{} s{}, {}, s8 offset:8 {}", kind, atomic.name, data, base, glc), waves_for(function),
        [=, &function](WaveState& wave) { update(function, wave.mem + 2, wave.s, returns ? wave.s + 4 : nullptr); }));
}

TEST(Atomics, MatchAModelInEverySpace) {
  const std::vector<Atomic> widths[] = {atomics_of_width<u32, f32>(), atomics_of_width<u64, f64>()};
  // From gfx11, compare-and-store takes the new value first.
  std::vector<Snippet> snippets, expected_first, new_value_first;
  for (const std::vector<Atomic>& atomics : widths) {
    for (const Atomic& atomic : atomics) {
      if (!atomic.lds_name.empty() && atomic.has_src2_form) snippets.push_back(src2_form(atomic));
      for (const bool returns : {false, true}) {
        if (!atomic.name.empty()) add_memory_forms(snippets, atomic, returns);
        if (atomic.lds_name.starts_with("cmpst")) {
          expected_first.push_back(lds_form(atomic, returns, false));
          new_value_first.push_back(lds_form(atomic, returns, true));
        } else if (!atomic.lds_name.empty() && (returns || atomic.name.find("swap") == std::string::npos)) {
          snippets.push_back(lds_form(atomic, returns, false));
        }
      }
    }
  }
  run_translated(snippets);
  run_translated(expected_first, targets_between(Gfx::k8, Gfx::k103));
  run_translated(new_value_first, targets_between(Gfx::k11));
}

TEST(Atomics, OfTheirOwnKind) {
  run_translated_cases({
      {"f32 sums in global memory", "global_atomic_add_f32 v[12:13], v1, off", "v1=0.5f mem0=1.0f exec=7", "mem0=2.5f"},
      {"in a buffer", "buffer_atomic_add_f32 v1, off, s[84:87], 0", "v1=0.5f mem0=1.0f exec=7", "mem0=2.5f"},
      {"through a flat address", "flat_atomic_add_f32 v0, v[12:13], v1 glc", "v1=0.5f mem0=1.0f exec=7",
       "v0@0=1.0f,1.5f,2.0f mem0=2.5f"},
      {"they round to nearest in any mode", "global_atomic_add_f32 v[12:13], v1, off",
       "v1=1.0e-20f mem0=1.0f mode=0x3f5", ""},
      {"in LDS they flush as the wave does", "ds_add_f32 v0, v1", "v0=0 v1=1 lds0=1 mode=0x3c0 m0=-1", "lds0=0"},
      {"or not", "ds_add_f32 v0, v1", "v0=0 v1=1 lds0=1 exec=3 m0=-1", "lds0=3"},
      {"f64 sums never do", "ds_add_f64 v0, v[2:3]", "v0=0 v2=1,0 mode=0x330 exec=3", "lds0=2"},
      {"of two NaNs, LDS takes the new one", "ds_add_f32 v0, v1", "v0=0 v1=0x7f800002 lds0=0x7fc00001 m0=-1",
       "lds0=0x7fc00002"},
      {"a quiet NaN loses to a number", "ds_min_f32 v0, v1 ; ds_max_f32 v0, v2 offset:4",
       "v0=0,0x7fc00000,1.0f lds0=2.0f,0x7fc00000 m0=-1", "lds1=1.0f"},

      {"packed f16 in global memory", "global_atomic_pk_add_f16 v[12:13], v1, off",
       "v1=1.0h|-2.0h mem0=0.5h|0.5h exec=1", "mem0=1.5h|-1.5h"},
      {"its denormals are kept", "buffer_atomic_pk_add_f16 v1, off, s[84:87], 0", "v1=1|0x8001 mem0=1|3 exec=1",
       "mem0=2|2"},
      {"a tie goes to even", "flat_atomic_pk_add_f16 v[12:13], v1", "v1=1.0h|3.0h mem0=2048.0h|2048.0h exec=1",
       "mem0=2048.0h|2052.0h"},
      {"packed f16 in LDS", "ds_pk_add_f16 v2, v1 ; ds_pk_add_rtn_f16 v0, v2, v1", "v1=1.0h|-2.0h v2=0 exec=1",
       "v0=1.0h|-2.0h lds0=2.0h|-4.0h"},
      {"packed bf16: 1 + 2, and 1 - 3", "global_atomic_pk_add_bf16 v[12:13], v1, off",
       "v1=0x4000|0xc040 mem0=0x3f80|0x3f80 exec=1", "mem0=0x4040|0xc000"},
      {"256 + 1 and 256 + 3 are ties", "buffer_atomic_pk_add_bf16 v1, off, s[84:87], 0",
       "v1=0x3f80|0x4040 mem0=0x4380|0x4380 exec=1", "mem0=0x4380|0x4382"},
      {"denormals, and opposite infinities", "flat_atomic_pk_add_bf16 v[12:13], v1", "v1=1|0xff80 mem0=2|0x7f80 exec=1",
       "mem0=3|0xffc0"},
      {"packed bf16 in LDS", "ds_pk_add_bf16 v2, v1 ; ds_pk_add_rtn_bf16 v0, v2, v1", "v1=0x3f80|0xc000 v2=0 exec=1",
       "v0=0x3f80|0xc000 lds0=0x4000|0xc080"},

      {"wrap subtracts if it can, and else adds", "ds_wrap_rtn_b32 v0, v1, v2, v3", "v1=0,4,100 lds0=5 exec=7 m0=-1",
       "v0@0=5,1,101 lds0=97"},
      {"each dword is exchanged if its top bit is set", "ds_condxchg32_rtn_b64 v[0:1], v4, v[2:3]",
       "v2=7,0x80000008,0 lds0=1,2 exec=1 m0=-1", "v0=1,2 lds1=8"},
      {"only the ticket's holder adds, and tickets have 12 bits",
       "global_atomic_ordered_add_b64 v[0:1], v[12:13], v[2:3], off glc",
       "mem0=0xfff,10 v2@0=0,0xfff,0 v3@0=1,2,4 exec=7", "v0@0=0xfff,0xfff,0 v1@0=10,10,12 mem0=1,16"},
      {"two exchanges", "ds_wrxchg2_rtn_b32 v[0:1], v0, v1, v2 offset0:1 offset1:3", "v0=0,7,8 lds1=1,2,3 exec=1 m0=-1",
       "v0=1,3 lds1=7,2,8"},
      {"of 64 bits", "ds_wrxchg2_rtn_b64 v[0:3], v4, v[0:1], v[2:3] offset0:1",
       "v0=5,6,7,8,0 lds0=1,2,3,4 exec=1 m0=-1", "v0=3,4,1,2 lds0=7,8,5,6"},
      {"64 elements apart", "ds_wrxchg2st64_rtn_b32 v[0:1], v4, v0, v1 offset1:1", "v0=7,8 v4=0 lds64=2 exec=1 m0=-1",
       "v0=0,2 lds0=7 lds64=8"},
      {"both", "ds_wrxchg2st64_rtn_b64 v[0:3], v4, v[0:1], v[2:3] offset1:1", "v0=5,6,7,8,0 lds128=1,2 exec=1 m0=-1",
       "v0=0,0,1,2 lds0=5,6 lds128=7,8"},
      {"a source may lie before its target", "ds_add_src2_u32 v0 offset:0x7ffe", "v0=12 lds1=5,0,1 exec=1 m0=-1",
       "lds3=6"},
      {"or where each lane says", "ds_write_src2_b32 v0 offset:0x8000",
       "v0@0=0x00060000,0xfffe0014 lds3=7,8 exec=3 m0=-1", "lds0=7 lds5=8"},
      {"its address may be a ramp", "v_mov_b32 v0, s2 ; ds_write_src2_b32 v0 offset:1", "s2=8 v0=0 lds3=7 m0=-1",
       "v0=8 lds2=7"},
      {"append and consume count lanes", "ds_append v0 offset:4 ; ds_consume v1 offset:8", "m0=4 lds2=10,20 exec=0x70",
       "v0=10,20 lds2=13,17"},

      {"a barrier counts arrivals down", "ds_atomic_barrier_arrive_rtn_b64 v[0:1], v4, v[2:3] offset:8",
       "v2=2,0,0 lds2=5,5 exec=3", "v0@0=5,3 v1=5 lds2=1"},
      {"the arrival that passes zero starts the phase before", "ds_atomic_async_barrier_arrive_b64 v0 offset:8",
       "v0=0 lds2=1,3 exec=7", "lds2=0xe0000002"},

      {"out of range gives zero", "ds_add_rtn_u32 v0, v2, v2 ; buffer_atomic_add v1, v2, s[84:87], 0 offen glc",
       "v2=2048 m0=-1", "v0=0,0"},
      {"the result may replace the address",
       "global_atomic_add_x2 v[12:13], v[12:13], v[0:1], off glc ; v_mov_b32 v2, v12", "v0=1,0 exec=0xffff",
       "v2=lane mem0=16"},
      {"a lone wave passes a barrier for one, and takes from a semaphore what it gave",
       "ds_gws_init v0 gds ; ds_gws_barrier v0 gds ; ds_gws_sema_v gds ; ds_gws_sema_p gds ; ds_gws_sema_br v2 gds ; "
       "ds_gws_sema_p gds ; ds_gws_sema_p gds ; ds_gws_sema_release_all gds ; v_mov_b32 v1, 1",
       "v0=0,0,2", "v1=1"},
  });
}

TEST(Atomics, OfFloatsDifferByGeneration) {
  constexpr const char* kSum = "global_atomic_add_f32 v[12:13], v1, off";
  constexpr const char* kLeastInLds = "ds_min_f32 v0, v1";
  run_translated_cases({{"sums in memory flush denormals in any mode", kSum, "v1=1 mem0=1 exec=1", "mem0=0"}},
                       some_targets_between(Gfx::k908, Gfx::k90a));
  run_translated_cases({{"later they keep them in any mode", kSum, "v1=1 mem0=1 exec=1 mode=0x3c0", "mem0=2"},
                        {"a flat address in LDS follows the wave", "flat_atomic_add_f32 v[2:3], v1",
                         "v1=1,0,0x10000 lds0=1 exec=1 mode=0x3c0", "lds0=0"}},
                       some_targets_between(Gfx::k942));
  run_translated_cases(
      {{"of two NaNs, memory keeps the old one", kSum, "v1=0x7fc00002 mem0=0x7f800001", "mem0=0x7fc00001"},
       {"a signalling NaN wins", kLeastInLds, "v0=0,0x7f800001 lds0=2.0f exec=1 m0=-1", "lds0=0x7fc00001"},
       {"a denormal that wins is kept, though flushed to compare", kLeastInLds, "v0=0,5 lds0=2.0f mode=0x3c0 m0=-1",
        "lds0=5"},
       {"flushed, denormals are equal", "global_atomic_fcmpswap v[12:13], v[0:1], off", "v0=1.0f,2 mem0=1 mode=0x3c0",
        "mem0=1.0f"}},
      some_targets_between(Gfx::k8, Gfx::k115));
  run_translated_cases(
      {{"of two NaNs, memory takes the new one", kSum, "v1=0x7fc00002 mem0=0x7f800001", "mem0=0x7fc00002"},
       {"any NaN loses", kLeastInLds, "v0=0,0x7f800001 lds0=2.0f", ""},
       {"a denormal that wins in LDS is flushed", kLeastInLds, "v0=0,5 lds0=2.0f mode=0x3c0", "lds0=0"},
       {"but not in memory", "global_atomic_fmax v[12:13], v0, off", "v0=5 mem0=1 mode=0x3c0", "mem0=5"}},
      some_targets_between(Gfx::k12));
}

}  // namespace
}  // namespace wavetank::test
