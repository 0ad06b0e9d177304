// The ways of reading other lanes that came with gfx10 and later.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "snippet.h"

namespace wavetank::test {
namespace {

// What a lane gets from a source that is inactive.
enum class FromInactive : u8 { kValue, kZero, kNothing };

struct Permutation {
  std::string code;  // Reads v0 into v0.
  std::function<u32(const WaveState& before, u32 lane)> source;
  FromInactive inactive = FromInactive::kValue;
};

void check(const std::vector<Permutation>& permutations, const std::vector<std::string>& targets) {
  ASSERT_FALSE(targets.empty());
  std::vector<WaveState> waves = random_waves();
  for (WaveState& wave : waves)
    for (u32& value : wave.s) value = random_bits();
  std::vector<Snippet> snippets;
  snippets.reserve(permutations.size());
  for (const Permutation& permutation : permutations) {
    snippets.push_back(modelled(permutation.code, waves, [&permutation](WaveState& wave) {
      const WaveState before = wave;
      for (u32 lane = 0; lane < kLanes; ++lane) {
        if (!has_lane(wave.exec, lane)) continue;
        const u32 source = permutation.source(before, lane);
        if (has_lane(wave.exec, source) || permutation.inactive == FromInactive::kValue) {
          wave.v[lane][0] = before.v[source][0];
        } else if (permutation.inactive == FromInactive::kZero) {
          wave.v[lane][0] = 0;
        }
      }
    }));
  }
  for (const std::string& target : targets) run_snippets(snippets, target);
}

// op_sel holds "fetch inactive" and then "bound control".
std::vector<Permutation> with_each_op_sel(const std::string& code, const decltype(Permutation::source)& source) {
  return {{code, source, FromInactive::kNothing},
          {code + " op_sel:[0,1]", source, FromInactive::kZero},
          {code + " op_sel:[1,0]", source}};
}

TEST(Permlanes, WithinAndAcrossRows) {
  for (const bool across : {false, true}) {
    const auto row = [=](u32 lane) { return lane / 32 * 32 + (lane / 16 + across) % 2 * 16; };
    const char* name = across ? "v_permlanex16" : "v_permlane16";
    check(with_each_op_sel(fmt::format("{}_b32 v0, v0, s0, s1", name),
                           [&](const WaveState& wave, u32 lane) {
                             return row(lane) + (wave.s[lane % 16 / 8] >> lane % 8 * 4) % 16;
                           }),
          targets_with("v_permlane16_b32"));
    check(with_each_op_sel(fmt::format("{}_var_b32 v0, v0, v1", name),
                           [&](const WaveState& wave, u32 lane) { return row(lane) + wave.v[lane][1] % 16; }),
          targets_with("v_permlane16_var_b32"));
  }
}

TEST(Permlanes, SwapTheHalvesOfAWaveThatHasTwo) {
  for (const std::string& target : targets_with("v_permlane64_b32"))
    check({{"v_permlane64_b32 v0, v0", [&](const WaveState&, u32 lane) { return (lane + 32) % lanes_of(target); }}},
          {target});
}

TEST(Permlanes, SwapBlocksOfTwoRegisters) {
  for (const u32 block : {16, 32}) {
    const std::string name = fmt::format("v_permlane{}_swap_b32", block);
    const Snippet snippet = modelled(name + " v0, v1", {random_waves()[0]}, [&](WaveState& wave) {
      for (u32 lane = 0; lane < kLanes; ++lane)
        if (has_lane(wave.exec, lane) && lane / block % 2 == 1) std::swap(wave.v[lane][0], wave.v[lane - block][1]);
    });
    for (const std::string& target : targets_with(name)) run_snippets({snippet}, target);
  }
}

// These are CUDA's four shuffles.
TEST(Permlanes, ShuffleWithinGroups) {
  std::vector<Permutation> shuffles;
  for (const u32 width : {4, 16, 32}) {
    for (const u32 n : {0, 3, 9, 17}) {
      const auto add = [&](const char* name, const std::function<u32(u32 lane, u32 first)>& source) {
        shuffles.push_back({fmt::format("v_permlane_{}_b32 v0, v0, {}, {}", name, n, width),
                            [=](const WaveState&, u32 lane) { return source(lane, lane - lane % width); }});
      };
      add("bcast", [=](u32, u32 first) { return first + n % width; });
      add("up", [=](u32 lane, u32 first) { return lane >= first + n ? lane - n : lane; });
      add("down", [=](u32 lane, u32 first) { return lane + n < first + width ? lane + n : lane; });
      add("xor", [=](u32 lane, u32 first) { return (lane ^ n) < first + width ? lane ^ n : lane; });
    }
  }
  check(shuffles, {"gfx1250"});
  run_cases({{"addresses for ds_bpermute", "v_permlane_idx_gen_b32 v0, v1, 4", "v1=6 exec=0x31", "v0@0=8 v0@4=24,24"}},
            "gfx1250");
}

TEST(Permutes, ReachAcrossHalvesExceptOnGfx10AndGfx11) {
  for (const std::string& target : targets_between()) {
    const Gfx gfx = processor_of(target).gfx;
    const u32 reach = gfx >= Gfx::k10 && gfx <= Gfx::k115 ? 32 : lanes_of(target);
    const auto source = [=](const WaveState& wave, u32 lane) {
      return lane / reach * reach + wave.v[lane][1] / 4 % reach;
    };
    std::vector<Permutation> permutes = {{"ds_bpermute_b32 v0, v1, v0", source, FromInactive::kZero}};
    if (gfx >= Gfx::k12) permutes.push_back({"ds_bpermute_fi_b32 v0, v1, v0", source});
    check(permutes, {target});
  }
}

TEST(Dpp, OfGfx10) {
  constexpr std::array<u32, 8> kSelects = {7, 0, 3, 3, 1, 6, 2, 5};
  const std::string by_eights = fmt::format("v_mov_b32_dpp v0, v0 dpp8:[{}]", fmt::join(kSelects, ","));
  const auto of_eight = [&](const WaveState&, u32 lane) { return lane / 8 * 8 + kSelects[lane % 8]; };
  const auto flipped = [](const WaveState&, u32 lane) { return lane ^ 11; };
  check({{by_eights, of_eight, FromInactive::kZero},
         {by_eights + " fi:1", of_eight},
         {"v_mov_b32_dpp v0, v0 row_xmask:11", flipped, FromInactive::kNothing},
         {"v_mov_b32_dpp v0, v0 row_xmask:11 bound_ctrl:1", flipped, FromInactive::kZero},
         {"v_mov_b32_dpp v0, v0 row_xmask:11 fi:1", flipped},
         {"v_mov_b32_dpp v0, v0 row_share:5 fi:1", [](const WaveState&, u32 lane) { return lane / 16 * 16 + 5; }}},
        targets_between(Gfx::k10));
  run_cases({{"three sources", "v_add3_u32_e64_dpp v0, v14, v1, s0 quad_perm:[1,0,2,3]", "v1=10 s0=100 exec=3",
              "v0@0=111,110"},
             {"v_cmpx", "v_cmpx_eq_u32_dpp v14, v1 quad_perm:[1,0,2,3]", "v1=0 exec=7", "exec=2"}},
            targets_between(Gfx::k11));
}

}  // namespace
}  // namespace wavetank::test
