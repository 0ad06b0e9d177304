// What all memory instructions share: turning their operands into a step's address.
#pragma once

#include "exec/lane_access.h"
#include "exec/lower/emitter.h"

namespace wavetank {

// See Space for what the parts mean.
struct Address {
  Space space = Space::kGlobal;
  std::array<u32, 2> rows = {kZeroRow, kZeroRow};
  std::array<Source, 2> scalars;
  i32 offset = 0;
  u8 flags = 0;  // Those of lane_access.h.

  Address plus(i32 bytes) const {
    Address further = *this;
    further.offset += bytes;
    return further;
  }
};

// Of the instruction being lowered. For a scalar one, this is lane 0's. `bytes` is what a lane accesses, which gfx1250
// may scale an offset by. Zero stands for the size of the result.
Address address_of(Emitter& out, u32 bytes = 0);

// What a scalar instruction multiplies its offset register by.
u32 scalar_offset_scale(const Emitter& out, u32 bytes);

// From M0 on, `stride` bytes for each lane, plus the instruction's offset.
Address consecutive_lds_address(Emitter& out, u32 stride = 4);

// A dword for each lane, from the instruction's base and offset on.
Address consecutive_global_address(Emitter& out);

// A copy that outlasts a load into the address registers.
Address saved(Emitter& out, const Address& address);

// The two addresses of a DS instruction whose offsets count in `unit` bytes.
std::array<Address, 2> paired_addresses(Emitter& out, u32 unit);

Step& emit_access(Emitter& out, Handler run, const Address& address, u32 data_row, u32 bytes);
void emit_transfer(Emitter& out, Access access, const Address& address, u32 data_row, u32 bytes);

// Before an access that is to see other compute units' stores.
void emit_poll(Emitter& out);

// Whether a load into half of a register makes the other half zero.
bool clears_other_half(const CodeTraits& traits);

// Scalar memory instructions other than plain loads are rare, and borrow the vector steps by running them in lane 0.
void in_first_lane(Emitter& out, const std::function<void()>& emit_steps);
// Returns temporary rows that hold the scalar registers of `operand`.
u32 scalars_to_rows(Emitter& out, const Operand& operand);
void rows_to_scalars(Emitter& out, u32 rows, const Operand& operand);

}  // namespace wavetank
