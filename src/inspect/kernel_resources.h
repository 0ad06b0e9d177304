#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "binary/code_object.h"
#include "device/occupancy.h"

namespace wavetank {

// What one kernel takes of a GPU, in the terms of clang's -Rpass-analysis=kernel-resource-usage.
struct KernelResources {
  std::string name;    // Demangled.
  std::string symbol;  // Mangled, without ".kd".
  TargetId target;

  u32 vgprs = 0, agprs = 0, sgprs = 0;
  u32 vgpr_spills = 0, sgpr_spills = 0;
  u32 scratch_bytes = 0;  // For each work-item.
  bool dynamic_stack = false;
  u32 lds_bytes = 0;  // For each workgroup, apart from what a launch adds.
  u32 max_workgroup_size = 0;
  u32 wavefront_size = 0;
  u64 code_bytes = 0;
  Occupancy occupancy{};

  // Without metadata, register counts are the descriptor's, which are rounded up, and spills are unknown.
  bool has_metadata = false;
  KernelDemand demand;  // From which `occupancy` follows.
  // Where the metadata and the descriptor contradict each other.
  std::vector<std::string> mismatches;
};

// Reads the kernels of one code object after another. Use one reader for a whole library: it demangles a name once,
// though every target repeats it.
class ResourceReader {
 public:
  // In the order of CodeObject::kernels().
  std::vector<KernelResources> read(const CodeObject& object);

 private:
  const std::string& demangled(const std::string& symbol);

  std::unordered_map<std::string, std::string> names_;
};

}  // namespace wavetank
