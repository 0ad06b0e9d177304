// A SIMD holds as many waves as its scarcest resource allows. Registers belong to the SIMD, so they divide simply.
// LDS and barriers belong to the block of SIMDs that hosts a whole workgroup, and are taken a workgroup at a time. That
// block is a compute unit, or from gfx10 a pair of them (a WGP) unless the kernel asks for CU mode.

#include "device/occupancy.h"

#include <algorithm>

#include "base/bits.h"

namespace wavetank {
namespace {

struct VgprFile {
  u32 size, granule;
};

VgprFile vgpr_file(const Processor& processor, u32 wave_size) {
  if (processor.has_unified_vgprs()) return {512, 8};
  if (processor.gfx < Gfx::k10) return {256, 4};
  const VgprFile wave32 = processor.has(Processor::kLargeVgprFile) ? VgprFile{1536, 24}
                          : processor.gfx == Gfx::k10              ? VgprFile{1024, 8}
                                                                   : VgprFile{1024, 16};
  return wave_size == 32 ? wave32 : VgprFile{wave32.size / 2, wave32.granule / 2};
}

u32 cus_per_block(const Processor& processor, bool cu_mode) {
  return Gfx::k10 <= processor.gfx && processor.gfx <= Gfx::k12 && !cu_mode ? 2 : 1;
}

u32 simds_per_block(const Processor& processor, bool cu_mode) {
  return cus_per_block(processor, cu_mode) * simds_per_cu(processor);
}

u32 waves_by_vgprs(const Processor& processor, u32 wave_size, u32 vgprs) {
  const VgprFile file = vgpr_file(processor, wave_size);
  return file.size / round_up(std::max(vgprs, 1u), file.granule);
}

u32 waves_by_sgprs(const Processor& processor, u32 sgprs) {
  if (processor.gfx >= Gfx::k10) return max_waves_per_simd(processor);
  if (processor.gfx >= Gfx::k8) return std::max(800 / std::max(sgprs, 1u), 7u);
  return std::max<u32>(512 / round_up(std::max(sgprs, 1u), 8), 5);
}

u32 waves_by_workgroups(const Processor& processor, const KernelDemand& demand, u32 lds_bytes) {
  constexpr u32 kBarriersPerCu = 16;
  const u32 cus = cus_per_block(processor, demand.cu_mode);
  const u32 simds = simds_per_block(processor, demand.cu_mode);
  const u32 slots = simds * max_waves_per_simd(processor);
  const u32 groups_by_lds = cus * max_lds_bytes(processor) / std::max(lds_bytes, 1u);

  const auto waves_at = [&](u32 workgroup_size) {
    const u32 waves = divide_up(std::max(workgroup_size, 1u), demand.wave_size);
    // A workgroup of one wave needs no barrier.
    const u32 groups_by_barriers = waves == 1 ? slots : cus * kBarriersPerCu;
    return waves * std::min({slots / waves, groups_by_barriers, groups_by_lds});
  };
  return divide_up(std::max(waves_at(demand.min_workgroup_size), waves_at(demand.max_workgroup_size)), simds);
}

}  // namespace

u32 max_waves_per_simd(const Processor& processor) {
  if (processor.has_unified_vgprs()) return 8;
  return processor.gfx < Gfx::k10 ? 10 : processor.gfx == Gfx::k10 ? 20 : 16;
}

u32 simds_per_cu(const Processor& processor) { return Gfx::k10 <= processor.gfx && processor.gfx <= Gfx::k12 ? 2 : 4; }

u32 max_lds_bytes(const Processor& processor) {
  switch (processor.gfx) {
    case Gfx::k6:
      return 32 << 10;
    case Gfx::k950:
      return 160 << 10;
    case Gfx::k1250:
      return 320 << 10;
    default:
      return 64 << 10;
  }
}

u32 lds_granule(const Processor& processor) {
  switch (processor.gfx) {
    case Gfx::k6:
      return 256;
    case Gfx::k950:
      return 1280;
    case Gfx::k1250:
      return 2048;
    default:
      return 512;
  }
}

u32 max_vgprs(const Processor& processor) {
  return processor.gfx == Gfx::k1250 ? 1024 : processor.has_unified_vgprs() ? 512 : 256;
}

std::string_view to_string(Limit limit) {
  constexpr std::string_view kNames[] = {"none", "vgprs", "sgprs", "lds", "workgroup_size", "waves_per_eu"};
  return kNames[u8(limit)];
}

Occupancy occupancy(const Processor& processor, const KernelDemand& demand) {
  // Of equal limits, the first is named.
  const Occupancy limits[] = {
      {max_waves_per_simd(processor), Limit::kNone},
      {waves_by_vgprs(processor, demand.wave_size, demand.vgprs), Limit::kVgprs},
      {waves_by_sgprs(processor, demand.sgprs), Limit::kSgprs},
      {waves_by_workgroups(processor, demand, 0), Limit::kWorkgroupSize},
      {waves_by_workgroups(processor, demand, demand.lds_bytes), Limit::kLds},
      {waves_by_vgprs(processor, demand.wave_size, demand.granted_vgprs), Limit::kWavesPerEu},
  };
  const Occupancy least = std::ranges::min(limits, {}, &Occupancy::waves_per_simd);
  return {std::max(least.waves_per_simd, 1u), least.limited_by};
}

u32 vgpr_budget(const Processor& processor, u32 wave_size, u32 launch_bound, bool cu_mode) {
  const VgprFile file = vgpr_file(processor, wave_size);
  const u32 waves = divide_up(std::max(launch_bound, 1u), wave_size * simds_per_block(processor, cu_mode));
  return std::min<u32>(round_down(file.size / waves, file.granule), max_vgprs(processor));
}

u32 max_workgroup_size(const Processor& processor, u32 wave_size, u32 vgprs, bool cu_mode) {
  const u32 waves = waves_by_vgprs(processor, wave_size, vgprs) * simds_per_block(processor, cu_mode);
  return std::min(waves * wave_size, kMaxWorkgroupSize);
}

}  // namespace wavetank
