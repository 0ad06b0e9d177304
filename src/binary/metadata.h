#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/types.h"

namespace wavetank {

class CodeObject;

// Fields are named after their keys in code object version 3 and later; version 2 is translated. An absent key leaves
// its field zero or empty.

struct KernelArgument {
  std::string name, type_name;
  std::string value_kind;     // "by_value", "global_buffer", "hidden_block_count_x", ...
  std::string address_space;  // Of a pointer: "global", "local", ...
  u32 offset = 0, size = 0, pointee_align = 0;

  bool is_hidden() const { return value_kind.starts_with("hidden_"); }
};

struct KernelMetadata {
  std::string name;
  std::string symbol;  // Equal to KernelCode::symbol.
  std::string language;
  std::string kind;  // "init" and "fini" kernels run when the code object is loaded and unloaded.
  std::vector<KernelArgument> args;
  u32 kernarg_segment_size = 0, kernarg_segment_align = 0;
  u32 group_segment_fixed_size = 0, private_segment_fixed_size = 0;
  u32 wavefront_size = 0, max_flat_workgroup_size = 0;
  std::array<u32, 3> reqd_workgroup_size{};
  // Where AGPRs exist, `vgpr_count` is what the kernel takes of the register file, with them counted in.
  u32 sgpr_count = 0, vgpr_count = 0, agpr_count = 0;
  u32 sgpr_spill_count = 0, vgpr_spill_count = 0;
  bool uses_dynamic_stack = false;
};

struct Metadata {
  std::vector<KernelMetadata> kernels;
  std::vector<std::string> printf_formats;
};

enum class Arguments : u8 { kRead, kSkip };

// Joins all of the file's metadata notes: a linker keeps one for each object. Empty if there is none.
// Arguments are most of the metadata, so skipping them saves most of the time.
Metadata read_metadata(const CodeObject& object, Arguments arguments = Arguments::kRead);

}  // namespace wavetank
