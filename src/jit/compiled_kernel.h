// What compiled code needs around it: the steps that lead into it and out of it, and the helpers that it calls.
//
// The code is one function. It takes a wave and the number of the point to go on from, and returns the number of the
// step that follows. What it keeps in memory is in its *frame*: the wave's rows beyond the kernel's registers.
#pragma once

#include <exception>
#include <vector>

#include "exec/lower/emitter.h"
#include "exec/memory_map.h"

namespace wavetank {
class Kernel;
}

namespace wavetank::jit {

// A table of addresses has one for each lane that starts a piece, and then the mask of those lanes.
constexpr u32 kAddressTableBytes = (kMaxLanes + 1) * 8;

// The addresses that a load or store may start at, and stay within the allocation that it used last.
struct RangeSlot {
  u64 begin, room;
};

// One load or store. Its data is in an *image*, where each lane's bytes lie together as they do in memory.
struct Transfer {
  Step step;  // For the interpreter. The address is in the first two temporary rows, and the data follows.
  Access access = Access::kRead;
  bool is_scalar = false;
  // Code reads a lane's 16 bytes in parts, and another thread may be writing them. So they are copied to the image
  // first.
  bool needs_copy = false;
  std::optional<i64> slope;  // With none, the table has every lane's address and no mask.

  // The direct way, or a quick helper, may touch `span` bytes from the first address of each run or piece.
  u32 span = 0, helper = 0;
  std::optional<u32> slot;  // Not for LDS.

  // When that way is closed, a load's image must look like the memory that the code would have read. Lanes that overlap
  // there have their bytes cut into elements, each with an image of its own.
  u32 element_bytes = 0, lane_step = 0, run_step = 0, element_step = 0;
  u32 image_bytes = 0;

  bool in_lds() const { return step.space == Space::kLds; }
  bool has_plain_image(u32 run) const { return lane_step == step.bytes && run_step == run * lane_step; }
};

// The number of a Transfer, and above it where the wave has its RangeSlot.
constexpr unsigned kSlotOffsetShift = 32;
// Returns where a load's data is.
using TransferHelper = u64 (*)(Wave&, u64 number, const u64* addresses, u64 offset, u64 active, u8* image) noexcept;
constexpr size_t kTransferHelperCount = 1 + 5 * kTransferSizes.size();

// Compiled code finds this through Wave::compiled. A helper returns zero after a fault.
struct Helpers {
  std::array<TransferHelper, kTransferHelperCount> transfer;
  u64 (*copy_window)(Wave&, u64 address, u64 bytes, u8* image) noexcept;
  u64 (*interpret)(Wave&, u64 first_step) noexcept;
  u64 entry_pc;
};

class CompiledKernel : public Helpers {
 public:
  static constexpr u32 kEntryStep = 0, kFaultStep = 1;

  // Memory that the code reads with no check of its own.
  enum class Base : u8 { kArguments, kPacket, kCode };
  struct FixedRange {
    Base base;
    i64 begin, end;
  };

  CompiledKernel(const Kernel& kernel, u32 run_lanes, u32 mode_of_host);
  static const CompiledKernel& of(const Wave& wave) {
    return static_cast<const CompiledKernel&>(*static_cast<const Helpers*>(wave.compiled));
  }

  // These copy steps, and return the number of the first. After them the interpreter returns to compiled code, or keeps
  // the wave, or goes on at the point with that same number.
  u32 keep_call(std::span<const Step> call);
  u32 keep_exit(std::span<const Step> exit);
  u32 keep_pause(std::span<const Step> pause, u64 next_pc);
  u32 keep_end_of_turn(u64 next_pc);
  void add_fixed_range(FixedRange range);

  void note_that_scalars_change() { steps_[kEntryStep].control = 0; }

  u32 slot_offset(const Transfer& transfer) const { return frame + *transfer.slot * sizeof(RangeSlot); }

  const Step* bind(const void* machine_code);

  // Runs steps that end by returning. Throws a WaveFault.
  void run_steps(Wave& wave, const Step* first) const;
  static Step returning_step();
  // No exception can pass through compiled code. So a helper notes it here, and the step at kFaultStep throws it again.
  template <typename Work>
  static u64 catching_faults(Work work) noexcept try {
    return work();
  } catch (...) {
    pending_fault() = std::current_exception();
    return 0;
  }

  const u32 run, host_mode;
  const u32 frame;  // As an offset into the wave. It starts with the RangeSlots.
  std::vector<Transfer> transfers;
  u32 slot_count = 0;
  u64 scratch_bytes = 0;  // That it uses with no check.

 private:
  using Function = u32 (*)(Wave&, u32 point) WAVETANK_HANDLER;

  WAVETANK_HANDLER static void enter(Wave& wave, const Step* step);
  WAVETANK_HANDLER static void check_and_enter(Wave& wave, const Step* step);
  WAVETANK_HANDLER static void throw_fault(Wave& wave, const Step* step);
  static std::exception_ptr& pending_fault();
  bool may_run(const Wave& wave) const;
  void add_entering_step(u32 point, u64 pc);

  std::vector<Step> steps_;
  std::vector<FixedRange> fixed_ranges_;
  Function function_ = nullptr;
};

// Does any transfer. In transfer_helper.cpp.
u64 run_transfer(Wave& wave, u64 number, const u64* addresses, u64 offset, u64 active, u8* image) noexcept;
// The same for a store whose lanes before `first_lane` are done.
u64 finish_store(Wave& wave, u64 number, const u64* addresses, u64 offset, u64 active, u8* image,
                 u32 first_lane) noexcept;

// The first is run_transfer. The others do one common case quickly, and fall back on it. In quick_transfers.cpp.
const std::array<TransferHelper, kTransferHelperCount>& transfer_helpers();
// For a transfer with no direct way. If a quick helper suits it, sets its `helper` and `span`.
void choose_quick_helper(Transfer& transfer, u32 lanes);

}  // namespace wavetank::jit
