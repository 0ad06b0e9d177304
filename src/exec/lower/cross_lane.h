#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// How many lanes a permute reaches. On gfx10 and gfx11 each half of a wave keeps to itself.
u32 permute_span(const CodeTraits& traits);

// Copies one lane's value to the slot `dst`. With no `lane`, it is the first active one.
void emit_read_lane(Emitter& out, u32 dst, const Source& value, const std::optional<Source>& lane = {});

}  // namespace wavetank
