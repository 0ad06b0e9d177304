// Queues. Every operation on an index is sequentially consistent, so each memory order is the same function.
#include <algorithm>
#include <thread>

#include "hsa/api.h"

using namespace wavetank;

namespace {

std::shared_ptr<Queue> queue_of(const Runtime& runtime, const hsa_queue_t* queue) {
  require(queue != nullptr);
  return runtime.queues.get(address_of(queue));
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

hsa_status_t hsa_queue_inactivate(hsa_queue_t* queue) {
  return with_runtime([&](Runtime& runtime) { queue_of(runtime, queue)->inactivate(); });
}

hsa_status_t hsa_queue_destroy(hsa_queue_t* queue) {
  return with_runtime([&](Runtime& runtime) {
    require(queue != nullptr);
    runtime.queues.take(address_of(queue))->inactivate();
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
    queue_of(runtime, queue);
    require(priority <= HSA_AMD_QUEUE_PRIORITY_HIGH);
  });
}

hsa_status_t hsa_amd_queue_cu_set_mask(const hsa_queue_t* queue, uint32_t bits, const uint32_t* mask) {
  return with_runtime([&](Runtime& runtime) {
    require(bits % 32 == 0 && (bits == 0 || mask != nullptr));
    queue_of(runtime, queue)->set_compute_unit_mask({mask, bits / 32});
  });
}

hsa_status_t hsa_amd_queue_cu_get_mask(const hsa_queue_t* queue, uint32_t bits, uint32_t* mask) {
  return with_runtime([&](Runtime& runtime) {
    require(bits != 0 && bits % 32 == 0 && mask != nullptr);
    std::vector<u32> words = queue_of(runtime, queue)->compute_unit_mask();
    words.resize(bits / 32);
    std::ranges::copy(words, mask);
  });
}
