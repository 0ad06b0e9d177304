#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_view.h"
#include "binary/kernel_descriptor_fields.h"
#include "device/processor.h"

namespace wavetank {

// The 64 bytes that tell the hardware how to start a kernel's waves. It keeps every bit, valid or not.
class KernelDescriptor {
 public:
  static constexpr size_t kSize = 64, kVersion2HeaderSize = 256;

  // Copies the first 64 bytes. Throws an Error if there are fewer.
  KernelDescriptor(const Processor& processor, ByteView bytes);

  // The same settings, from the header that precedes a kernel's code in code object version 2.
  static KernelDescriptor from_v2_header(const Processor& processor, ByteView header);

  const Processor& processor() const { return *processor_; }
  std::span<const u8, kSize> bytes() const { return bytes_; }

  // The raw value, or zero where this processor lacks the field. A name that no processor has is a std::logic_error.
  u64 field(std::string_view name) const;
  u64 field(const DescriptorField& field) const;

  // Throws an Error if this processor lacks the field, or the value does not fit it.
  void set_field(std::string_view name, u64 value);

  u32 wave_size() const;
  // All the vector registers granted, AGPRs included. On gfx908 the separate AGPR file grants as many again.
  u32 vgprs() const;
  // Where AGPRs start in the unified file. Without one it equals vgprs().
  u32 first_agpr() const;
  // Granted, with VCC and the like. From gfx10 every wave has them all.
  u32 sgprs() const;
  // How many the enabled user registers and the preloaded arguments fill.
  u32 user_sgprs_needed() const;
  // From gfx10: whether a workgroup stays on one of the two compute units of a WGP.
  bool cu_mode() const;
  // From the descriptor's address to the first instruction.
  i64 entry_offset() const;

  // Why it cannot be launched. Each names the field or the bits.
  std::vector<std::string> errors() const;
  // What breaks the written rules, but compilers emit and hardware accepts.
  std::vector<std::string> notes() const;

 private:
  const Processor* processor_;
  std::array<u8, kSize> bytes_;
};

}  // namespace wavetank
