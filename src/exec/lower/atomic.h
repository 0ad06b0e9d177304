#pragma once

#include "exec/lower/address.h"

namespace wavetank {

// Each active lane arrives once at a barrier in LDS.
void emit_barrier_arrival(Emitter& out, const Address& barrier);

}  // namespace wavetank
