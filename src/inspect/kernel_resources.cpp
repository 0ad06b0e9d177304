#include "inspect/kernel_resources.h"

#include <fmt/core.h>

#include <algorithm>

#include "binary/demangle.h"
#include "binary/kernel_descriptor.h"
#include "binary/metadata.h"

namespace wavetank {
namespace {

// The metadata's `.vgpr_count` mixes VGPRs with AGPRs, and loses the exact count. Recent compilers keep it in a symbol.
class ExactVgprs {
 public:
  explicit ExactVgprs(const CodeObject& object) : object_(object) {}

  u32 of(const KernelMetadata& kernel) {
    if (kernel.agpr_count == 0) return kernel.vgpr_count;
    const bool unified = object_.target().processor->has_unified_vgprs();
    const u32 at_most = kernel.vgpr_count - (unified ? std::min(kernel.agpr_count, kernel.vgpr_count) : 0);
    if (!counts_) read_symbols();
    const auto found = counts_->find(kernel.name);
    return found != counts_->end() ? std::min<u64>(found->second, at_most) : at_most;
  }

 private:
  void read_symbols() {
    constexpr std::string_view kSuffix = ".num_vgpr";
    counts_.emplace();
    for (const Symbol& symbol : object_.symbols())
      if (symbol.absolute && symbol.name.ends_with(kSuffix))
        counts_->emplace(symbol.name.substr(0, symbol.name.size() - kSuffix.size()), symbol.address);
  }

  const CodeObject& object_;
  std::optional<std::unordered_map<std::string_view, u64>> counts_;
};

// The hardware obeys the descriptor, so it has the last word on all that it states exactly.
void take_descriptor(const KernelDescriptor& descriptor, KernelResources& kernel) {
  kernel.scratch_bytes = descriptor.field("private_segment_fixed_size");
  kernel.lds_bytes = descriptor.field("group_segment_fixed_size");
  kernel.dynamic_stack = descriptor.field("uses_dynamic_stack") != 0;
  kernel.wavefront_size = descriptor.wave_size();
  kernel.demand = {.wave_size = kernel.wavefront_size,
                   .lds_bytes = kernel.lds_bytes,
                   .cu_mode = descriptor.cu_mode(),
                   .granted_vgprs = descriptor.vgprs()};
  kernel.max_workgroup_size = kernel.demand.max_workgroup_size = max_workgroup_size(
      descriptor.processor(), kernel.wavefront_size, kernel.demand.granted_vgprs, kernel.demand.cu_mode);
}

void take_granted_registers(const KernelDescriptor& descriptor, KernelResources& kernel) {
  kernel.demand.vgprs = kernel.demand.granted_vgprs;
  kernel.vgprs = std::min(descriptor.first_agpr(), kernel.demand.vgprs);
  kernel.agprs = kernel.demand.vgprs - kernel.vgprs;
  kernel.sgprs = kernel.demand.sgprs = descriptor.sgprs();
}

void take_metadata(const KernelMetadata& metadata, u32 vgprs, KernelResources& kernel) {
  kernel.has_metadata = true;
  kernel.vgprs = vgprs;
  kernel.agprs = metadata.agpr_count;
  kernel.sgprs = kernel.demand.sgprs = metadata.sgpr_count;
  kernel.vgpr_spills = metadata.vgpr_spill_count;
  kernel.sgpr_spills = metadata.sgpr_spill_count;
  kernel.dynamic_stack |= metadata.uses_dynamic_stack;
  // More than the descriptor grants is a mismatch, and has no effect on the hardware.
  kernel.demand.vgprs = std::min(metadata.vgpr_count, kernel.demand.granted_vgprs);
  if (metadata.max_flat_workgroup_size != 0) kernel.max_workgroup_size = metadata.max_flat_workgroup_size;
  kernel.demand.max_workgroup_size = std::min(kernel.max_workgroup_size, kMaxWorkgroupSize);
  const auto [x, y, z] = metadata.reqd_workgroup_size;
  kernel.demand.min_workgroup_size = std::clamp(x * y * z, 1u, kMaxWorkgroupSize);
}

std::vector<std::string> find_mismatches(const KernelDescriptor& descriptor, const KernelResources& kernel,
                                         const KernelMetadata& metadata) {
  std::vector<std::string> mismatches;
  const auto compare = [&](std::string_view what, u64 in_descriptor, u64 in_metadata) {
    if (in_descriptor != in_metadata)
      mismatches.push_back(
          fmt::format("The descriptor says {} {}, but the metadata says {}.", in_descriptor, what, in_metadata));
  };
  // Zero leaves the size unspecified.
  if (const u64 size = descriptor.field("kernarg_size"); size != 0)
    compare("bytes of arguments", size, metadata.kernarg_segment_size);
  compare("bytes of LDS", kernel.lds_bytes, metadata.group_segment_fixed_size);
  compare("bytes of scratch", kernel.scratch_bytes, metadata.private_segment_fixed_size);
  compare("lanes to a wave", kernel.wavefront_size, metadata.wavefront_size);
  if (metadata.vgpr_count > kernel.demand.granted_vgprs)
    compare("VGPRs", kernel.demand.granted_vgprs, metadata.vgpr_count);
  return mismatches;
}

}  // namespace

std::vector<KernelResources> ResourceReader::read(const CodeObject& object) {
  const Processor& processor = *object.target().processor;
  const Metadata metadata = read_metadata(object, Arguments::kSkip);
  std::unordered_map<std::string_view, const KernelMetadata*> by_symbol;
  for (const KernelMetadata& kernel : metadata.kernels)
    if (kernel.wavefront_size != 0)  // Assembly in version 2 can list arguments and no resources.
      by_symbol.emplace(kernel.symbol, &kernel);

  ExactVgprs exact_vgprs(object);
  const std::vector<KernelCode> codes = object.kernels();
  std::vector<KernelResources> kernels;
  kernels.reserve(codes.size());
  for (const KernelCode& code : codes) {
    KernelResources& kernel = kernels.emplace_back();
    kernel.symbol = code.name;
    kernel.name = demangled(kernel.symbol);
    kernel.target = object.target();
    kernel.code_bytes = code.code.size();
    const KernelDescriptor descriptor = object.descriptor_of(code);
    take_descriptor(descriptor, kernel);
    if (const auto found = by_symbol.find(code.symbol); found != by_symbol.end()) {
      take_metadata(*found->second, exact_vgprs.of(*found->second), kernel);
      kernel.mismatches = find_mismatches(descriptor, kernel, *found->second);
    } else {
      take_granted_registers(descriptor, kernel);
    }
    kernel.occupancy = occupancy(processor, kernel.demand);
  }
  return kernels;
}

const std::string& ResourceReader::demangled(const std::string& symbol) {
  const auto [entry, is_new] = names_.try_emplace(symbol);
  if (is_new) entry->second = demangle(symbol);
  return entry->second;
}

}  // namespace wavetank
