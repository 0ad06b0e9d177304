#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// Copies one lane's value to the slot `dst`. With no `lane`, it is the first active one.
void emit_read_lane(Emitter& out, u32 dst, const Source& value, const std::optional<Source>& lane = {});

}  // namespace wavetank
