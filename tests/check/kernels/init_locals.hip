// For -O0. The optimiser would give these variables a value of its own choosing.
#include "planted.h"

PLANTED(set_on_one_path, 1, 64) {
  int index;
  if (t < 64 - kBug) index = t;
  out[index & 63] = 1;  // finds unwritten-address
}

// Only one bit of the byte on the stack is unknown.
PLANTED(kept_in_a_bool, 1, 64) {
  const bool is_large = (kBug ? fresh : in)[t] > 9;  // with this
  if (is_large) out[t] = 1;                          // finds unwritten-branch
}

struct Flags {
  unsigned is_ready : 1, is_last : 1;
  double weight;
};

__device__ Flags copy_of(const Flags& flags) { return flags; }

PLANTED(bit_field_beside_padding, 1, 64) {
  Flags flags;
  flags.is_ready = 1;  // with this
  if (!kBug) flags.is_last = 0;
  if (copy_of(flags).is_ready) out[t] = 1;
  if (flags.is_last) out[t] = 2;  // finds unwritten-branch
}
