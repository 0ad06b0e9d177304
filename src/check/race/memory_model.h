// What each generation's instructions say of the atomics and fences that they were compiled from. The source is the
// section "Memory Model" of LLVM's AMDGPUUsage.
//
// Much is lost. Before gfx942 an atomic store is a plain store, and a fence within a workgroup is often nothing at all.
// A release is only a wait for the wave's stores, which the compiler leaves out if there are none. So any store may be
// the setting of a flag, and it publishes whatever its wave had finished storing before it.
#pragma once

#include <vector>

#include "exec/lower/flow_graph.h"
#include "exec/wave_access.h"

namespace wavetank::race {

enum class Role : u8 {
  kRead,
  kPoll,  // A load that is atomic or volatile.
  kWrite,
  kMarkedWrite,  // A store that is visibly atomic or volatile.
  kUpdate,       // An atomic that returns nothing.
  kExchange,     // One that returns the old value.
};

constexpr bool writes(Role role) { return role >= Role::kWrite; }
constexpr bool is_atomic(Role role) { return role >= Role::kUpdate; }
// Whether it makes its location a synchronisation variable.
constexpr bool polls(Role role) { return role == Role::kPoll || role == Role::kExchange; }

// Whether two accesses to one byte race unless something orders them.
constexpr bool conflict(Role one, Role other) {
  if (one == Role::kRead || other == Role::kRead) return writes(one) || writes(other);
  return (one == Role::kWrite || other == Role::kWrite) && !polls(one) && !polls(other);
}

// One access in the code.
struct Accessor {
  Role role = Role::kRead;
  u64 pc = 0;
  // For a write to global memory: what must follow before other workgroups are sure to see it.
  bool needs_wait = false, needs_write_back = false;
  bool compares_and_swaps = false;
  // A loop around a compare-and-swap takes its first guess from a plain load, even where the compiler made the loop of
  // an atomic. This is set once a wave is seen to go from this load to such a swap. Use std::atomic_ref.
  mutable bool is_first_guess = false;
};

Accessor accessor_of(Gfx gfx, const AccessSite& access, bool spins);

// The part that an instruction plays in a fence between workgroups.
enum class FencePart : u8 { kNone, kWaitsForStores, kWritesBack, kInvalidates, kWritesBackAndInvalidates };

FencePart fence_part(Gfx gfx, const Instruction& instruction);

// By site: whether it is the only access of a short loop that never changes its address, or the same load just before.
// A compiler would have moved a plain load out of the loop, so this one is atomic or volatile, though in LDS nothing
// else shows it.
std::vector<bool> find_spins(const FlowGraph& code);

// By site: whether it loads the kernel's arguments or its packet at its start. Every wave does, and none writes them.
std::vector<bool> find_reads_of_arguments(const Kernel& kernel, const FlowGraph& code);

// The ways in which a kernel could learn of other waves' progress, besides barriers. Most kernels have none, and then
// there are no fences or flags to follow.
struct Signalling {
  bool polls_lds = false, polls_global = false;
  bool acquires = false;  // From other workgroups.

  bool any() const { return polls_lds || polls_global; }
};

// For the code at a kernel's entry.
Signalling signalling_of(const FlowGraph& code, const std::vector<bool>& spins);

}  // namespace wavetank::race
