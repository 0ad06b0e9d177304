// Instruction sets. A handle spells out its target ID, so equal ones have equal handles and nothing is stored.
#include <array>
#include <limits>

#include "base/bits.h"
#include "device/occupancy.h"
#include "hsa/api.h"

using namespace wavetank;

namespace {

constexpr unsigned kXnackShift = 8, kSrameccShift = 16, kFieldBits = 8;

TargetId target_of(hsa_isa_t isa) {
  const TargetId target{.processor = find_processor_by_machine(bit_field(isa.handle, 0, kFieldBits)),
                        .xnack = Feature(bit_field(isa.handle, kXnackShift, kFieldBits)),
                        .sramecc = Feature(bit_field(isa.handle, kSrameccShift, kFieldBits))};
  require(target.processor != nullptr && target.xnack <= Feature::kOn && target.sramecc <= Feature::kOn &&
              isa_of(target).handle == isa.handle,
          HSA_STATUS_ERROR_INVALID_ISA);
  return target;
}

hsa_status_t isa_info(const TargetId& target, u32 attribute, Answer answer) {
  const Processor& processor = *target.processor;
  const std::string name = "amdgcn-amd-amdhsa--" + to_string(target);
  switch (attribute) {
    // The standard leaves the NUL out, but AMD's runtime counts and writes it, and rocminfo relies on that.
    case HSA_ISA_INFO_NAME_LENGTH:
      return answer.as<u32>(name.size() + 1);
    case HSA_ISA_INFO_NAME:
      return answer.text(name, name.size() + 1);
    case HSA_ISA_INFO_CALL_CONVENTION_COUNT:
      return answer.as<u32>(1);
    case HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE:
      return answer.as<u32>(processor.default_wave_size());
    case HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT:
      return answer.as<u32>(max_waves_per_simd(processor) * simds_per_cu(processor));
    case HSA_ISA_INFO_MACHINE_MODELS:
      return answer.as<std::array<bool, 2>>({false, true});  // Large.
    case HSA_ISA_INFO_PROFILES:
      return answer.as<std::array<bool, 2>>({true, false});  // Base.
    case HSA_ISA_INFO_DEFAULT_FLOAT_ROUNDING_MODES:
    case HSA_ISA_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES:
      return answer.as<std::array<bool, 3>>({false, false, true});  // To nearest.
    case HSA_ISA_INFO_FAST_F16_OPERATION:
      return answer.as<bool>(true);
    case HSA_ISA_INFO_WORKGROUP_MAX_DIM:
      return answer.as<std::array<u16, 3>>({kMaxWorkgroupSize, kMaxWorkgroupSize, kMaxWorkgroupSize});
    case HSA_ISA_INFO_WORKGROUP_MAX_SIZE:
      return answer.as<u32>(kMaxWorkgroupSize);
    case HSA_ISA_INFO_GRID_MAX_DIM:
      return answer.as<hsa_dim3_t>({kLargestGrid, kLargestGrid, kLargestGrid});
    case HSA_ISA_INFO_GRID_MAX_SIZE:
      return answer.as<u64>(std::numeric_limits<u64>::max());
    case HSA_ISA_INFO_FBARRIER_MAX_SIZE:
      return answer.as<u32>(kMostFineGrainedBarriers);
    default:
      return unknown_attribute("ISA", attribute);
  }
}

}  // namespace

hsa_isa_t wavetank::isa_of(const TargetId& target) {
  return {target.processor->machine | u64(target.xnack) << kXnackShift | u64(target.sramecc) << kSrameccShift};
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void*), void* data) {
  return with_runtime([&](Runtime& runtime) {
    const Agent& asked = agent_of(runtime, agent);
    require(callback != nullptr);
    return asked.is_gpu() ? callback(isa_of(asked.device->arch), data) : HSA_STATUS_SUCCESS;
  });
}

hsa_status_t hsa_isa_from_name(const char* name, hsa_isa_t* isa) {
  return with_runtime([&](Runtime&) {
    require(name != nullptr && isa != nullptr);
    try {
      *isa = isa_of(parse_target_id(name));
    } catch (const Error&) {
      return HSA_STATUS_ERROR_INVALID_ISA_NAME;
    }
    return HSA_STATUS_SUCCESS;
  });
}

hsa_status_t hsa_isa_get_info(hsa_isa_t isa, hsa_isa_info_t attribute, uint32_t index, void* value) {
  return with_runtime([&](Runtime&) {
    const TargetId target = target_of(isa);
    require(index == 0, HSA_STATUS_ERROR_INVALID_INDEX);
    return isa_info(target, attribute, Answer(value));
  });
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void* value) {
  return hsa_isa_get_info(isa, attribute, 0, value);
}

hsa_status_t hsa_isa_compatible(hsa_isa_t code_object_isa, hsa_isa_t agent_isa, bool* result) {
  return with_runtime(
      [&](Runtime&) { return Answer(result).as<bool>(fits(target_of(code_object_isa), target_of(agent_isa))); });
}

hsa_status_t hsa_isa_get_exception_policies(hsa_isa_t isa, hsa_profile_t profile, uint16_t* mask) {
  return with_runtime([&](Runtime&) {
    target_of(isa);
    require(number_of(profile) <= HSA_PROFILE_FULL);
    return Answer(mask).as<u16>(0);
  });
}

// Every processor has a fused multiply-add of each width.
hsa_status_t hsa_isa_get_round_method(hsa_isa_t isa, hsa_fp_type_t fp_type, hsa_flush_mode_t flush_mode,
                                      hsa_round_method_t* round_method) {
  return with_runtime([&](Runtime&) {
    target_of(isa);
    const u32 type = number_of(fp_type), flush = number_of(flush_mode);
    require(type == HSA_FP_TYPE_16 || type == HSA_FP_TYPE_32 || type == HSA_FP_TYPE_64);
    require(flush == HSA_FLUSH_MODE_FTZ || flush == HSA_FLUSH_MODE_NON_FTZ);
    return Answer(round_method).as<u32>(HSA_ROUND_METHOD_SINGLE);
  });
}

// A wavefront's handle is its size.

hsa_status_t hsa_isa_iterate_wavefronts(hsa_isa_t isa, hsa_status_t (*callback)(hsa_wavefront_t, void*), void* data) {
  return with_runtime([&](Runtime&) {
    const Processor& processor = *target_of(isa).processor;
    require(callback != nullptr);
    return visit_each(std::array{32U, 64U}, [&](u32 lanes) {
      return processor.has_wave_size(lanes) ? callback({lanes}, data) : HSA_STATUS_SUCCESS;
    });
  });
}

hsa_status_t hsa_wavefront_get_info(hsa_wavefront_t wavefront, hsa_wavefront_info_t attribute, void* value) {
  return with_runtime([&](Runtime&) {
    require(wavefront.handle == 32 || wavefront.handle == 64, HSA_STATUS_ERROR_INVALID_WAVEFRONT);
    require(attribute == HSA_WAVEFRONT_INFO_SIZE);
    return Answer(value).as<u32>(wavefront.handle);
  });
}
