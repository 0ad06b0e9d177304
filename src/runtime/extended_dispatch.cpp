#include "runtime/extended_dispatch.h"

#include <utility>

#include "base/error.h"

namespace wavetank {

bool ExtendedDispatchPacket::is_taken_by(const Agent& agent) {
  return agent.is_gpu() && agent.device->arch.processor->gfx >= Gfx::k1250;
}

hsa_kernel_dispatch_packet_t ExtendedDispatchPacket::as_ordinary(const Agent& agent) const {
  if (!is_taken_by(agent)) {
    throw Error("it is an extended dispatch, which {} does not take", agent.device->arch.processor->name);
  }
  if (cluster_size[0] != 1 || cluster_size[1] != 1 || cluster_size[2] != 1) {
    throw Error("its clusters have {} by {} by {} workgroups, and only clusters of one are implemented",
                cluster_size[0], cluster_size[1], cluster_size[2]);
  }
  const u64 items_x = u64{clusters_x} * workgroup_size[0];
  if (!std::in_range<u32>(items_x))
    throw Error("its grid is {} work-items wide, which is more than 32 bits hold", items_x);
  return {.header = header,
          .setup = setup,
          .workgroup_size_x = workgroup_size[0],
          .workgroup_size_y = workgroup_size[1],
          .workgroup_size_z = workgroup_size[2],
          .grid_size_x = u32(items_x),
          .grid_size_y = u32{clusters_y} * workgroup_size[1],
          .grid_size_z = u32{clusters_z} * workgroup_size[2],
          .private_segment_size = private_segment_size,
          .group_segment_size = group_segment_size,
          .kernel_object = kernel_object,
          .kernarg_address = kernarg_address,
          .completion_signal = completion_signal};
}

}  // namespace wavetank
