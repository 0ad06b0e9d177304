#include "inspect/descriptor_report.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "inspect/kernel_resources.h"

namespace wavetank {
namespace {

void check_entry_point(DescriptorReport& report) {
  constexpr u64 kAlignment = 256;
  const i64 offset = report.descriptor.entry_offset();
  if (report.kernel.code.empty())
    report.errors.push_back(fmt::format("kernel_code_entry_byte_offset is {}, but there is no code there", offset));
  else if (report.kernel.code_address % kAlignment != 0)
    report.errors.push_back(
        fmt::format("kernel_code_entry_byte_offset is {}, but the entry at {:#x} is then not {}-byte aligned", offset,
                    report.kernel.code_address, kAlignment));
}

void check_workgroup_size(u32 declared, DescriptorReport& report) {
  const KernelDescriptor& descriptor = report.descriptor;
  const u32 most =
      max_workgroup_size(descriptor.processor(), descriptor.wave_size(), descriptor.vgprs(), descriptor.cu_mode());
  if (declared > most)
    report.errors.push_back(
        fmt::format("granulated_workitem_vgpr_count grants {} VGPRs, which allow workgroups of at most {}, but the "
                    "metadata declares {}",
                    descriptor.vgprs(), most, declared));
}

void check_against_metadata(const CodeObject& object, std::vector<DescriptorReport>& reports) {
  try {
    const std::vector<KernelResources> resources = ResourceReader().read(object);
    for (size_t i = 0; i < reports.size(); ++i) {
      std::ranges::copy(resources[i].mismatches, std::back_inserter(reports[i].errors));
      check_workgroup_size(resources[i].max_workgroup_size, reports[i]);
    }
  } catch (const Error& error) {
    for (DescriptorReport& report : reports)
      report.notes.push_back(fmt::format("not compared with the metadata, which is damaged: {}", error.what()));
  }
}

}  // namespace

std::vector<DescriptorReport> check_descriptors(const CodeObject& object) {
  std::vector<DescriptorReport> reports;
  for (const KernelCode& kernel : object.kernels()) {
    const KernelDescriptor descriptor = object.descriptor_of(kernel);
    reports.push_back({kernel, descriptor, descriptor.errors(), descriptor.notes()});
    // Version 2 had rules of its own: compilers filled in fields that are now left to the command processor.
    if (object.version() == 2) {
      for (const std::string& error : std::exchange(reports.back().errors, {}))
        reports.back().notes.push_back("by the rules of version 3, " + error);
    }
    if (object.is_linked()) check_entry_point(reports.back());
  }
  check_against_metadata(object, reports);
  return reports;
}

}  // namespace wavetank
