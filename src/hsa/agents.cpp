// What agents say of themselves. Whatever a program can observe comes from the device's description. The rest, such
// as clocks and caches, has no meaning without a model of time, and gets round figures that keep clients content.
#include <array>

#include "device/hsa_attributes.h"
#include "device/occupancy.h"
#include "hsa/api.h"
#include "runtime/cores.h"

using namespace wavetank;

namespace {

constexpr u32 kCacheLineBytes = 64;
constexpr std::array<u32, 4> kCacheBytes{16 << 10, 8 << 20, 0, 0};
constexpr std::array<u8, 2> kCacheLevels{1, 2};
constexpr u32 kMostQueues = 128;

constexpr size_t kUuidBytes = 21;

// There are no images, but hipMallocPitch and hipMalloc3D, which need none, fail unless a GPU says that it has them.
// So it says so, with a largest size of 0.
hsa_status_t image_info(const Agent& agent, u32 attribute, Answer answer) {
  constexpr u32 kPitchAlignment = 256;
  switch (attribute) {
    case HSA_AGENT_INFO_EXTENSIONS:
      return answer.as<std::array<u8, kExtensionMaskBytes>>({u8(agent.is_gpu() ? 1 << HSA_EXTENSION_IMAGES : 0)});
    case HSA_EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT:
      return answer.as<u32>(kPitchAlignment);
    // The header says size_t for these, but AMD's runtime writes 32 bits and its clients make room for no more.
    case HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS:
      return answer.as<u32>(0);
    case HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES:
    case HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES:
    case HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS:
      return answer.as<u32>(1);
    case HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_2DDEPTH_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_2DADEPTH_MAX_ELEMENTS:
      return answer.as<std::array<u32, 2>>({});
    case HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS:
      return answer.as<std::array<u32, 3>>({});
    default:
      return unknown_attribute("agent", attribute);
  }
}

// The host gives zero for what only a GPU has.
hsa_status_t gpu_info(const Agent& agent, u32 attribute, Answer answer) {
  const DeviceDescription none;
  const DeviceDescription& device = agent.is_gpu() ? *agent.device : none;
  const auto if_gpu = [&](u32 value) { return agent.is_gpu() ? value : 0; };
  switch (attribute) {
    case HSA_AGENT_INFO_FEATURE:
      return answer.as<u32>(if_gpu(HSA_AGENT_FEATURE_KERNEL_DISPATCH));
    case HSA_AGENT_INFO_FAST_F16_OPERATION:
    case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
      return answer.as<bool>(agent.is_gpu());
    case HSA_AGENT_INFO_WAVEFRONT_SIZE:
      return answer.as<u32>(device.wavefront_size);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM: {
      const u16 most = device.max_threads_per_block;
      return answer.as<std::array<u16, 3>>({most, most, most});
    }
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
      return answer.as<u32>(device.max_threads_per_block);
    case HSA_AGENT_INFO_GRID_MAX_DIM:
      return answer.as<hsa_dim3_t>({if_gpu(kLargestGrid), if_gpu(kLargestGrid), if_gpu(kLargestGrid)});
    case HSA_AGENT_INFO_GRID_MAX_SIZE:
      return answer.as<u32>(if_gpu(kLargestGrid));
    case HSA_AGENT_INFO_FBARRIER_MAX_SIZE:
      return answer.as<u32>(if_gpu(kMostFineGrainedBarriers));
    case HSA_AGENT_INFO_QUEUES_MAX:
      return answer.as<u32>(if_gpu(kMostQueues));
    case HSA_AGENT_INFO_QUEUE_MIN_SIZE:
      return answer.as<u32>(if_gpu(kFewestQueuePackets));
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
      return answer.as<u32>(if_gpu(kMostQueuePackets));
    case HSA_AGENT_INFO_ISA:
      return answer.as<hsa_isa_t>(agent.is_gpu() ? isa_of(device.arch) : hsa_isa_t{});
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU:
      return answer.as<u32>(agent.is_gpu() ? agent.waves_per_cu() : 0);
    case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU:
      return answer.as<u32>(agent.is_gpu() ? simds_per_cu(*device.arch.processor) : 0);
    case HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES:
    case kAgentChiplets:
      return answer.as<u32>(device.num_chiplets);
    case HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE:
    case kAgentSdmaEngines:
      return answer.as<u32>(if_gpu(1));
    case HSA_AMD_AGENT_INFO_MEMORY_WIDTH:
      return answer.as<u32>(if_gpu(kMemoryBusBits));
    default:
      return image_info(agent, attribute, answer);
  }
}

hsa_status_t agent_info(const Runtime& runtime, const Agent& agent, u32 attribute, Answer answer) {
  const bool gpu = agent.is_gpu();
  switch (attribute) {
    case HSA_AGENT_INFO_NAME:
      return answer.text(gpu ? agent.device->arch.processor->name : "host");
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
      return answer.text(gpu ? agent.device->name : "Host processor");
    case HSA_AGENT_INFO_VENDOR_NAME:
      return answer.text(gpu ? "AMD" : "CPU");
    case HSA_AMD_AGENT_INFO_UUID:
      return answer.text(gpu ? fmt::format("GPU-{:016x}", agent.node) : "CPU-XX", kUuidBytes);
    case HSA_AGENT_INFO_DEVICE:
      return answer.as<u32>(gpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
    case HSA_AGENT_INFO_PROFILE:
      return answer.as<u32>(gpu ? HSA_PROFILE_BASE : HSA_PROFILE_FULL);
    case HSA_AGENT_INFO_MACHINE_MODEL:
      return answer.as<u32>(HSA_MACHINE_MODEL_LARGE);
    case HSA_AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE:
    case HSA_AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES:
      return answer.as<u32>(HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR);
    case HSA_AGENT_INFO_QUEUE_TYPE:
      return answer.as<u32>(HSA_QUEUE_TYPE_MULTI);
    case HSA_AGENT_INFO_NODE:
    case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID:
    case kAgentDriverUid:
      return answer.as<u32>(agent.node);
    case HSA_AMD_AGENT_INFO_BDFID:
      return answer.as<u32>(agent.node << 8);  // A PCI bus each.
    case HSA_AGENT_INFO_VERSION_MAJOR:
    case HSA_AGENT_INFO_VERSION_MINOR:
      return answer.as<u16>(1);
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
    case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT:
      return answer.as<u32>(gpu ? agent.device->num_cu : usable_cores());
    case kAgentMemoryAvailable:
      return answer.as<u64>(agent.memory_bytes() - agent.allocated_bytes);
    case kAgentNearestCpu:
      return answer.as<hsa_agent_t>(gpu ? handle_of(runtime.agents.front()) : hsa_agent_t{});
    case kAgentTimestampFrequency:
      return answer.as<u64>(kRealTimeClockHertz);
    case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
    case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY:
      return answer.as<u32>(kClockMegahertz);
    case HSA_AGENT_INFO_CACHE_SIZE:
      return answer.as<std::array<u32, 4>>(kCacheBytes);
    case HSA_AMD_AGENT_INFO_CACHELINE_SIZE:
      return answer.as<u32>(kCacheLineBytes);
    case HSA_AMD_AGENT_INFO_HDP_FLUSH:
      return answer.as<hsa_amd_hdp_flush_t>({});
    case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS:
      return answer.as<bool>(!gpu);
    case kAgentAqlExtensions:
      return answer.as<u64>(ExtendedDispatchPacket::is_taken_by(agent) ? 1 : 0);
    case kAgentLargestScratchLimit:
      return answer.as<u64>(gpu ? agent.memory_bytes() : 0);
    case kAgentScratchLimit:
      return answer.as<u64>(agent.scratch_limit);
    case kAgentLargestCluster:
      return answer.as<u64>(1);
    case kAgentComponentId:
      return answer.as<std::array<u64, 2>>({0, agent.node});
    case kAgentHostAtomicsSupported:
      return answer.as<bool>(true);
    case kAgentPm4Emulation:
    case kAgentExpertScheduling:
    case kAgentHostDmabufSupported:
    case kAgentStoresNeedFlush:
      return answer.as<bool>(false);
    case kAgentMemoryProperties:
    case kAgentWindowsAdapterId:
    case kAgentPersistingL2Bytes:
    case kAgentMostPersistingL2Bytes:
      return answer.as<u64>(0);
    case HSA_AMD_AGENT_INFO_CHIP_ID:
    case HSA_AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS:
    case HSA_AMD_AGENT_INFO_DOMAIN:
    case HSA_AMD_AGENT_INFO_ASIC_REVISION:
    case kAgentAsicFamilyId:
    case kAgentMicrocodeVersion:
    case kAgentSdmaMicrocodeVersion:
    case kAgentSdmaXgmiEngines:
    case kAgentIommuSupport:
    case kAgentPrefetchRegions:
      return answer.as<u32>(0);
    default:
      return gpu_info(agent, attribute, answer);
  }
}

hsa_status_t cache_info(u8 level, u32 attribute, Answer answer) {
  const std::string name = fmt::format("L{}", level);
  switch (attribute) {
    case HSA_CACHE_INFO_NAME_LENGTH:
      return answer.as<u32>(name.size());
    case HSA_CACHE_INFO_NAME:
      return answer.text(name, name.size() + 1);
    case HSA_CACHE_INFO_LEVEL:
      return answer.as<u8>(level);
    case HSA_CACHE_INFO_SIZE:
      return answer.as<u32>(kCacheBytes[level - 1]);
    default:
      return unknown_attribute("cache", attribute);
  }
}

}  // namespace

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void*), void* data) {
  return with_runtime([&](Runtime& runtime) {
    require(callback != nullptr);
    return visit_each(runtime.agents, [&](const Agent& agent) { return callback(handle_of(agent), data); });
  });
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* value) {
  return with_runtime([&](Runtime& runtime) {
    const Agent& asked = agent_of(runtime, agent);
    return agent_info(runtime, asked, attribute, Answer(value));
  });
}

// The limit decides only how long hardware keeps scratch memory after a kernel, which no kernel can tell.
extern "C" hsa_status_t hsa_amd_agent_set_async_scratch_limit(hsa_agent_t agent, size_t threshold) {
  return with_runtime([&](Runtime& runtime) {
    const Agent& asked = gpu_of(runtime, agent);
    require(threshold <= asked.memory_bytes());
    asked.scratch_limit = threshold;
  });
}

// Nothing is set up late, so there is nothing to do early.
extern "C" hsa_status_t hsa_amd_agent_preload(hsa_agent_t agent, uint64_t) {
  return with_runtime([&](Runtime& runtime) { gpu_of(runtime, agent); });
}

// Floating-point exceptions neither break nor are detected.
hsa_status_t hsa_agent_get_exception_policies(hsa_agent_t agent, hsa_profile_t profile, uint16_t* mask) {
  return with_runtime([&](Runtime& runtime) {
    agent_of(runtime, agent);
    require(number_of(profile) <= HSA_PROFILE_FULL);
    return Answer(mask).as<u16>(0);
  });
}

// A cache's handle is its agent's plus its level.

hsa_status_t hsa_agent_iterate_caches(hsa_agent_t agent, hsa_status_t (*callback)(hsa_cache_t, void*), void* data) {
  return with_runtime([&](Runtime& runtime) {
    agent_of(runtime, agent);
    require(callback != nullptr);
    return visit_each(kCacheLevels, [&](u8 level) { return callback({agent.handle + level}, data); });
  });
}

hsa_status_t hsa_cache_get_info(hsa_cache_t cache, hsa_cache_info_t attribute, void* value) {
  return with_runtime([&](Runtime& runtime) {
    for (const Agent& agent : runtime.agents) {
      for (const u8 level : kCacheLevels) {
        if (cache.handle == handle_of(agent).handle + level) return cache_info(level, attribute, Answer(value));
      }
    }
    return HSA_STATUS_ERROR_INVALID_CACHE;
  });
}

// Those caches hold nothing, so all memory is coherent whichever setting is asked for.

hsa_status_t hsa_amd_coherency_get_type(hsa_agent_t agent, hsa_amd_coherency_type_t* type) {
  return with_runtime([&](Runtime& runtime) {
    agent_of(runtime, agent);
    return Answer(type).as<u32>(HSA_AMD_COHERENCY_TYPE_COHERENT);
  });
}

hsa_status_t hsa_amd_coherency_set_type(hsa_agent_t agent, hsa_amd_coherency_type_t type) {
  return with_runtime([&](Runtime& runtime) {
    agent_of(runtime, agent);
    require(number_of(type) <= HSA_AMD_COHERENCY_TYPE_NONCOHERENT);
  });
}
