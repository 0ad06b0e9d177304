// The handlers that use the host's vector instructions. They are compiled from vector/ once for each kind of host.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "exec/signature.h"
#include "exec/step.h"

namespace wavetank {

struct VectorOperation {
  enum Trait : u8 {
    kReversed = 1,       // The first two sources change places.
    kInverted = 2,       // A comparison gives the opposite answer.
    kKeepsHighHalf = 4,  // Even on gfx9, a 16-bit result leaves the other half of its register alone.
    kPacked = 8,         // It works on both halves of each register.
    kWritesExec = 16,    // A comparison's result also becomes EXEC.
  };

  // An instruction's operation; that with " clamp" after it, for its saturating form; or a step's own name.
  std::string_view name;
  Signature signature;
  Handler run = nullptr;
  Handler run_modified = nullptr;  // Applies neg and abs to the sources on the way.
  u8 traits = 0;
  std::string_view bound;  // See Rule::bound.

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
};

constexpr VectorOperation approximately(VectorOperation operation, std::string_view bound) {
  operation.bound = bound;
  return operation;
}

constexpr std::array<u8, 6> kTransferSizes = {1, 2, 4, 8, 12, 16};

struct HostHandlers {
  void add(std::span<const VectorOperation> family);

  std::unordered_map<std::string_view, const VectorOperation*> operations;

  // By Space, then by place in kTransferSizes. Loads of less than a dword extend with zeros.
  using Transfers = std::array<std::array<Handler, kTransferSizes.size()>, size_t(Space::kCount)>;
  Transfers loads{}, stores{};
  Transfers ramp_loads{}, ramp_stores{};  // For addresses that may be ramps. Null where the space has none.

  // By VectorOperation::name. See ramp.h.
  std::unordered_map<std::string_view, Handler> ramp_operations;
  Handler set_workitem_ids = nullptr;
  // These take a RowList.
  Handler settle = nullptr;             // Brings stale rows up to date.
  Handler settle_if_partial = nullptr;  // The same, if EXEC is not full.
  Handler hold_as_rows = nullptr;       // Notes that rows which are up to date have no ramps.
  Handler find_ramps = nullptr;         // Looks for ramps in rows that are up to date.

  Handler spread_scalar = nullptr;    // Scalar source 0 to the uniform row `dst`.
  Handler set_known_lanes = nullptr;  // The values of a KnownLanes to `dst`.
  Handler permute = nullptr;          // Each lane reads src[1] in the lane that src[0] addresses.
  Handler swizzle = nullptr;          // The same, with a LaneRoute for the addresses.
  Handler begin_dpp = nullptr;        // Routes src[1], saves EXEC, and turns off the lanes that must not be written.

  Handler multiply_matrices = nullptr;  // Runs a MatrixPlan.
  Handler convert_small = nullptr;      // Runs a SmallConversion.
};

// An instruction's results, where they are the same for every wave.
struct alignas(64) KnownLanes {
  std::array<u32, 64> values{};
  u64 mask = 0;
};

using RowList = std::vector<u16>;

// A pattern of lanes that is known when the instruction is lowered.
struct alignas(64) LaneRoute {
  std::array<u32, 64> source{};
  u64 has_source = 0;
  u64 writable = 0;           // DPP's row and bank masks.
  bool zero_if_none = false;  // DPP's bound_ctrl.
  bool fetches_inactive = false;
};

// The widest that this host can run, or those that the environment variable WAVETANK_HOST_ISA names.
// Throws an Error if it names none that this host can run.
const HostHandlers& host_handlers();

// Null if this host cannot run them.
const HostHandlers* find_host_handlers(std::string_view host_isa);

}  // namespace wavetank
