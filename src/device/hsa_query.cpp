#include "device/hsa_query.h"

#include <dlfcn.h>
#include <hsa/hsa_ext_amd.h>

#include <array>

#include "base/error.h"
#include "device/hsa_attributes.h"
#include "device/product.h"

namespace wavetank {
namespace {

// The runtime is loaded only when asked for, so that wavetank itself starts without one.
class HsaLibrary {
 public:
  HsaLibrary() {
    for (const char* path : {"libhsa-runtime64.so.1", "/opt/rocm/lib/libhsa-runtime64.so.1"})
      if (!handle_) handle_ = dlopen(path, RTLD_NOW);
    if (!handle_) throw Error("there is no HSA runtime (libhsa-runtime64.so.1) to ask");
    if (const hsa_status_t status = find<decltype(hsa_init)>("hsa_init")(); status != HSA_STATUS_SUCCESS)
      throw Error("the HSA runtime found no GPU that it can use (hsa_init returned {:#x})", u32(status));
  }
  ~HsaLibrary() {
    if (void* shut_down = dlsym(handle_, "hsa_shut_down")) reinterpret_cast<decltype(&hsa_shut_down)>(shut_down)();
  }
  HsaLibrary(const HsaLibrary&) = delete;
  HsaLibrary& operator=(const HsaLibrary&) = delete;

  template <typename Function>
  Function* find(const char* name) const {
    void* function = dlsym(handle_, name);
    if (!function) throw Error("the HSA runtime has no {}", name);
    return reinterpret_cast<Function*>(function);
  }

  // Calls one of the *_get_info functions. The value stays zero if the runtime does not know the attribute.
  template <typename T, typename Handle>
  T get(const char* function, Handle handle, u32 attribute) const {
    T value{};
    find<hsa_status_t(Handle, u32, void*)>(function)(handle, attribute, &value);
    return value;
  }

  // Calls one of the *_iterate_* functions.
  template <typename Item, typename... Owner>
  std::vector<Item> list(const char* function, Owner... owner) const {
    std::vector<Item> items;
    const auto collect = [](Item item, void* list) {
      static_cast<std::vector<Item>*>(list)->push_back(item);
      return HSA_STATUS_SUCCESS;
    };
    find<hsa_status_t(Owner..., hsa_status_t (*)(Item, void*), void*)>(function)(owner..., collect, &items);
    return items;
  }

 private:
  void* handle_ = nullptr;
};

// The first ISA is the device's own; newer runtimes list the generic one after it.
TargetId query_target(const HsaLibrary& hsa, hsa_agent_t agent) {
  const std::vector<hsa_isa_t> isas = hsa.list<hsa_isa_t>("hsa_agent_iterate_isas", agent);
  if (isas.empty()) throw Error("the HSA runtime reports a GPU with no ISA");
  return parse_target_id(hsa.get<std::array<char, 256>>("hsa_isa_get_info_alt", isas[0], HSA_ISA_INFO_NAME).data());
}

DeviceDescription query_gpu(const HsaLibrary& hsa, hsa_agent_t agent) {
  const auto number = [&](u32 attribute) { return hsa.get<u32>("hsa_agent_get_info", agent, attribute); };
  DeviceDescription device{
      .arch = query_target(hsa, agent),
      .wavefront_size = number(HSA_AGENT_INFO_WAVEFRONT_SIZE),
      .num_cu = number(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT),
      .num_chiplets = number(kAgentChiplets),
      .max_threads_per_cu = number(HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU) * number(HSA_AGENT_INFO_WAVEFRONT_SIZE),
      .max_threads_per_block = number(HSA_AGENT_INFO_WORKGROUP_MAX_SIZE),
      .name = hsa.get<std::array<char, 65>>("hsa_agent_get_info", agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME).data()};
  if (device.num_chiplets == 0) device.num_chiplets = likely_chiplets(*device.arch.processor, device.num_cu);

  for (const auto pool : hsa.list<hsa_amd_memory_pool_t>("hsa_amd_agent_iterate_memory_pools", agent)) {
    constexpr const char* kGetInfo = "hsa_amd_memory_pool_get_info";
    const auto segment = hsa.get<hsa_amd_segment_t>(kGetInfo, pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT);
    const auto size = hsa.get<size_t>(kGetInfo, pool, HSA_AMD_MEMORY_POOL_INFO_SIZE);
    if (segment == HSA_AMD_SEGMENT_GROUP) device.max_shared_memory_per_block = size;
    if (segment == HSA_AMD_SEGMENT_GLOBAL && device.memory_bytes == 0) device.memory_bytes = size;
  }
  return normalised(std::move(device));
}

}  // namespace

std::vector<DeviceDescription> query_hsa_devices() {
  const HsaLibrary hsa;
  std::vector<DeviceDescription> devices;
  for (const hsa_agent_t agent : hsa.list<hsa_agent_t>("hsa_iterate_agents"))
    if (hsa.get<hsa_device_type_t>("hsa_agent_get_info", agent, HSA_AGENT_INFO_DEVICE) == HSA_DEVICE_TYPE_GPU)
      devices.push_back(query_gpu(hsa, agent));
  if (devices.empty()) throw Error("the HSA runtime reports no GPU");
  return devices;
}

}  // namespace wavetank
