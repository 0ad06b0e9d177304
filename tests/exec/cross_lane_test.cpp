// Instructions in which a lane reads another's value.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "every_target.h"

namespace wavetank::test {
namespace {

// The lane that a lane reads, or -1 for none.
using Route = std::function<int(int lane)>;

std::vector<std::pair<std::string, Route>> dpp_controls(Gfx gfx) {
  const auto in_row = [](int lane, int column) { return column < 0 || column > 15 ? -1 : lane / 16 * 16 + column; };
  std::vector<std::pair<std::string, Route>> controls = {
      {"quad_perm:[3,0,0,2]", [](int lane) { return lane / 4 * 4 + std::array{3, 0, 0, 2}[lane % 4]; }},
      {"quad_perm:[0,1,2,3]", [](int lane) { return lane; }},
      {"row_mirror", [=](int lane) { return in_row(lane, 15 - lane % 16); }},
      {"row_half_mirror", [](int lane) { return lane / 8 * 8 + 7 - lane % 8; }}};
  const std::pair<std::string, Route> across_rows[] = {
      {"wave_shl:1", [](int lane) { return lane == 63 ? -1 : lane + 1; }},
      {"wave_shr:1", [](int lane) { return lane - 1; }},
      {"wave_rol:1", [](int lane) { return (lane + 1) % 64; }},
      {"wave_ror:1", [](int lane) { return (lane + 63) % 64; }},
      {"row_bcast:15", [](int lane) { return lane / 16 * 16 - 1; }},
      {"row_bcast:31", [](int lane) { return lane / 32 * 32 - 1; }}};
  if (gfx < Gfx::k10) controls.insert(controls.end(), std::begin(across_rows), std::end(across_rows));
  for (int n = 1; n < 16; ++n) {
    controls.emplace_back(fmt::format("row_shl:{}", n), [=](int lane) { return in_row(lane, lane % 16 + n); });
    controls.emplace_back(fmt::format("row_shr:{}", n), [=](int lane) { return in_row(lane, lane % 16 - n); });
    controls.emplace_back(fmt::format("row_ror:{}", n), [=](int lane) { return in_row(lane, (lane + 16 - n) % 16); });
    if (gfx >= Gfx::k90a)
      controls.emplace_back(fmt::format("row_{}:{}", gfx < Gfx::k10 ? "newbcast" : "share", n),
                            [=](int lane) { return in_row(lane, n); });
    if (gfx >= Gfx::k10) controls.emplace_back(fmt::format("row_xmask:{}", n), [=](int lane) { return lane ^ n; });
  }
  return controls;
}

Snippet dpp_snippet(const std::string& control, const Route& route, u32 rows, u32 banks, bool zero_if_none) {
  const std::string code = fmt::format("v_xor_b32_dpp v0, v0, v1 {} row_mask:{} bank_mask:{} {}", control, rows, banks,
                                       zero_if_none ? "bound_ctrl:1" : "");
  return modelled(code, random_waves(), [=](WaveState& wave) {
    const WaveState before = wave;
    for (u32 lane = 0; lane < kLanes; ++lane) {
      const int source = route(int(lane));
      const bool found = source >= 0 && has_lane(wave.exec, source);
      if (has_lane(wave.exec, lane) && has_lane(rows, lane / 16) && has_lane(banks, lane % 16 / 4) &&
          (found || zero_if_none))
        wave.v[lane][0] = (found ? before.v[source][0] : 0) ^ before.v[lane][1];
    }
  });
}

TEST(Dpp, EveryControlUnderMasksAndPartialExec) {
  for (const char* target : {"gfx803", "gfx90a", "gfx1030", "gfx1200 wave64"}) {
    std::vector<Snippet> snippets;
    for (const auto& [control, route] : dpp_controls(processor_of(target).gfx)) {
      for (const bool zero_if_none : {false, true}) {
        snippets.push_back(dpp_snippet(control, route, 15, 15, zero_if_none));
        snippets.push_back(dpp_snippet(control, route, 1 + random_bits() % 15, 1 + random_bits() % 15, zero_if_none));
      }
    }
    run_together(snippets, target);
  }
}

TEST(Dpp, WithOtherOperations) {
  run_translated_cases(
      {
          {"signs apply after the move", "v_add_f32_dpp v0, -v1, |v1| row_shr:1", "v0=0 v1=-1.0f,0 v1@0=8.0f exec=3",
           "v0@1=-7.0f"},
          {"an accumulator stays in its lane", "v_fmac_f32_dpp v0, v1, v2 quad_perm:[1,0,2,3]",
           "v0@0=1.0f,2.0f v1@0=10.0f,20.0f v2=2.0f exec=3", "v0@0=41.0f,22.0f"},
          {"a carry goes with it", "v_addc_co_u32_dpp v0, vcc, v1, v2, vcc row_ror:1", "v1=0 v1@15=-1 v2=1",
           "v0=1 v0@0=0 vcc=1"},
      },
      some_targets_between());
  run_cases({
      {"both halves of an f64 move", "v_ceil_f64_dpp v[0:1], v[2:3] row_newbcast:3 bank_mask:1",
       "v[2:3]@3=0x3ff0000000000001 exec=0x1b", "v[0:1]@0=2.0,2.0 v[0:1]@3=2.0"},
      {"a reduction, as libraries write it",
       "v_add_u32_dpp v0, v0, v0 row_shr:1 bound_ctrl:1 ; v_add_u32_dpp v0, v0, v0 row_shr:2 bound_ctrl:1 ; "
       "v_add_u32_dpp v0, v0, v0 row_shr:4 bank_mask:0xe ; v_add_u32_dpp v0, v0, v0 row_shr:8 bank_mask:0xc ; "
       "v_add_u32_dpp v0, v0, v0 row_bcast:15 row_mask:0xa ; v_add_u32_dpp v0, v0, v0 row_bcast:31 row_mask:0xc ; "
       "v_subrev_u32 v0, 1, v0",
       "v0=1", "v0=lane"},
  });
}

// The operations are those of isSrc1DPPRevOpcode in LLVM's SIInstrInfo.cpp.
TEST(Dpp, MovesTheSecondSourceOfReversedIntegerOperations) {
  constexpr const char* kGiven = "v0=0 v1@0=1,2 v2@0=16,64 exec=3";
  run_translated_cases(
      {
          {"a difference", "v_subrev_u32_dpp v0, v1, v2 quad_perm:[1,0,2,3]", kGiven, "v0@0=63,14"},
          {"with a borrow", "v_subbrev_co_u32_dpp v0, vcc, v1, v2, vcc quad_perm:[1,0,2,3]", kGiven, "v0@0=63,14"},
          {"it is the one that becomes zero", "v_subrev_u32_dpp v0, v1, v2 row_shr:1 bound_ctrl:1", kGiven,
           "v0@0=-1,14"},
          {"but not of floats", "v_subrev_f32_dpp v0, v1, v2 quad_perm:[1,0,2,3]",
           "v1@0=1.0f,2.0f v2@0=16.0f,64.0f exec=3", "v0@0=14.0f,63.0f"},
      },
      {"gfx803", "gfx90a", "gfx1030", "gfx1200"});
  run_cases({{"16 bits", "v_subrev_u16_dpp v0, v1, v2 quad_perm:[1,0,2,3]", kGiven, "v0@0=63,14"},
             {"whether or not the borrow is read",
              "v_subrev_co_u32_dpp v0, vcc, v1, v2 quad_perm:[1,0,2,3] ; v_subrev_co_u32_dpp v3, vcc, v1, v2 "
              "quad_perm:[1,0,2,3]",
              kGiven, "v0@0=63,14 v3@0=63,14"}});

  constexpr const char* kShifts =
      "v_lshlrev_b32_dpp v0, v1, v2 quad_perm:[1,0,2,3] ; v_lshrrev_b32_dpp v3, v1, v2 quad_perm:[1,0,2,3] ; "
      "v_ashrrev_i32_dpp v4, v1, v2 quad_perm:[1,0,2,3]";
  run_translated_cases({{"before gfx11 the value moves", kShifts, kGiven, "v0@0=128,64 v3@0=32,4 v4@0=32,4"}},
                       {"gfx803", "gfx90a", "gfx1030"});
  run_translated_cases({{"and later the count", kShifts, kGiven, "v0@0=64,128 v3@0=4,32 v4@0=4,32"}},
                       {"gfx1100", "gfx1250"});
}

// An inactive lane gives zero.
void gather(WaveState& wave, const Route& route) {
  const WaveState before = wave;
  for (u32 lane = 0; lane < kLanes; ++lane) {
    const int source = route(int(lane));
    if (has_lane(wave.exec, lane)) wave.v[lane][0] = has_lane(wave.exec, source) ? before.v[source][1] : 0;
  }
}

TEST(Swizzles, EveryMode) {
  constexpr int kModesOfGfx8 = 5;
  const std::pair<const char*, Route> patterns[] = {
      {"swizzle(QUAD_PERM,2,2,3,0)", [](int lane) { return lane / 4 * 4 + std::array{2, 2, 3, 0}[lane % 4]; }},
      {"swizzle(BITMASK_PERM,\"01pip\")", [](int lane) { return ((lane & 0x27) | 8) ^ 2; }},
      {"swizzle(BROADCAST,8,5)", [](int lane) { return lane / 8 * 8 + 5; }},
      {"swizzle(SWAP,16)", [](int lane) { return lane ^ 16; }},
      {"swizzle(REVERSE,32)", [](int lane) { return lane / 32 * 32 + 31 - lane % 32; }},
      {"swizzle(ROTATE,0,3)", [](int lane) { return lane / 32 * 32 + (lane + 3) % 32; }},
      {"swizzle(ROTATE,1,3)", [](int lane) { return lane / 32 * 32 + (lane + 29) % 32; }},
      {"swizzle(FFT,0)", [](int lane) { return lane / 32 * 32 + __builtin_bitreverse8(lane % 32) / 8; }},
      {"swizzle(FFT,0x1f)", [](int lane) { return lane; }},
  };
  std::vector<Snippet> snippets;
  for (const auto& [pattern, route] : patterns)
    snippets.push_back(modelled(fmt::format("ds_swizzle_b32 v0, v1 offset:{}", pattern), random_waves(),
                                [&route](WaveState& wave) { gather(wave, route); }));
  run_translated({snippets.begin(), snippets.begin() + kModesOfGfx8}, targets_between(Gfx::k8, Gfx::k8));
  run_translated(snippets, targets_between(Gfx::k9));
}

TEST(Permutes, FollowAnyAddresses) {
  std::vector<WaveState> waves = random_waves();
  // Regular patterns have a quicker path than random ones.
  for (const Route& route : {Route([](int lane) { return lane + 5; }), Route([](int lane) { return lane ^ 9; }),
                             Route([](int /*lane*/) { return 40; })}) {
    for (WaveState wave : random_waves()) {
      for (u32 lane = 0; lane < kLanes; ++lane) wave.v[lane][2] = route(int(lane)) * 4;
      waves.push_back(wave);
    }
  }
  u32 span = 0;
  const auto other_lane = [&](const WaveState& wave, int lane) {
    return int(lane / span * span + (wave.v[lane][2] + 8) / 4 % span);
  };
  const auto pull = [&](WaveState& wave) { gather(wave, [&](int lane) { return other_lane(wave, lane); }); };
  const auto push = [&](WaveState& wave) {
    u32 received[kLanes] = {};
    for (u32 lane = 0; lane < kLanes; ++lane)
      if (has_lane(wave.exec, lane)) received[other_lane(wave, int(lane))] = wave.v[lane][1];
    for (u32 lane = 0; lane < kLanes; ++lane)
      if (has_lane(wave.exec, lane)) wave.v[lane][0] = received[lane];
  };
  const std::vector<Snippet> snippets = {
      modelled("ds_bpermute_b32 v0, v2, v1 offset:8", waves, pull),
      modelled("v_mov_b32 v0, v1 ; ds_bpermute_b32 v0, v2, v0 offset:8", waves, pull),
      modelled("v_mov_b32 v0, v2 ; ds_bpermute_b32 v0, v0, v1 offset:8", waves, pull),
      modelled("ds_permute_b32 v0, v2, v1 offset:8", waves, push),
      modelled("v_mov_b32 v0, v2 ; ds_permute_b32 v0, v0, v1 offset:8", waves, push)};
  for (const std::string& target : targets_between()) {
    // On gfx10 and gfx11 each half of a wave of 64 lanes keeps to itself.
    const Gfx gfx = processor_of(target).gfx;
    span = Gfx::k10 <= gfx && gfx < Gfx::k12 ? 32 : lanes_of(target);
    run_together(snippets, target);
  }
}

TEST(SingleLanes, AreReadAndWritten) {
  run_translated_cases(
      {
          {"the lane wraps, and need not be active", "v_readlane_b32 s0, v0, s1", "v0=lane s1=104 exec=0", "s0=40"},
          {"the same for a write", "v_writelane_b32 v0, s0, m0", "s0=7 m0=104 exec=0", "v0@40=7"},
          {"a constant can be written", "v_writelane_b32 v0, -3, 63", "", "v0@63=-3"},
          {"the first active lane", "v_readfirstlane_b32 s0, v0", "v0=lane exec=0x300000000", "s0=32"},
          {"or lane 0 if there is none", "v_readfirstlane_b32 s0, v0", "v0@0=5 exec=0", "s0=5"},
      },
      with_lanes(64, targets_between()));
  run_translated_cases(
      {
          {"the lane wraps at 32", "v_readlane_b32 s0, v0, s1", "v0=lane s1=104 exec=0", "s0=8"},
          {"the same for a write", "v_writelane_b32 v0, s0, m0", "s0=7 m0=104 exec=0", "v0@8=7"},
          {"the first active lane", "v_readfirstlane_b32 s0, v0", "v0=lane exec=0x30000", "s0=16"},
      },
      with_lanes(32, some_targets_between()));
}

}  // namespace
}  // namespace wavetank::test
