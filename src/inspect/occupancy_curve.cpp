#include "inspect/occupancy_curve.h"

namespace wavetank {

OccupancyCurve OccupancyCurve::by_vgprs(const KernelResources& kernel) {
  return {kernel, &KernelDemand::vgprs, max_vgprs(*kernel.target.processor)};
}

OccupancyCurve OccupancyCurve::by_lds(const KernelResources& kernel) {
  return {kernel, &KernelDemand::lds_bytes, max_lds_bytes(*kernel.target.processor)};
}

std::vector<OccupancyStep> OccupancyCurve::steps() const {
  std::vector<OccupancyStep> result;
  for (u32 from = 0; from <= most_; from = result.back().up_to + 1) {
    const u32 waves = waves_at(from);
    result.push_back({most_that_allows(waves), waves});
  }
  return result;
}

std::optional<OccupancyStep> OccupancyCurve::next_step() const {
  const u32 wanted = kernel_.occupancy.waves_per_simd + 1;
  if (waves_at(0) < wanted) return std::nullopt;
  const u32 amount = most_that_allows(wanted);
  return OccupancyStep{amount, waves_at(amount)};
}

u32 OccupancyCurve::waves_at(u32 amount) const {
  KernelDemand demand = kernel_.demand;
  demand.*resource_ = amount;
  // The compiler fits the grant to the occupancy that it expects, so the grant is no limit unless it was asked for.
  if (kernel_.occupancy.limited_by != Limit::kWavesPerEu) demand.granted_vgprs = 0;
  return occupancy(*kernel_.target.processor, demand).waves_per_simd;
}

// Occupancy only falls as a resource grows, so bisection finds it.
u32 OccupancyCurve::most_that_allows(u32 waves) const {
  u32 enough = 0;
  for (u32 too_much = most_ + 1; too_much - enough > 1;) {
    const u32 middle = enough + (too_much - enough) / 2;
    (waves_at(middle) >= waves ? enough : too_much) = middle;
  }
  return enough;
}

}  // namespace wavetank
