#pragma once

#include <optional>
#include <vector>

#include "inspect/kernel_resources.h"

namespace wavetank {

struct OccupancyStep {
  u32 up_to;  // The most of the resource at which the step still holds.
  u32 waves_per_simd;

  auto operator<=>(const OccupancyStep&) const = default;
};

// A kernel's occupancy as one resource grows from nothing to the most there is, while the others stay as they are.
class OccupancyCurve {
 public:
  static OccupancyCurve by_vgprs(const KernelResources& kernel);
  static OccupancyCurve by_lds(const KernelResources& kernel);

  std::vector<OccupancyStep> steps() const;
  // The nearest step with more waves than the kernel has, if this resource alone can get there.
  std::optional<OccupancyStep> next_step() const;

 private:
  OccupancyCurve(const KernelResources& kernel, u32 KernelDemand::* resource, u32 most)
      : kernel_(kernel), resource_(resource), most_(most) {}

  u32 waves_at(u32 amount) const;
  u32 most_that_allows(u32 waves) const;

  const KernelResources& kernel_;
  u32 KernelDemand::* resource_;
  u32 most_;
};

}  // namespace wavetank
