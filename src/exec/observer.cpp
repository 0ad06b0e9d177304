#include "exec/observer.h"

#include "exec/workgroup.h"

namespace wavetank {

Observer::Needs needs_of(const Kernel& kernel) {
  Observer::Needs all;
  for (const Observer* observer : kernel.observers) {
    const Observer::Needs needs = observer->needs();
    all.original_instructions |= needs.original_instructions;
    all.rows |= needs.rows;
    all.exact_bounds |= needs.exact_bounds;
  }
  return all;
}

bool report_stray(Wave& wave, const Step* step, const Stray& stray) {
  const Kernel* kernel = wave.services->program->traits().observed;
  if (kernel == nullptr || !wave.workgroup->dispatch().has_exact_bounds) return false;
  if (!wave.workgroup->thread().is_looking_ahead)
    for (Observer* observer : kernel->observers) observer->strayed(wave, step, stray);
  return true;
}

}  // namespace wavetank
