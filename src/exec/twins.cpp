#include "exec/twins.h"

#include "exec/program.h"

namespace wavetank {

void part_twins(Wave& first, Wave& second, u32 vector_registers) {
  for (u32 i = 0; i < vector_registers; ++i) {
    const u32 row = kFirstRegisterRow + i * kRowBytes;
    std::memcpy(second.row(row), first.row(row) + kTwinLanes, kTwinLanes * sizeof(u32));
  }

  const Parting& parting = *first.resume->pointer<Parting>();
  const std::array<u32, kSlotCount> shared = first.scalars;
  const Step* const next = first.services->program->steps_at(parting.location, first.mode);
  if (next == nullptr) throw WaveFault{Fault::Kind::kBadJump, "the kernel was unloaded while it ran", first.resume->pc};
  for (u32 twin = 0; twin < 2; ++twin) {
    Wave& wave = twin == 0 ? first : second;
    wave.scalars = shared;
    for (const auto [scalar, slots] : parting.pairs) wave.scalars[scalar] = shared[slots + twin];
    wave.scalars[kExec + 1] = 0;
    wave.set_lanes(kTwinLanes);
    wave.may_have_stale_rows = false;
    wave.stop(Wave::State::kReady, next);
  }
}

}  // namespace wavetank
