#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "device/description.h"

namespace wavetank {

struct Agent;

// A kind of memory that an agent offers. HSA's regions and AMD's pools are two interfaces to these.
struct Pool {
  enum class Kind : u8 { kCoarseGrained, kFineGrained, kKernarg, kLds };

  Agent* owner;
  Kind kind;

  u64 size() const;
  bool can_allocate() const { return kind != Kind::kLds; }
  // HSA_REGION_GLOBAL_FLAG_*, which the pools' flags equal.
  u32 global_flags() const;
};

// The host, or one virtual GPU.
struct Agent {
  Agent(u32 node_number, std::optional<DeviceDescription> description);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  bool is_gpu() const { return device.has_value(); }
  u64 memory_bytes() const;
  // Whether it can touch memory that was neither allocated from a pool nor locked.
  bool reaches_host_memory() const { return !is_gpu() || device->arch.xnack == Feature::kOn; }
  u32 waves_per_cu() const;
  // It must have one of that kind.
  const Pool& pool(Pool::Kind kind) const;

  const u32 node;  // 0 is the host.
  const std::optional<DeviceDescription> device;
  std::vector<Pool> pools;
  std::atomic<u64> allocated_bytes{0};        // Over all of its pools.
  mutable std::atomic<u64> scratch_limit{0};  // Only kept for the client, which sets it.
};

}  // namespace wavetank
