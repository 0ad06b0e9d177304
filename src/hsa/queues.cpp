// Queues. Every operation on an index is sequentially consistent, so each memory order is the same function.
#include <algorithm>
#include <thread>

#include "device/hsa_attributes.h"
#include "hsa/api.h"

using namespace wavetank;

namespace {

// For the calls that take a null queue as a bad argument. To the others it is a bad queue.
std::shared_ptr<Queue> queue_of(const Runtime& runtime, const hsa_queue_t* queue) {
  require(queue != nullptr);
  return runtime.queues.get(address_of(queue));
}

// AMD's hsa_amd_queue_create_desc_t for a queue of packets, which Debian's headers lack.
struct QueueRequest {
  static constexpr u16 kVersion = 1;
  static constexpr u8 kComputeEngine = 0;

  u16 version, placement;
  u8 engine, reserved0[3];
  u32 ring_bytes;
  hsa_amd_queue_priority_t priority;
  void *error_callback, *error_callback_data;
  hsa_queue_t* queue;
  const u32* compute_unit_mask;
  hsa_queue_type32_t type;
  u32 private_segment_size, compute_unit_mask_bits, reserved1[3];
  u32 traffic_class, reserved2[5];
};

void create_queue(Runtime& runtime, const Agent& agent, QueueRequest& request) {
  constexpr u32 kPacketBytes = sizeof(hsa_kernel_dispatch_packet_t);
  require(request.version == QueueRequest::kVersion);
  request.queue = nullptr;
  require(request.engine == QueueRequest::kComputeEngine, HSA_STATUS_ERROR_INVALID_QUEUE_CREATION);
  const u32 bits = request.compute_unit_mask_bits;
  require(request.ring_bytes % kPacketBytes == 0 && number_of(request.priority) <= HSA_AMD_QUEUE_PRIORITY_HIGH &&
          bits % 32 == 0 && (bits == 0 || request.compute_unit_mask != nullptr));
  request.queue = runtime.create_queue(agent, request.ring_bytes / kPacketBytes, request.type);
  queue_of(runtime, request.queue)->set_compute_unit_mask({request.compute_unit_mask, bits / 32});
}

hsa_status_t queue_info(const Queue& queue, u32 attribute, Answer answer) {
  switch (attribute) {
    case kQueueAgent:
      return answer.as<hsa_agent_t>(handle_of(queue.agent()));
    // Nobody would notice the host's write to a doorbell's register. Given none, HIP rings through the signal.
    case kQueueDoorbellAddress:
    // There is no second ring, from which hardware fetches a kernel's descriptor and arguments early.
    case kQueueMetadataRing:
      return answer.as<u64>(0);
    case kQueueMetadataDispatchMajor:
    case kQueueMetadataDispatchMinor:
    case kQueueMetadataBarrierMajor:
    case kQueueMetadataBarrierMinor:
      return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    default:
      return unknown_attribute("queue", attribute);
  }
}

}  // namespace

// The error callback is never called: what would be an error of the queue ends the run with a report.
hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*)(hsa_status_t, hsa_queue_t*, void*), void*, uint32_t, uint32_t,
                              hsa_queue_t** queue) {
  return with_runtime([&](Runtime& runtime) {
    require(queue != nullptr);
    *queue = runtime.create_queue(agent_of(runtime, agent), size, type);
  });
}

hsa_status_t hsa_soft_queue_create(hsa_region_t region, uint32_t size, hsa_queue_type32_t type, uint32_t features,
                                   hsa_signal_t doorbell_signal, hsa_queue_t** queue) {
  return with_runtime([&](Runtime& runtime) {
    require(queue != nullptr && doorbell_signal.handle != 0);
    require(runtime.signals.is_live(doorbell_signal), HSA_STATUS_ERROR_INVALID_SIGNAL);
    *queue = runtime.soft_queues.create(
        pool_of(runtime, region.handle, HSA_STATUS_ERROR_INVALID_REGION),
        {.type = type, .features = features, .doorbell_signal = doorbell_signal, .size = size});
  });
}

// Goes on after a request that fails, and returns the first error.
extern "C" hsa_status_t hsa_amd_queue_create(hsa_agent_t agent, void* requests, uint32_t count) {
  return with_runtime([&](Runtime& runtime) {
    const Agent& owner = agent_of(runtime, agent);
    require(requests != nullptr && count != 0);
    hsa_status_t first = HSA_STATUS_SUCCESS;
    for (QueueRequest& request : std::span(static_cast<QueueRequest*>(requests), count)) {
      const hsa_status_t status = with_runtime([&](Runtime&) { create_queue(runtime, owner, request); });
      if (first == HSA_STATUS_SUCCESS) first = status;
    }
    return first;
  });
}

extern "C" hsa_status_t hsa_amd_queue_get_info(hsa_queue_t* queue, uint32_t attribute, void* value) {
  return with_runtime(
      [&](Runtime& runtime) { return queue_info(*queue_of(runtime, queue), attribute, Answer(value)); });
}

hsa_status_t hsa_queue_inactivate(hsa_queue_t* queue) {
  return with_runtime([&](Runtime& runtime) {
    if (!runtime.soft_queues.holds(queue)) queue_of(runtime, queue)->abort();
  });
}

hsa_status_t hsa_queue_destroy(hsa_queue_t* queue) {
  return with_runtime([&](Runtime& runtime) {
    require(queue != nullptr);
    if (!runtime.soft_queues.destroy(queue)) runtime.queues.take(address_of(queue))->abort();
  });
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t* queue) {
  // Clients spin on this while the ring is full, which would take a core from the kernels that they wait for.
  if (Queue::write_index(queue) - Queue::read_index(queue) >= queue->size) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return Queue::read_index(queue);
}
WAVETANK_ALIAS(hsa_queue_load_read_index_acquire, hsa_queue_load_read_index_scacquire);
WAVETANK_ALIAS(hsa_queue_load_read_index_relaxed, hsa_queue_load_read_index_scacquire);

void hsa_queue_store_read_index_screlease(const hsa_queue_t* queue, uint64_t value) {
  Queue::read_index(queue) = value;
}
WAVETANK_ALIAS(hsa_queue_store_read_index_release, hsa_queue_store_read_index_screlease);
WAVETANK_ALIAS(hsa_queue_store_read_index_relaxed, hsa_queue_store_read_index_screlease);

uint64_t hsa_queue_load_write_index_scacquire(const hsa_queue_t* queue) { return Queue::write_index(queue); }
WAVETANK_ALIAS(hsa_queue_load_write_index_acquire, hsa_queue_load_write_index_scacquire);
WAVETANK_ALIAS(hsa_queue_load_write_index_relaxed, hsa_queue_load_write_index_scacquire);

void hsa_queue_store_write_index_screlease(const hsa_queue_t* queue, uint64_t value) {
  Queue::write_index(queue) = value;
}
WAVETANK_ALIAS(hsa_queue_store_write_index_release, hsa_queue_store_write_index_screlease);
WAVETANK_ALIAS(hsa_queue_store_write_index_relaxed, hsa_queue_store_write_index_screlease);

uint64_t hsa_queue_add_write_index_scacq_screl(const hsa_queue_t* queue, uint64_t value) {
  return Queue::write_index(queue).fetch_add(value);
}
WAVETANK_ALIAS_MEMORY_ORDERS(hsa_queue_add_write_index);

uint64_t hsa_queue_cas_write_index_scacq_screl(const hsa_queue_t* queue, uint64_t expected, uint64_t value) {
  Queue::write_index(queue).compare_exchange_strong(expected, value);
  return expected;
}
WAVETANK_ALIAS_MEMORY_ORDERS(hsa_queue_cas_write_index);

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t* queue, int enable) {
  return with_runtime([&](Runtime& runtime) {
    u32& properties = queue_of(runtime, queue)->record().queue_properties;
    properties &= ~AMD_QUEUE_PROPERTIES_ENABLE_PROFILING;
    if (enable != 0) properties |= AMD_QUEUE_PROPERTIES_ENABLE_PROFILING;
  });
}

// A priority promises no order, and every queue gets its turn.
hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t* queue, hsa_amd_queue_priority_t priority) {
  return with_runtime([&](Runtime& runtime) {
    runtime.queues.get(address_of(queue));
    require(number_of(priority) <= HSA_AMD_QUEUE_PRIORITY_HIGH);
  });
}

hsa_status_t hsa_amd_queue_cu_set_mask(const hsa_queue_t* queue, uint32_t bits, const uint32_t* mask) {
  return with_runtime([&](Runtime& runtime) {
    require(bits % 32 == 0 && (bits == 0 || mask != nullptr));
    runtime.queues.get(address_of(queue))->set_compute_unit_mask({mask, bits / 32});
  });
}

hsa_status_t hsa_amd_queue_cu_get_mask(const hsa_queue_t* queue, uint32_t bits, uint32_t* mask) {
  return with_runtime([&](Runtime& runtime) {
    require(bits != 0 && bits % 32 == 0 && mask != nullptr);
    std::vector<u32> words = runtime.queues.get(address_of(queue))->compute_unit_mask();
    words.resize(bits / 32);
    std::ranges::copy(words, mask);
  });
}
