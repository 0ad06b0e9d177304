// Allocating, locking, copying and filling.
#include <algorithm>

#include "hsa/api.h"

using namespace wavetank;

namespace {

// Every agent may touch all memory, so a list of agents only has to be valid.
void check_agents(const Runtime& runtime, const hsa_agent_t* agents, i64 count) {
  require(count >= 0 && (agents == nullptr) == (count == 0));
  for (const hsa_agent_t agent : std::span(agents, count)) agent_of(runtime, agent);
}

void allocate(Runtime& runtime, const Pool& pool, size_t size, void** result) {
  require(result != nullptr);
  *result = pointer_to(runtime.allocator.allocate(pool, size));
}

void start_copy(Runtime& runtime, const Copy& copy, u32 count, const hsa_signal_t* dependencies,
                hsa_signal_t completion) {
  require(copy.to.address != 0 && copy.from.address != 0 && completion.handle != 0);
  require(count == 0 || dependencies != nullptr);
  runtime.copies.start(copy, {dependencies, count}, completion);
}

// HIP uses a kernel of its own for a box that is refused.
Copy::End corner_of(const hsa_pitched_ptr_t& box, const hsa_dim3_t& offset) {
  require((address_of(box.base) | box.pitch | box.slice) % 4 == 0);
  return {address_of(box.base) + offset.x + offset.y * box.pitch + offset.z * box.slice, box.pitch, box.slice};
}

}  // namespace

// ROCm 5.2 reserves the flags of this call and of locking. Later clients set them, to ask for caching and placement
// that no program can observe here.
hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t, void** ptr) {
  return with_runtime([&](Runtime& runtime) { allocate(runtime, pool_of(runtime, pool), size, ptr); });
}

hsa_status_t hsa_memory_allocate(hsa_region_t region, size_t size, void** ptr) {
  return with_runtime([&](Runtime& runtime) {
    allocate(runtime, pool_of(runtime, region.handle, HSA_STATUS_ERROR_INVALID_REGION), size, ptr);
  });
}

hsa_status_t hsa_memory_free(void* ptr) {
  return with_runtime([&](Runtime& runtime) {
    if (ptr == nullptr) return;
    require(!runtime.allocator.managed_pages(address_of(ptr)), HSA_STATUS_ERROR_INVALID_ALLOCATION);
    if (runtime.checking) runtime.checking->host_asks_to_free(address_of(ptr));
    runtime.allocator.free(address_of(ptr));
  });
}
WAVETANK_ALIAS(hsa_amd_memory_pool_free, hsa_memory_free);

hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t* agents, const uint32_t* flags,
                                         const void* ptr) {
  return with_runtime([&](Runtime& runtime) {
    require(count != 0 && flags == nullptr && ptr != nullptr);
    check_agents(runtime, agents, count);
  });
}

hsa_status_t hsa_memory_assign_agent(void* ptr, hsa_agent_t agent, hsa_access_permission_t access) {
  return with_runtime([&](Runtime& runtime) {
    require(ptr != nullptr && number_of(access) >= HSA_ACCESS_PERMISSION_RO &&
            number_of(access) <= HSA_ACCESS_PERMISSION_RW);
    agent_of(runtime, agent);
  });
}

// The standard makes registering a hint.
hsa_status_t hsa_memory_register(void* ptr, size_t size) {
  return with_runtime([&](Runtime&) { require(ptr == nullptr || size != 0); });
}

hsa_status_t hsa_memory_deregister(void*, size_t) {
  return with_runtime([](Runtime&) {});
}

hsa_status_t hsa_amd_memory_lock_to_pool(void* host_ptr, size_t size, hsa_agent_t* agents, int count,
                                         hsa_amd_memory_pool_t pool, uint32_t, void** agent_ptr) {
  return with_runtime([&](Runtime& runtime) {
    require(agent_ptr != nullptr);
    check_agents(runtime, agents, count);
    const Pool& host_pool = pool_of(runtime, pool);
    require(!host_pool.owner->is_gpu(), hsa_status_t(HSA_STATUS_ERROR_INVALID_MEMORY_POOL));
    *agent_ptr = pointer_to(runtime.allocator.lock(host_pool, address_of(host_ptr), size));
  });
}

hsa_status_t hsa_amd_memory_lock(void* host_ptr, size_t size, hsa_agent_t* agents, int count, void** agent_ptr) {
  return with_runtime([&](Runtime& runtime) {
    const Pool& coarse = runtime.agents.front().pool(Pool::Kind::kCoarseGrained);
    return hsa_amd_memory_lock_to_pool(host_ptr, size, agents, count, {address_of(&coarse)}, 0, agent_ptr);
  });
}

hsa_status_t hsa_amd_memory_unlock(void* host_ptr) {
  return with_runtime([&](Runtime& runtime) { runtime.allocator.unlock(address_of(host_ptr)); });
}

hsa_status_t hsa_amd_pointer_info(const void* ptr, hsa_amd_pointer_info_t* info, void* (*alloc)(size_t),
                                  uint32_t* num_agents_accessible, hsa_agent_t** accessible) {
  return with_runtime([&](Runtime& runtime) {
    require(ptr != nullptr && info != nullptr && info->size != 0);
    // The structure has grown over time, and the caller says how much of it there is room for.
    hsa_amd_pointer_info_t found{.size = std::min<u32>(info->size, sizeof found)};
    const std::optional<MemoryBlock> block = runtime.allocator.find(address_of(ptr));
    if (block) {
      found.type = block->is_locked() ? HSA_EXT_POINTER_TYPE_LOCKED : HSA_EXT_POINTER_TYPE_HSA;
      found.agentBaseAddress = pointer_to(block->device_address);
      found.hostBaseAddress = pointer_to(block->host_address);
      found.sizeInBytes = block->size;
      found.userData = block->user_data;
      found.agentOwner = handle_of(*block->pool->owner);
      found.global_flags = block->pool->global_flags();
    }
    std::memcpy(info, &found, found.size);

    if (alloc == nullptr || num_agents_accessible == nullptr || accessible == nullptr) return;
    *num_agents_accessible = 0;
    *accessible = static_cast<hsa_agent_t*>(alloc(runtime.agents.size() * sizeof(hsa_agent_t)));
    require(*accessible != nullptr, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    for (const Agent& agent : runtime.agents) {
      if (block && (agent.is_gpu() || block->pool->owner == &agent)) {
        (*accessible)[(*num_agents_accessible)++] = handle_of(agent);
      }
    }
  });
}

hsa_status_t hsa_amd_pointer_info_set_userdata(const void* ptr, void* userdata) {
  return with_runtime([&](Runtime& runtime) { runtime.allocator.set_user_data(address_of(ptr), userdata); });
}

hsa_status_t hsa_memory_copy(void* dst, const void* src, size_t size) {
  return with_runtime([&](Runtime& runtime) {
    require(dst != nullptr && src != nullptr);
    runtime.copies.copy(
        {.to = {address_of(dst)}, .from = {address_of(src)}, .row_bytes = size, .reaches_host_memory = true});
  });
}

hsa_status_t hsa_amd_memory_fill(void* ptr, uint32_t value, size_t count) {
  return with_runtime([&](Runtime& runtime) { runtime.copies.fill(address_of(ptr), value, count); });
}

hsa_status_t hsa_amd_memory_async_copy(void* dst, hsa_agent_t dst_agent, const void* src, hsa_agent_t src_agent,
                                       size_t size, uint32_t count, const hsa_signal_t* dependencies,
                                       hsa_signal_t completion) {
  return with_runtime([&](Runtime& runtime) {
    const Agent &to = agent_of(runtime, dst_agent), &from = agent_of(runtime, src_agent);
    start_copy(runtime,
               {.to = {address_of(dst)},
                .from = {address_of(src)},
                .row_bytes = size,
                .reaches_host_memory = to.reaches_host_memory() && from.reaches_host_memory()},
               count, dependencies, completion);
  });
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t* dst, const hsa_dim3_t* dst_offset,
                                            const hsa_pitched_ptr_t* src, const hsa_dim3_t* src_offset,
                                            const hsa_dim3_t* range, hsa_agent_t copy_agent, hsa_amd_copy_direction_t,
                                            uint32_t count, const hsa_signal_t* dependencies, hsa_signal_t completion) {
  return with_runtime([&](Runtime& runtime) {
    require(dst != nullptr && dst_offset != nullptr && src != nullptr && src_offset != nullptr && range != nullptr);
    start_copy(runtime,
               {.to = corner_of(*dst, *dst_offset),
                .from = corner_of(*src, *src_offset),
                .row_bytes = range->x,
                .rows = range->y,
                .slices = range->z,
                .reaches_host_memory = gpu_of(runtime, copy_agent).reaches_host_memory()},
               count, dependencies, completion);
  });
}

// There is one copy engine.

extern "C" hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t dst_agent, hsa_agent_t src_agent,
                                                          uint32_t* engine_ids_mask) {
  return with_runtime([&](Runtime& runtime) {
    agent_of(runtime, dst_agent);
    agent_of(runtime, src_agent);
    return Answer(engine_ids_mask).as<u32>(1);
  });
}
WAVETANK_ALIAS(hsa_amd_memory_get_preferred_copy_engine, hsa_amd_memory_copy_engine_status);

extern "C" hsa_status_t hsa_amd_memory_async_copy_on_engine(void* dst, hsa_agent_t dst_agent, const void* src,
                                                            hsa_agent_t src_agent, size_t size, uint32_t count,
                                                            const hsa_signal_t* dependencies, hsa_signal_t completion,
                                                            uint32_t, bool) {
  return hsa_amd_memory_async_copy(dst, dst_agent, src, src_agent, size, count, dependencies, completion);
}
