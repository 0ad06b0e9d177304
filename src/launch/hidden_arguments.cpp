#include "launch/hidden_arguments.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace wavetank {
namespace {

constexpr struct {
  std::string_view kind, what;
} kServices[] = {
    {"hidden_hostcall_buffer", "a hostcall (printf, a failed assert, or malloc)"},
    {"hidden_heap_v1", "the device's heap (malloc or new)"},
    {"hidden_printf_buffer", "a buffer for printf"},
    {"hidden_multigrid_sync_arg", "a cooperative launch (a barrier across the grid)"},
    {"hidden_default_queue", "OpenCL's device queue"},
    {"hidden_completion_action", "OpenCL's device queue"},
};

// More than any of them would be.
constexpr u64 kServiceBytes = 1 << 20;

}  // namespace

u32 dimensions_of(const LaunchShape& shape) {
  u32 dimensions = 3;
  while (dimensions > 1 && shape.grid[dimensions - 1] == 1 && shape.block[dimensions - 1] == 1) --dimensions;
  return dimensions;
}

HiddenArguments::HiddenArguments() : services_(std::size(kServices) * kServiceBytes, Mapping::Use::kSparse) {
  // A device with xnack+ may touch whatever the process can.
  mprotect(services_.data(), std::size(kServices) * kServiceBytes, PROT_NONE);
}

std::optional<u64> HiddenArguments::value_of(std::string_view kind, const LaunchShape& shape, u64 queue_address,
                                             const LaunchLayout& layout) const {
  for (size_t index = 0; index < std::size(kServices); ++index) {
    if (kServices[index].kind == kind) return services_.address() + index * kServiceBytes;
  }
  for (size_t axis = 0; axis < shape.grid.size(); ++axis) {
    const auto is = [&](std::string_view name) { return kind == fmt::format("hidden_{}_{}", name, "xyz"[axis]); };
    if (is("block_count")) return shape.grid[axis];
    if (is("group_size")) return shape.block[axis];
    if (is("remainder") || is("global_offset")) return 0;
  }
  if (kind == "hidden_grid_dims") return dimensions_of(shape);
  if (kind == "hidden_dynamic_lds_size") return layout.dynamic_lds_bytes;
  if (kind == "hidden_private_base") return kPrivateAperture;
  if (kind == "hidden_shared_base") return kSharedAperture;
  if (kind == "hidden_queue_ptr") return queue_address;
  return std::nullopt;
}

void HiddenArguments::fill(const KernelMetadata& kernel, const LaunchShape& shape, u64 queue_address,
                           LaunchLayout& layout) const {
  for (const KernelArgument& argument : kernel.args) {
    if (!argument.is_hidden() || argument.value_kind == "hidden_none") continue;
    const std::optional<u64> value = value_of(argument.value_kind, shape, queue_address, layout);
    if (!value) throw Error("{} takes the argument {}, which wavetank does not know", kernel.name, argument.value_kind);
    std::memcpy(layout.kernarg.data() + argument.offset, &*value, std::min<size_t>(argument.size, sizeof(u64)));
  }
}

std::string_view HiddenArguments::service_at(u64 address) const {
  const u64 index = (address - services_.address()) / kServiceBytes;
  return index < std::size(kServices) ? kServices[index].what : "";
}

}  // namespace wavetank
