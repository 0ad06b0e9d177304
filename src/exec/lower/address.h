// What all memory instructions share: turning their operands into a step's address.
#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// See Space for what the parts mean.
struct Address {
  Space space = Space::kGlobal;
  std::array<u32, 2> rows = {kZeroRow, kZeroRow};
  std::array<Source, 2> scalars;
  i32 offset = 0;
  bool indexed = false;

  Address plus(i32 bytes) const {
    Address further = *this;
    further.offset += bytes;
    return further;
  }
};

// Of the instruction being lowered. For a scalar one, this is lane 0's.
Address address_of(Emitter& out);

// One dword for each lane, from M0 on.
Address consecutive_lds_address(Emitter& out, i32 offset);

// The two addresses of a DS instruction whose offsets count in `unit` bytes.
std::array<Address, 2> paired_addresses(Emitter& out, u32 unit);

Step& emit_access(Emitter& out, Handler run, const Address& address, u32 data_row, u32 bytes);
void emit_transfer(Emitter& out, Access access, const Address& address, u32 data_row, u32 bytes);

// Before an access that is to see other compute units' stores.
void emit_poll(Emitter& out);

// Scalar memory instructions other than plain loads are rare, and borrow the vector steps by running them in lane 0.
void in_first_lane(Emitter& out, const std::function<void()>& emit_steps);
// Returns temporary rows that hold the scalar registers of `operand`.
u32 scalars_to_rows(Emitter& out, const Operand& operand);
void rows_to_scalars(Emitter& out, u32 rows, const Operand& operand);

}  // namespace wavetank
