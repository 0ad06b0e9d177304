#include "exec/observer.h"

#include "exec/lane_access.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

// Null unless it has exact bounds.
const Kernel* bounded_kernel(const Wave& wave) {
  const Kernel* kernel = wave.services->program->traits().observed;
  return kernel != nullptr && wave.workgroup->dispatch().has_exact_bounds ? kernel : nullptr;
}

}  // namespace

Observer::Needs needs_of(const Kernel& kernel) {
  Observer::Needs all{.single_waves = false};
  for (const Observer* observer : kernel.observers) {
    const Observer::Needs needs = observer->needs();
    all.original_instructions |= needs.original_instructions;
    all.rows |= needs.rows;
    all.exact_bounds |= needs.exact_bounds;
    all.single_waves |= needs.single_waves;
  }
  return all;
}

bool report_stray(Wave& wave, const Step* step, const Stray& stray) {
  const Kernel* kernel = bounded_kernel(wave);
  if (kernel == nullptr) return false;
  if (!wave.workgroup->thread().is_looking_ahead)
    for (Observer* observer : kernel->observers) observer->strayed(wave, step, stray);
  return true;
}

void report_parted_lanes(Wave& wave, const Step* step, u64 lanes, Access access) {
  if (const Kernel* kernel = bounded_kernel(wave))
    for (Observer* observer : kernel->observers) observer->lanes_parted(wave, step, lanes, access);
}

// If it throws, the thread runs no more waves.
Piece locate_ahead(Wave& wave, const Step* step, u32 lane, u32 done, u32 size, Access access) {
  bool& is_looking_ahead = wave.workgroup->thread().is_looking_ahead;
  is_looking_ahead = true;
  const Piece piece = locate(wave, step, lane, done, size, access);
  is_looking_ahead = false;
  return piece;
}

}  // namespace wavetank
