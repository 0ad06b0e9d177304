#include "runtime/soft_queue.h"

#include <bit>

#include "base/bits.h"
#include "runtime/copy_engine.h"
#include "runtime/queue.h"
#include "runtime/status.h"

namespace wavetank {

// One allocation holds the record and then the ring. They are written by copies, so that a checker sees them written.
hsa_queue_t* SoftQueues::create(const Pool& pool, const hsa_queue_t& wanted) {
  constexpr u64 kPacketBytes = sizeof(hsa_agent_dispatch_packet_t);
  require(std::has_single_bit(wanted.size) && wanted.type <= HSA_QUEUE_TYPE_COOPERATIVE);
  const u64 ring_offset = round_up(sizeof(amd_queue_t), kPacketBytes), ring_bytes = wanted.size * kPacketBytes;
  require(pool.can_allocate() && ring_offset + ring_bytes <= pool.size(), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
  const u64 address = allocator_.allocate(pool, ring_offset + ring_bytes);

  amd_queue_t record = empty_queue_record(wanted);
  record.hsa_queue.base_address = host_pointer(address + ring_offset);
  copies_.copy({.to = {address},
                .from = {reinterpret_cast<u64>(&record)},
                .row_bytes = sizeof record,
                .reaches_host_memory = true});
  // A row pitch of 0 repeats the one packet.
  const hsa_agent_dispatch_packet_t invalid{.header = HSA_PACKET_TYPE_INVALID};
  copies_.copy({.to = {address + ring_offset, kPacketBytes},
                .from = {reinterpret_cast<u64>(&invalid)},
                .row_bytes = kPacketBytes,
                .rows = wanted.size,
                .reaches_host_memory = true});

  auto* queue = reinterpret_cast<hsa_queue_t*>(host_pointer(address));
  const std::scoped_lock lock(mutex_);
  queues_.insert(queue);
  return queue;
}

bool SoftQueues::holds(const hsa_queue_t* queue) const {
  const std::scoped_lock lock(mutex_);
  return queues_.contains(queue);
}

bool SoftQueues::destroy(const hsa_queue_t* queue) {
  if (const std::scoped_lock lock(mutex_); queues_.erase(queue) == 0) return false;
  allocator_.free(reinterpret_cast<u64>(queue));
  return true;
}

}  // namespace wavetank
