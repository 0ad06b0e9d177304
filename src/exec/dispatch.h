#pragma once

#include <atomic>
#include <vector>

#include "exec/launch.h"
#include "exec/prepared_kernel.h"

namespace wavetank {

// Of the point that comes `index` places after the origin, counting along x, then y, then z.
inline Dim3 coordinates_of(u64 index, const Dim3& size) {
  if (index < size[0]) return {u32(index), 0, 0};
  return {u32(index % size[0]), u32(index / size[0] % size[1]), u32(index / size[0] / size[1])};
}

// A launch that has been accepted, and how far the workers have come with it.
struct Dispatch {
  // Throws an Error that gives the reason if the device or the kernel cannot hold the launch.
  Dispatch(Launch accepted, GlobalWaveSync& global_sync, const std::function<void()>& on_interrupt);

  Kernel& kernel() const { return *launch.kernel; }

  Launch launch;
  WaveServices services;
  Dim3 workgroups{};
  u64 workgroup_count = 0;
  u32 waves_per_workgroup = 0;
  u32 lds_bytes = 0;              // As granted.
  u64 scratch_bytes = 0;          // For each wave.
  bool has_exact_bounds = false;  // An observer wants those two not to be rounded up.
  bool needs_single_waves = false;
  // How many workgroups the real device holds at once. A kernel may count on that many running side by side.
  u64 max_resident = 0;
  // The scalar registers that are the same for every wave.
  std::array<u32, 32> user_scalars{};

  u64 serial_number = 0;
  alignas(64) std::atomic<u64> claimed = 0;
  std::atomic<u64> finished = 0;
};

}  // namespace wavetank
