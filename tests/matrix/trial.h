// Runs an instruction on more vector registers than a snippet has.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "exec/gpu.h"

namespace wavetank::test {

// The first register of each operand. Where there are AGPRs, those from kC to kPositions mirror the VGPRs.
constexpr u32 kA = 0, kB = 16, kC = 32, kD = 64, kPositions = 96, kAScales = 98, kBScales = 100, kSpare = 102;

struct Registers {
  static constexpr u32 kCount = 104;

  // Element `slot` of those that a lane holds from register `first` on.
  u64 get(u32 first, u32 lane, u32 slot, u32 width) const;
  void set(u32 first, u32 lane, u32 slot, u32 width, u64 bits);
  // In all lanes.
  void fill(u32 first, u32 count, u32 dword);

  std::array<std::array<u32, kCount>, 64> lanes{};
};

struct Trial {
  // " ; " separates instructions. It has 4 KiB of LDS, and finds the address of the registers in s[0:1].
  std::string code;
  Registers before;
  // Returns what is wrong with the registers afterwards.
  std::function<std::string(const Registers& after)> check;
  bool uses_agprs = false;
};

// The mnemonics of a target that have any of `parts`.
std::vector<std::string> mnemonics_with(const std::string& target, const std::vector<std::string>& parts);

// Fails the test on a fault, on what `check` finds, or if the levels of host disagree in any bit.
void run_trials(const std::vector<Trial>& trials, const std::string& target);

// Empty if they are the same.
std::string differences(const Registers& actual, const Registers& expected);

// "v3" or "v[4:7]".
std::string register_range(u32 first, u32 count, char file = 'v');

// The same numbers in every run.
u32 random_below(u64 limit);
Registers random_registers();

}  // namespace wavetank::test
