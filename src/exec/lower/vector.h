// The steps around a vector operation, for rules that put together one of their own.
#pragma once

#include "exec/lower/emitter.h"

namespace wavetank {

// Applies DPP and picks the selected part. neg and abs are left in the Source, unless it is packed.
Source modified_source(Emitter& out, unsigned index, Type type, bool packed = false);
// Applies omod and clamp.
Source scaled_and_clamped(Emitter& out, Source result, Type type, bool packed = false);
// `result` is what the last step computed.
void write_result(Emitter& out, u32 dst, const Source& result, Select select, Unused unused);
// The source that the instruction's DPP moves.
unsigned dpp_source_index(const Emitter& out);
// The lanes that the instruction's DPP reads and writes.
LaneRoute dpp_route(const Emitter& out);
// Turns back on the lanes that DPP turned off, if any.
void end_dpp(Emitter& out);

// The control that makes the step "extract" pick that part.
u32 part_control(Select select);
// The control of the steps for omod.
u32 omod_control(const Emitter& out);

}  // namespace wavetank
