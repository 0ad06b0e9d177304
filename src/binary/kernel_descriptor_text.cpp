#include "binary/kernel_descriptor_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/printable.h"

namespace wavetank {
namespace {

using enum DescriptorField::Unit;

std::string tcp_split_in_words(u64 value) {
  constexpr u64 kStep = 64, kTotal = 448;
  if (value == 0) return "no preference";
  return fmt::format("{} kB of LDS, {} kB of cache", (value - 1) * kStep, kTotal - (value - 1) * kStep);
}

// Register counts are written as counts, from which the assembler works out the field.
u64 directive_value(const KernelDescriptor& descriptor, const DescriptorField& field) {
  // The assembler adds up to 6 SGPRs for VCC, XNACK and flat scratch, and then rounds up to a block of 8.
  constexpr u32 kAddedSgprs = 6, kNamedSgprs = 102;
  switch (field.unit) {
    case kVgprBlocks:
      return descriptor.vgprs();
    case kSgprBlocks:
      return std::min(descriptor.sgprs() - kAddedSgprs, kNamedSgprs);
    case kAccumOffset:
      return descriptor.first_agpr();
    default:
      return descriptor.field(field);
  }
}

std::string assembler_symbol(std::string_view name) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '.'; };
  return std::ranges::all_of(name, is_plain) ? std::string(name) : fmt::format("{:?}", printable(name));
}

}  // namespace

std::string value_in_words(const KernelDescriptor& descriptor, const DescriptorField& field) {
  constexpr const char* kRoundModes[] = {"to nearest even", "up", "down", "toward zero"};
  constexpr const char* kDenormModes[] = {"flushed", "flushed in results", "flushed in operands", "kept"};
  constexpr const char* kWorkitemIdSets[] = {"x", "x, y", "x, y, z", "undefined"};

  const u64 value = descriptor.field(field);
  switch (field.unit) {
    case kFlag:
      return value != 0 ? "yes" : "no";
    case kNumber:
      return std::to_string(value);
    case kBytes:
      return fmt::format("{} bytes", value);
    case kSignedBytes:
      return fmt::format("{:+} bytes", i64(value));
    case kVgprBlocks:
      return fmt::format("{} VGPRs", descriptor.vgprs());
    case kSgprBlocks:
      return fmt::format("{} SGPRs", descriptor.sgprs());
    case kAccumOffset:
      return fmt::format("a0 is register {}", descriptor.first_agpr());
    case kRoundMode:
      return kRoundModes[value];
    case kDenormMode:
      return kDenormModes[value];
    case kWorkitemIds:
      return kWorkitemIdSets[value];
    case kSharedVgprs:
      return fmt::format("{} VGPRs", value * 8);
    case kPrefetchLines:
      return fmt::format("{} bytes", value * 128);
    case kNamedBarriers:
      return fmt::format("{} barriers", value * 4);
    case kTcpSplit:
      return tcp_split_in_words(value);
  }
  __builtin_unreachable();
}

std::string assembler_directives(const KernelDescriptor& descriptor, std::string_view kernel_name) {
  const Gfx gfx = descriptor.processor().gfx;
  std::string text = fmt::format(".amdhsa_kernel {}\n", assembler_symbol(kernel_name));
  for (const DescriptorField& field : descriptor_fields()) {
    // The entry offset follows from the kernel's symbol.
    if (!field.generations.has(gfx) || field.unit == kSignedBytes) continue;
    const u64 value = descriptor.field(field);
    // The assembler refuses this directive for 32-lane waves, even with a value of 0.
    const bool is_refused = field.unit == kSharedVgprs && descriptor.wave_size() == 32;
    const bool is_written = !field.directive.empty() && !is_refused;
    const bool is_ignored = field.unit == kSgprBlocks && gfx >= Gfx::k10;
    if (is_written) text += fmt::format("  .amdhsa_{} {}\n", field.directive, directive_value(descriptor, field));
    if (value != 0 && (!is_written || is_ignored))
      text += fmt::format("  ; No directive gives {}={}\n", field.name, value);
  }
  return text + ".end_amdhsa_kernel\n";
}

std::string descriptor_reference() {
  std::string text = "| Field | Where | Processors | Directive | Meaning |\n|---|---|---|---|---|\n";
  for (const DescriptorField& field : descriptor_fields()) {
    text += fmt::format("| `{}` | {} | {} | {} | {}{} |\n", field.name,
                        describe_descriptor_bits(field.first_bit(), field.width), to_string(field.generations),
                        field.directive.empty() ? "" : fmt::format("`.amdhsa_{}`", field.directive), field.meaning,
                        field.zero_because.empty() ? "" : fmt::format(". Must be 0: {}", field.zero_because));
  }
  return text;
}

}  // namespace wavetank
