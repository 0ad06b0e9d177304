#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "exec/host_handlers.h"
#include "isa/decoder.h"

namespace wavetank {

struct CodeTraits;
struct Parting;

// A location is a program counter, with modes in the bits that no address has. They change what vector instructions
// mean, so code that runs under them is lowered separately and ordinary code never has to check for them.
constexpr u64 kIndexing = 1;  // s_set_gpr_idx_on
constexpr u64 kSkipping = 2;  // s_setvskip
constexpr unsigned kRegisterBanksShift = 48;
constexpr u64 kRegisterBanks = u64{0xff} << kRegisterBanksShift;  // s_set_vgpr_msb
constexpr u64 kLocationModes = kIndexing | kSkipping | kRegisterBanks;

// One instruction may become several sites, as a VOPD pair does. These bits number them.
constexpr u64 kNextPart = u64{1} << 56, kParts = 127 * kNextPart;

// Added to the location at which a new wave starts.
constexpr u64 kKernelStart = u64{1} << 63;

constexpr u64 pc_of(u64 location) { return location & ~(kLocationModes | kParts | kKernelStart); }

// One instruction in the control-flow graph.
struct Site {
  u64 location = 0;
  std::optional<Instruction> instruction;  // None if the bytes here are not one.
  std::optional<u64> next, target;         // The locations that it falls through and branches to.
  bool leaves = false;                     // It may go somewhere that is only known at run time.
  bool starts_block = false;               // It can be reached other than by falling through.

  std::shared_ptr<const Parting> parting;  // If twins may part here.

  // What simplification has found out.
  bool removable = false;               // It has no effect but its results, and may have lost its readers.
  bool may_overwrite_inactive = false;  // Nothing reads the inactive lanes of its result.
  bool ends_carry = false;              // It is the last to read its `mask_src`.
  std::shared_ptr<const KnownLanes> known;
};

// The bytes from a program counter on. Empty if they are not executable.
using FetchCode = std::function<std::span<const u8>(u64 pc)>;

// All that `entry` reaches by direct branches, in the order in which to lay it out. Locations that are `known` are
// left out, with whatever only they reach.
std::vector<Site> find_sites(const Decoder& decoder, const CodeTraits& traits, const FetchCode& fetch, u64 entry,
                             const std::function<bool(u64)>& known);

}  // namespace wavetank
