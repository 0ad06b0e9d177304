#include "runtime/agent.h"

#include <hsa/hsa.h>

#include <algorithm>

#include "base/bits.h"
#include "runtime/mapping.h"

namespace wavetank {

u64 Pool::size() const {
  return kind == Kind::kLds ? owner->device->max_shared_memory_per_block : owner->memory_bytes();
}

u32 Pool::global_flags() const {
  switch (kind) {
    case Kind::kCoarseGrained:
      return HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED;
    case Kind::kFineGrained:
      return HSA_REGION_GLOBAL_FLAG_FINE_GRAINED;
    case Kind::kKernarg:
      return HSA_REGION_GLOBAL_FLAG_FINE_GRAINED | HSA_REGION_GLOBAL_FLAG_KERNARG;
    case Kind::kLds:
      break;
  }
  return 0;
}

Agent::Agent(u32 node_number, std::optional<DeviceDescription> description)
    : node(node_number), device(std::move(description)) {
  using enum Pool::Kind;
  if (is_gpu()) {
    pools = {{this, kCoarseGrained}, {this, kFineGrained}, {this, kLds}};
  } else {
    pools = {{this, kFineGrained}, {this, kKernarg}, {this, kCoarseGrained}};
  }
}

u32 Agent::waves_per_cu() const { return divide_up(device->max_threads_per_cu, device->wavefront_size); }

const Pool& Agent::pool(Pool::Kind kind) const { return *std::ranges::find(pools, kind, &Pool::kind); }

u64 Agent::memory_bytes() const { return is_gpu() ? device->memory_bytes : host_memory_bytes(); }

}  // namespace wavetank
