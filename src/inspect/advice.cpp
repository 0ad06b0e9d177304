// All the waves of a workgroup must be resident at once. So the compiler divides the register file by the waves of the
// largest workgroup that the kernel admits, its launch bound, and spills what does not fit. HIP's default bound is
// 1024, which leaves a quarter of the registers, though few programs launch workgroups that large.

#include "inspect/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "inspect/occupancy_curve.h"

namespace wavetank {
namespace {

// The allocator holds a few registers back for spilling, and cannot always use the last of an aligned group.
constexpr u32 kUnusedAtCap = 8;
// Where AGPRs share the file, an instruction can name only this many VGPRs.
constexpr u32 kNameableVgprs = 256;

const Processor& processor_of(const KernelResources& kernel) { return *kernel.target.processor; }

u32 budget_at(const KernelResources& kernel, u32 launch_bound) {
  return vgpr_budget(processor_of(kernel), kernel.wavefront_size, launch_bound, kernel.demand.cu_mode);
}

u32 largest_launch(const KernelResources& kernel) {
  return max_workgroup_size(processor_of(kernel), kernel.wavefront_size, kernel.demand.granted_vgprs,
                            kernel.demand.cu_mode);
}

bool has_too_much_lds(const KernelResources& kernel) { return kernel.lds_bytes > max_lds_bytes(processor_of(kernel)); }

std::string_view registers_word(const KernelResources& kernel) {
  return processor_of(kernel).has_unified_vgprs() && kernel.agprs != 0 ? "VGPRs and AGPRs" : "VGPRs";
}

std::string on_oversized_workgroups(const KernelResources& kernel) {
  return fmt::format(
      "It declares workgroups of up to {}, but with {} {} at most {} work-items fit, and a larger launch fails. "
      "Declare a maximum of {}, or use at most {} registers.",
      kernel.max_workgroup_size,
      kernel.occupancy.limited_by == Limit::kWavesPerEu ? kernel.demand.granted_vgprs : kernel.demand.vgprs,
      registers_word(kernel), largest_launch(kernel), largest_launch(kernel),
      budget_at(kernel, kernel.demand.max_workgroup_size));
}

// The spill count does not say how many registers would be enough, so the bound to try is the one that lifts the cap.
std::string on_launch_bound(const KernelResources& kernel) {
  const u32 declared = kernel.demand.max_workgroup_size;
  std::string budgets;
  u32 bound = declared;
  while (bound > 1 && budget_at(kernel, bound) < max_vgprs(processor_of(kernel))) {
    bound = std::bit_floor(bound - 1);
    budgets += fmt::format("{}{} at a bound of {}", budgets.empty() ? "" : ", and ", budget_at(kernel, bound), bound);
  }
  return fmt::format(
      "It spills because its launch bound of {0}{1} caps it at {2} registers. The budget is {3} or less. If it is "
      "launched with at most {4} work-items to a workgroup, declare __launch_bounds__({4}) in HIP, or "
      "Kokkos::LaunchBounds<{4}> in its Kokkos policy.",
      declared, declared == kMaxWorkgroupSize ? " (HIP's default)" : "", budget_at(kernel, declared), budgets, bound);
}

std::string on_vgpr_spills(const KernelResources& kernel) {
  const Processor& processor = processor_of(kernel);
  const u32 budget = budget_at(kernel, kernel.demand.max_workgroup_size);
  const bool is_at_budget = kernel.demand.vgprs + kUnusedAtCap > budget;
  if (is_at_budget && budget < max_vgprs(processor)) return on_launch_bound(kernel);
  if (is_at_budget || (processor.has_unified_vgprs() && kernel.vgprs + kUnusedAtCap > kNameableVgprs))
    return "It spills with all the VGPRs that a wave can have, so no launch bound helps. Split the kernel, "
           "unroll less, or keep fewer values alive at once.";
  return fmt::format(
      "It spills at {} registers, though its launch bound allows {}. Check that it is built with optimisation, and "
      "lower any minimum occupancy: the second argument of __launch_bounds__ or Kokkos::LaunchBounds, or "
      "amdgpu_waves_per_eu.",
      kernel.demand.vgprs, budget);
}

std::string on_occupancy(const KernelResources& kernel) {
  const std::string waves =
      fmt::format("{} of {} waves per SIMD", kernel.occupancy.waves_per_simd, max_waves_per_simd(processor_of(kernel)));
  const auto gain = [&](const OccupancyCurve& curve) {
    const std::optional<OccupancyStep> next = curve.next_step();
    return next ? fmt::format("{} or fewer would allow {}.", next->up_to, next->waves_per_simd)
                : "Another limit is just as low, so fewer alone would gain nothing.";
  };
  switch (kernel.occupancy.limited_by) {
    case Limit::kVgprs:
      return fmt::format("Its {} {} allow {}. {}", kernel.demand.vgprs, registers_word(kernel), waves,
                         gain(OccupancyCurve::by_vgprs(kernel)));
    case Limit::kLds:
      return fmt::format("Its {} bytes of LDS allow {}. {}", kernel.lds_bytes, waves,
                         gain(OccupancyCurve::by_lds(kernel)));
    case Limit::kSgprs:
      return fmt::format("Its {} SGPRs allow {}. Fewer or smaller arguments would need fewer.", kernel.sgprs, waves);
    case Limit::kWorkgroupSize:
      return fmt::format("Workgroups of {} fill only {}. A size of 256 fills them all.", kernel.max_workgroup_size,
                         waves);
    case Limit::kWavesPerEu:
      return fmt::format(
          "It reserves {} VGPRs and uses {}, which allows {}. Raise the maximum in amdgpu_waves_per_eu, or in assembly "
          "lower .amdhsa_next_free_vgpr.",
          kernel.demand.granted_vgprs, kernel.demand.vgprs, waves);
    case Limit::kNone:
      break;
  }
  return {};
}

}  // namespace

std::vector<std::string> advise(const KernelResources& kernel) {
  std::vector<std::string> advice = kernel.mismatches;
  if (kernel.max_workgroup_size > largest_launch(kernel)) advice.push_back(on_oversized_workgroups(kernel));
  if (has_too_much_lds(kernel))
    advice.push_back(fmt::format("It asks for {} bytes of LDS, but a workgroup can have {}, so every launch fails.",
                                 kernel.lds_bytes, max_lds_bytes(processor_of(kernel))));

  if (kernel.vgpr_spills != 0) advice.push_back(on_vgpr_spills(kernel));
  if (kernel.dynamic_stack) {
    advice.emplace_back(
        "Its stack has no known size, because of recursion, a call through a pointer or alloca. Remove those, or "
        "make sure that the runtime's stack limit (hipLimitStackSize) is enough.");
  } else if (kernel.scratch_bytes != 0 && kernel.vgpr_spills == 0 && kernel.has_metadata) {
    advice.emplace_back(
        "It uses scratch memory without spilling VGPRs. Look for a local array with an index that is not constant, or "
        "a function that is not inlined.");
  }
  if (kernel.sgpr_spills != 0)
    advice.emplace_back(
        "It spills SGPRs into lanes of VGPRs, which is cheap but takes registers. Pass or capture less by value.");

  // Asking a kernel that spills for more waves would make it spill more.
  const bool would_spill_more = kernel.vgpr_spills != 0 && kernel.occupancy.limited_by == Limit::kVgprs;
  if (kernel.occupancy.limited_by != Limit::kNone && !would_spill_more && !has_too_much_lds(kernel))
    advice.push_back(on_occupancy(kernel));
  return advice;
}

Rank rank(const KernelResources& kernel) {
  const bool is_sound =
      kernel.mismatches.empty() && kernel.max_workgroup_size <= largest_launch(kernel) && !has_too_much_lds(kernel);
  const i64 percent_occupied = 100 * kernel.occupancy.waves_per_simd / max_waves_per_simd(processor_of(kernel));
  return {is_sound,         -i64{kernel.vgpr_spills}, -i64{kernel.scratch_bytes}, -i64{kernel.sgpr_spills},
          percent_occupied, -i64{kernel.demand.vgprs}};
}

}  // namespace wavetank
