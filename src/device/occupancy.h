#pragma once

#include <string_view>

#include "device/processor.h"

namespace wavetank {

constexpr u32 kMaxWorkgroupSize = 1024;
constexpr u32 kMaxWorkgroupWaves = kMaxWorkgroupSize / 32;

u32 max_waves_per_simd(const Processor& processor);
u32 simds_per_cu(const Processor& processor);
// The most that one workgroup can have.
u32 max_lds_bytes(const Processor& processor);
// LDS is granted in multiples of this many bytes.
u32 lds_granule(const Processor& processor);
// The most that one wave can have, counting AGPRs where they share the file.
u32 max_vgprs(const Processor& processor);

// What a kernel asks of the compute unit. The counts are as in its metadata.
struct KernelDemand {
  u32 wave_size = 64;
  u32 vgprs = 0;  // `.vgpr_count`, which takes AGPRs into account.
  u32 sgprs = 0;  // `.sgpr_count`, which includes VCC and the like.
  u32 lds_bytes = 0;
  u32 min_workgroup_size = 1;  // Above 1 only if the kernel requires a size.
  u32 max_workgroup_size = kMaxWorkgroupSize;
  bool cu_mode = false;  // From gfx10: the descriptor's wgp_mode is off.
  // What the descriptor reserves. To honour an upper bound on waves, the compiler asks for more than it uses.
  u32 granted_vgprs = 0;
};

enum class Limit : u8 { kNone, kVgprs, kSgprs, kLds, kWorkgroupSize, kWavesPerEu };

// "none", "vgprs", "sgprs", "lds", "workgroup_size", "waves_per_eu"
std::string_view to_string(Limit limit);

struct Occupancy {
  u32 waves_per_simd;
  Limit limited_by;  // kNone when every wave slot is filled.
};

// The best that any allowed workgroup size reaches, which is the figure that clang reports.
Occupancy occupancy(const Processor& processor, const KernelDemand& demand);

// The vector registers that the compiler may use under a launch bound, counting AGPRs where they share the file.
u32 vgpr_budget(const Processor& processor, u32 wave_size, u32 launch_bound, bool cu_mode = false);

// The largest workgroup whose waves all find room for their registers.
u32 max_workgroup_size(const Processor& processor, u32 wave_size, u32 vgprs, bool cu_mode = false);

}  // namespace wavetank
