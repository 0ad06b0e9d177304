#include "base/error.h"
#include "exec/lower/hardware_register.h"
#include "exec/prepared_kernel.h"
#include "exec/support.h"

namespace wavetank {
namespace {

// The order is that of "Initial Kernel Execution State" in LLVM's AMDGPUUsage.
FirstScalars first_scalars_of(const KernelDescriptor& descriptor) {
  u8 next = 0;
  const auto place = [&](std::string_view enable, u8 count) -> u8 {
    return descriptor.field(enable) != 0 ? std::exchange(next, next + count) : kDiscardSlot;
  };
  FirstScalars scalars{};
  scalars.scratch_resource = place("enable_sgpr_private_segment_buffer", 4);
  scalars.packet = place("enable_sgpr_dispatch_ptr", 2);
  scalars.queue = place("enable_sgpr_queue_ptr", 2);
  scalars.kernarg = place("enable_sgpr_kernarg_segment_ptr", 2);
  scalars.dispatch_id = place("enable_sgpr_dispatch_id", 2);
  scalars.flat_scratch = place("enable_sgpr_flat_scratch_init", 2);
  scalars.scratch_size = place("enable_sgpr_private_segment_size", 1);
  scalars.preloaded = next;
  scalars.preloaded_count = descriptor.field("kernarg_preload_spec_length");
  scalars.preload_offset = descriptor.field("kernarg_preload_spec_offset") * 4;

  next = descriptor.field("user_sgpr_count");
  scalars.workgroup_id[0] = place("enable_sgpr_workgroup_id_x", 1);
  scalars.workgroup_id[1] = place("enable_sgpr_workgroup_id_y", 1);
  scalars.workgroup_id[2] = place("enable_sgpr_workgroup_id_z", 1);
  scalars.workgroup_info = place("enable_sgpr_workgroup_info", 1);
  scalars.scratch_offset =
      descriptor.processor().has_architected_flat_scratch() ? kDiscardSlot : place("enable_private_segment", 1);
  return scalars;
}

Mode initial_mode_of(const KernelDescriptor& descriptor) {
  const u64 rounding = descriptor.field("float_round_mode_32") | descriptor.field("float_round_mode_16_64") << 2;
  const u64 denormals = descriptor.field("float_denorm_mode_32") | descriptor.field("float_denorm_mode_16_64") << 2;
  return {u32(rounding << Mode::kRoundShift | denormals << Mode::kDenormShift |
              mode_bits_always_set(descriptor.processor()) |
              descriptor.field("enable_dx10_clamp") << Mode::kDx10ClampBit |
              descriptor.field("enable_ieee_mode") << Mode::kIeeeBit |
              descriptor.field("fp16_ovfl") << Mode::kFp16OverflowBit)};
}

// Before gfx1250, a kernel that has arguments preloaded starts with code for firmware that cannot do that.
u64 entry_of(u64 address, const KernelDescriptor& descriptor) {
  constexpr u64 kPreloadFallbackBytes = 256;
  return address + descriptor.entry_offset() +
         (descriptor.field("kernarg_preload_spec_length") != 0 && descriptor.processor().gfx < Gfx::k1250
              ? kPreloadFallbackBytes
              : 0);
}

CodeTraits traits_of(const DeviceDescription& device, const KernelDescriptor& descriptor) {
  const Processor& processor = descriptor.processor();
  const bool dynamic = descriptor.field("enable_dynamic_vgpr") != 0;
  const u32 granted = descriptor.vgprs(), most = processor.gfx == Gfx::k1250 ? kHiddenRegister : 256;
  return {
      .processor = &processor,
      .handlers = &host_handlers(),
      .lanes = descriptor.wave_size(),
      .vector_registers = dynamic                      ? most
                          : processor.gfx == Gfx::k908 ? 2 * granted
                                                       : granted,
      .first_agpr = descriptor.first_agpr(),
      .granted_vgprs = granted,
      .id_registers = processor.has_packed_workitem_ids() ? 1 : u32(descriptor.field("enable_vgpr_workitem_id") + 1),
      .named_barriers = u32(descriptor.field("named_bar_cnt") * 4),
      .initial_mode = initial_mode_of(descriptor),
      .sramecc = device.arch.sramecc == Feature::kOn,
      .dynamic_vgprs = dynamic};
}

}  // namespace

bool can_execute(const Processor& processor) { return processor.gfx >= Gfx::k8; }

Kernel::Kernel(const DeviceDescription& for_device, const MemoryMap& in_memory, u64 at,
               const KernelDescriptor& descriptor)
    : device(for_device),
      memory(in_memory),
      descriptor_address(at),
      entry(entry_of(at, descriptor)),
      first_scalars(first_scalars_of(descriptor)),
      workitem_dimensions(descriptor.field("enable_vgpr_workitem_id") + 1),
      program(traits_of(device, descriptor), memory) {}

std::shared_ptr<Kernel> prepare_kernel(const DeviceDescription& device, const MemoryMap& memory,
                                       u64 descriptor_address) {
  const Processor& processor = *device.arch.processor;
  check_processor(processor);
  const std::optional<Extent> mapped = memory.find(descriptor_address, Access::kRead);
  if (!mapped || !mapped->holds(descriptor_address, KernelDescriptor::kSize))
    throw Error("its descriptor at {:#x} is not in device memory", descriptor_address);

  if (descriptor_address % KernelDescriptor::kSize != 0)
    throw Error("its descriptor at {:#x} is not {}-byte aligned", descriptor_address, KernelDescriptor::kSize);

  const KernelDescriptor descriptor(processor, {host_pointer(descriptor_address), KernelDescriptor::kSize});
  check_descriptor(descriptor);

  auto kernel = std::make_shared<Kernel>(device, memory, descriptor_address, descriptor);
  if (!memory.find(kernel->entry, Access::kExecute))
    throw Error("its descriptor puts the first instruction at {:#x}, where there is no code", kernel->entry);
  // The hardware's register has no room for the low bits.
  if (constexpr u64 kAlignment = 256; kernel->entry % kAlignment != 0)
    throw Error("its first instruction, at {:#x}, is not {}-byte aligned", kernel->entry, kAlignment);
  return kernel;
}

void observe_kernel(Kernel& kernel, std::vector<Observer*> observers) {
  if (!observers.empty()) kernel.program.weave_in_observers_of(kernel);
  kernel.observers = std::move(observers);
}

}  // namespace wavetank
