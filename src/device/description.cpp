#include "device/description.h"

#include <algorithm>

#include "base/error.h"
#include "device/occupancy.h"
#include "device/product.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

constexpr std::string_view kTypeNames[] = {"gpu", "cpu", "accelerator"};

std::vector<std::string> usual_aspects(const Processor& processor) {
  std::vector<std::string> aspects = {"atomic64", "fp64"};
  if (processor.gfx >= Gfx::k8) aspects.emplace_back("fp16");
  if (processor.has_agprs() || processor.gfx >= Gfx::k11) aspects.emplace_back("matrix");
  return aspects;
}

void fill_from_processor(DeviceDescription& device, const Processor& processor) {
  const auto fill = [](auto& member, u64 usual) { member = member != 0 ? member : usual; };
  const Product& product = usual_product(processor);
  fill(device.wavefront_size, processor.default_wave_size());
  fill(device.num_cu, product.num_cu);
  fill(device.num_chiplets, product.num_chiplets);
  fill(device.max_threads_per_cu, simds_per_cu(processor) * max_waves_per_simd(processor) * device.wavefront_size);
  fill(device.max_threads_per_block, kMaxWorkgroupSize);
  fill(device.max_shared_memory_per_block, max_lds_bytes(processor));
  fill(device.memory_bytes, u64{product.memory_gib} << 30);
  if (device.name.empty()) device.name = processor.name;
  if (device.aspects.empty()) device.aspects = usual_aspects(processor);
}

}  // namespace

std::string_view to_string(DeviceType type) { return kTypeNames[u8(type)]; }

std::optional<DeviceType> find_device_type(std::string_view name) {
  const std::string_view* found = std::ranges::find(kTypeNames, plain_name(name));
  if (found == std::end(kTypeNames)) return std::nullopt;
  return DeviceType(found - kTypeNames);
}

DeviceDescription normalised(DeviceDescription device) {
  if (device.wavefront_size != 0 && device.wavefront_size != 32 && device.wavefront_size != 64)
    throw Error("wavefront_size is {}, but must be 32 or 64", device.wavefront_size);
  device.backend = device.backend.empty() ? std::string(kAmdgpuBackend) : plain_name(device.backend);

  if (const Processor* processor = device.arch.processor) {
    fill_from_processor(device, *processor);
    if (!processor->has_wave_size(device.wavefront_size))
      throw Error("wavefront_size is {}, but {} has only {}", device.wavefront_size, processor->name,
                  processor->default_wave_size());
  } else if (device.backend == kAmdgpuBackend) {
    throw Error("arch is missing: a device of the amdgpu back end needs a target ID such as gfx90a");
  } else if (device.name.empty()) {
    device.name = fmt::format("{} {}", device.backend, to_string(device.type));
  }

  for (std::string& aspect : device.aspects) aspect = plain_name(aspect);
  std::erase(device.aspects, "");
  device.aspects.emplace_back(to_string(device.type));
  std::ranges::sort(device.aspects);
  device.aspects.erase(std::unique(device.aspects.begin(), device.aspects.end()), device.aspects.end());
  return device;
}

DeviceDescription as_runnable(DeviceDescription device) {
  if (device.backend != kAmdgpuBackend || device.type != DeviceType::kGpu)
    throw Error("{:?} can be selected but not run: only a gpu of the amdgpu back end can", device.name);
  TargetId& arch = device.arch;
  if (arch.processor->is_generic())
    throw Error("{} is a family of processors; name one of them to run on", arch.processor->name);
  if (arch.processor->has(Processor::kSramecc) && arch.sramecc == Feature::kAny) arch.sramecc = Feature::kOn;
  if (arch.processor->has(Processor::kXnack) && arch.xnack == Feature::kAny) arch.xnack = Feature::kOff;
  return device;
}

}  // namespace wavetank
