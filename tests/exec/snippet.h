// Runs a few instructions on a wave whose state the test sets beforehand and reads afterwards.
#pragma once

#include <functional>

#include "gpu.h"

namespace wavetank::test {

constexpr u32 kLanes = 64;

// Beside these, a snippet may use v16 to v27, the AGPRs and s16 to s79 as it likes. It finds the address of `mem` in
// s[84:85] and v[12:13], a plain buffer over it in s[84:87], its scratch buffer in s[88:91] unless scratch is
// architected, and its lane in v14. In a wave of 32 lanes the high half of `exec` is cleared, and the other lanes stay.
struct alignas(16) WaveState {
  WaveState();  // Registers hold a marker, memory holds zeros, and the mode is the compilers' default.

  u32 s[16];
  u64 exec = ~u64{0}, vcc = 0;
  u32 scc = 0, m0 = 0, mode = 0x3f0, unused = 0;
  u32 v[kLanes][12];
  u32 lds[256] = {}, mem[256] = {};  // All of its LDS, and the memory that it is given.
};

// Sets registers and memory from text such as "v1=5 v2=1.5f v[4:5]=-2.0 vcc=0xf lds3=1,2,3".
//   Names:  those of WaveState. A vector register is set in the lanes of `lanes`, or with "v1@7" from lane 7 on.
//   Values: an integer; a float that ends in h (f16), f (f32) or nothing (f64); "low|high" for two halves; "lane";
//           "lane*4". A list fills consecutive registers, dwords or, after "@", lanes.
void assign(WaveState& state, const std::string& text, u64 lanes = ~u64{0});

// Empty if they are the same.
std::string differences(const WaveState& actual, const WaveState& expected);

struct Snippet {
  std::string code;  // " ; " separates instructions. "VCC" stands for vcc or vcc_lo, by the wave's size.
  std::vector<WaveState> waves;
  // Is given each wave as it was before and after, and returns what is wrong with it.
  std::function<std::string(const WaveState& before, const WaveState& after)> check;
  std::string why;
};

// Runs each on every level of host, and fails the test on a fault or on what `check` finds.
void run_snippets(const std::vector<Snippet>& snippets, const std::string& target = "gfx90a");

// Whatever `result` does not name must stay as it was. It sets vector registers in the lanes that were active.
struct Case {
  const char *why, *code, *given, *result;
};
void run_cases(std::initializer_list<Case> cases, const std::string& target = "gfx90a");
void run_cases(std::initializer_list<Case> cases, const std::vector<std::string>& targets);

// A snippet whose result a function of the test works out, by changing the state that it is given.
Snippet modelled(std::string code, std::vector<WaveState> waves, const std::function<void(WaveState&)>& model);

// The same numbers in every run.
u64 random_bits();
// Random vector registers, under a full EXEC, a random one, a sparse one, half a wave and none.
std::vector<WaveState> random_waves();

constexpr bool has_lane(u64 mask, u32 lane) { return (mask >> lane & 1) != 0; }

}  // namespace wavetank::test
