#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "trial.h"

namespace wavetank::test {
namespace {

// Each lane loads a run of a matrix that has 16 columns and is stored by rows. Afterwards it should hold part of column
// `lane % 16`. The tables are those of rocRoller's and rocjitsu's tests, which run on hardware.
struct Load {
  const char* mnemonic;
  u32 width, run;
  u32 (*run_loaded)(u32 lane);
  u32 (*row_held)(u32 lane, u32 slot);
};

u32 in_order(u32 lane) { return lane; }
u32 left_halves_by_8(u32 lane) { return (lane / 16 * 8 + lane % 8) * 2 + lane / 8 % 2; }
u32 left_halves_by_4(u32 lane) { return (lane / 8 * 4 + lane % 4) * 2 + lane / 4 % 2; }
u32 far_rows_by_4(u32 lane) { return lane / 8 * 4 + lane % 4 + lane / 4 % 2 * 16; }

template <u32 kRun>
u32 consecutive(u32 lane, u32 slot) {
  return lane / 16 * kRun + slot;
}
u32 halved_in_wave64(u32 lane, u32 slot) { return lane / 16 % 2 * 8 + lane / 32 * 4 + slot; }
u32 alternating_by_8(u32 lane, u32 slot) { return slot / 8 * 16 + lane / 16 * 8 + slot % 8; }

constexpr Load kLoads[] = {
    {"ds_read_b64_tr_b4", 4, 16, in_order, consecutive<16>},
    {"ds_read_b96_tr_b6", 6, 16, in_order, consecutive<16>},
    {"ds_read_b64_tr_b8", 8, 8, in_order, consecutive<8>},
    {"ds_read_b64_tr_b16", 16, 4, in_order, consecutive<4>},
    {"global_load_tr_b64", 8, 8, left_halves_by_8, halved_in_wave64},
    {"global_load_tr_b128", 16, 8, left_halves_by_8, halved_in_wave64},
    {"global_load_tr4_b64", 4, 16, in_order, alternating_by_8},
    {"global_load_tr6_b96", 6, 16, far_rows_by_4, consecutive<16>},
    {"global_load_tr8_b64", 8, 8, left_halves_by_8, consecutive<8>},
    {"global_load_tr16_b128", 16, 8, left_halves_by_8, consecutive<8>},
    {"ds_load_tr4_b64", 4, 16, in_order, alternating_by_8},
    {"ds_load_tr6_b96", 6, 16, far_rows_by_4, consecutive<16>},
    {"ds_load_tr8_b64", 8, 8, left_halves_by_4, consecutive<8>},
    {"ds_load_tr16_b128", 16, 8, left_halves_by_8, consecutive<8>},
};

// Run i of the matrix is in the B registers of lane i. Global loads read it where the trial keeps those.
Trial trial_of(const Load& load, const std::string& target, const std::string& exec) {
  const bool global = std::string_view(load.mnemonic).starts_with("global");
  const u32 lanes = lanes_of(target), loading_lanes = global ? 32 : lanes;
  const u32 slots = load.run * loading_lanes / lanes;

  Registers before = random_registers();
  for (u32 lane = 0; lane < lanes; ++lane) {
    before.lanes[lane][kA] = lane * 16 + 64;
    before.lanes[lane][kSpare] = lane >= loading_lanes ? 0x7000'0000
                                 : global              ? load.run_loaded(lane) * Registers::kCount * 4
                                                       : load.run_loaded(lane) * 16;
  }
  Registers expected = before;
  for (u32 lane = 0; lane < lanes && exec != "0"; ++lane) {
    for (u32 slot = 0; slot < slots; ++slot) {
      const u32 element = load.row_held(lane, slot) * 16 + lane % 16;
      expected.set(kD, lane, slot, load.width, before.get(kB, element / load.run, element % load.run, load.width));
    }
  }

  // The address is computed under the full EXEC, and is dead after the load.
  const std::string code =
      fmt::format("ds_write_b128 v{}, v[{}:{}] ; v_mov_b32 v105, v{} ; {}, {} ; {} {}, v105{} offset:64", kA, kB,
                  kB + 3, kSpare, lanes == 64 ? "s_mov_b64 exec" : "s_mov_b32 exec_lo", exec, load.mnemonic,
                  register_range(kD, slots * load.width / 32), global ? ", s[0:1]" : "");
  return {code, before, [expected](const Registers& after) { return differences(after, expected); }};
}

TEST(TransposingLoads, GiveEachLaneAColumnIfAnyLaneIsActive) {
  std::map<std::string, std::vector<Trial>> trials;
  for (const Load& load : kLoads) {
    for (const std::string& target : targets_with(load.mnemonic)) {
      // gfx1250 has its own names for gfx12's two.
      if (mnemonics_with(target, {load.mnemonic}).empty()) continue;
      for (const char* exec : {"-1", "4", "0"}) trials[target].push_back(trial_of(load, target, exec));
    }
  }
  EXPECT_GE(trials.size(), 4);
  for (const auto& [target, of_target] : trials) run_trials(of_target, target);
}

}  // namespace
}  // namespace wavetank::test
