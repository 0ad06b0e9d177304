#include "exec/support.h"

#include <fmt/format.h>

#include "base/error.h"
#include "binary/kernel_descriptor.h"
#include "exec/kernel.h"
#include "exec/lower/left_out.h"
#include "exec/lower/lower.h"

namespace wavetank {

std::string_view to_string(Support::Status status) {
  constexpr std::string_view kNames[] = {"exact", "approximate", "unsupported"};
  return kNames[size_t(status)];
}

Support support_of(const Opcode& opcode) {
  using enum Support::Status;
  const Rules& rules = rules_for(host_handlers());
  const auto rule = rules.find(opcode.operation);
  if (rule == rules.end())
    return {kUnsupported, "wavetank does not run " + describe_left_out(opcode), is_compute(opcode)};
  return {rule->second.bound.empty() ? kExact : kApproximate, std::string(rule->second.bound)};
}

std::optional<std::string> why_refused(const Processor& processor, u32 wave_size, std::span<const u8> code) {
  static const HostHandlers& handlers = host_handlers();
  static const Rules& rules = rules_for(handlers);
  const CodeTraits traits{
      .processor = &processor, .handlers = &handlers, .lanes = wave_size, .vector_registers = kMaxVectorRegisters};
  const std::vector<Site> sites = find_sites(
      Decoder(processor, wave_size), traits, [&](u64 /*pc*/) { return code; }, 0, [](u64 at) { return at != 0; });
  LoweredCode lowered;
  Emitter out(traits, lowered);
  try {
    for (const Site& site : sites) {
      out.begin(site);
      lower_site(out, rules);
    }
  } catch (const Refusal& refusal) {
    // Any other kind is the program's own doing, such as a trap.
    if (refusal.kind == Fault::Kind::kUnsupported) return refusal.message.substr(kUnsupportedPrefix.size());
  }
  return std::nullopt;
}

void check_code_object_version(unsigned version) {
  constexpr unsigned kOldest = 3;
  if (version < kOldest) throw Error("it has version {}, and only {} and later can run", version, kOldest);
}

void check_processor(const Processor& processor) {
  if (!can_execute(processor))
    throw Error("wavetank can inspect code for {}, but runs only gfx8 and later", processor.name);
}

void check_descriptor(const KernelDescriptor& descriptor) {
  if (const std::vector<std::string> errors = descriptor.errors(); !errors.empty())
    throw Error("its descriptor is invalid: {}", fmt::join(errors, "; "));
  for (const std::string_view name :
       {"enable_exception_ieee_754_fp_invalid_operation", "enable_exception_fp_denormal_source",
        "enable_exception_ieee_754_fp_division_by_zero", "enable_exception_ieee_754_fp_overflow",
        "enable_exception_ieee_754_fp_underflow", "enable_exception_ieee_754_fp_inexact",
        "enable_exception_int_divide_by_zero"})
    if (descriptor.field(name) != 0) throw Error("its descriptor sets {}, which wavetank does not support", name);
}

}  // namespace wavetank
