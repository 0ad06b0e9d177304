#pragma once

#include <hsa/hsa.h>

#include "runtime/agent.h"

namespace wavetank {

// AMD's hsa_amd_ext_kernel_dispatch_packet_t, which Debian's headers lack. It counts the grid in clusters of
// workgroups, and can wait for a signal.
struct ExtendedDispatchPacket {
  static constexpr int kFormat = 3;

  static bool is_taken_by(const Agent& agent);

  // Whether the 64 bytes here are such a packet.
  bool is_one() const { return u8(header) == HSA_PACKET_TYPE_VENDOR_SPECIFIC && format == kFormat; }
  // Leaves out the dependency. Throws an Error if no ordinary packet means the same to `agent`.
  hsa_kernel_dispatch_packet_t as_ordinary(const Agent& agent) const;

  u16 header;
  u8 format, setup;
  u16 workgroup_size[3], reserved;
  u32 clusters_x;
  u16 clusters_y, clusters_z;
  u8 cluster_size[3], performance_hints;
  u32 private_segment_size, group_segment_size;
  u64 kernel_object;
  void* kernarg_address;
  hsa_signal_t dependency, completion_signal;
};

}  // namespace wavetank
