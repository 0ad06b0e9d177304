#include "binary/kernel_descriptor.h"

#include <algorithm>
#include <bitset>
#include <stdexcept>

#include "base/bits.h"
#include "base/error.h"
#include "device/occupancy.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

constexpr unsigned kBits = KernelDescriptor::kSize * 8;

size_t bytes_spanned(const DescriptorField& field) { return divide_up(field.shift + field.width, 8); }

bool bit_is_set(const KernelDescriptor& descriptor, unsigned bit) {
  return bit_field(descriptor.bytes()[bit / 8], bit % 8, 1) != 0;
}

// A set bit that another generation gives a meaning suggests a descriptor made for that one.
std::string meaning_elsewhere(unsigned bit, Gfx gfx) {
  for (const DescriptorField& field : descriptor_fields())
    if (!field.generations.has(gfx) && field.first_bit() <= bit && bit < field.first_bit() + field.width)
      return fmt::format(" (it is {} on {})", field.name, to_string(field.generations));
  return {};
}

void check_reserved_bits(const KernelDescriptor& descriptor, std::vector<std::string>& errors) {
  const Processor& processor = descriptor.processor();
  std::bitset<kBits> claimed;
  for (const DescriptorField& field : descriptor_fields())
    if (field.generations.has(processor.gfx)) claimed |= std::bitset<kBits>(low_bits(field.width)) << field.first_bit();

  for (unsigned bit = 0; bit < kBits; ++bit) {
    if (claimed[bit] || !bit_is_set(descriptor, bit)) continue;
    // Report the whole reserved range, as far as it lies within this word.
    unsigned first = bit, end = bit + 1;
    while (first % 32 != 0 && !claimed[first - 1]) --first;
    while (end % 32 != 0 && !claimed[end]) ++end;
    const std::string range = end - first == 1 ? "it is" : describe_descriptor_bits(first, end - first) + " are";
    errors.push_back(fmt::format("{} is set, but {} reserved on {} and must be 0{}", describe_descriptor_bits(bit, 1),
                                 range, processor.name, meaning_elsewhere(bit, processor.gfx)));
    bit = end - 1;
  }
}

void check_values(const KernelDescriptor& descriptor, std::vector<std::string>& errors) {
  const Processor& processor = descriptor.processor();
  const auto require = [&]<typename... Args>(std::string_view name, bool holds, fmt::format_string<Args...> why,
                                             Args&&... args) {
    if (!holds)
      errors.push_back(
          fmt::format("{} is {}, but {}", name, descriptor.field(name), fmt::format(why, std::forward<Args>(args)...)));
  };
  const auto at_most = [&]<typename... Args>(std::string_view name, u64 most, fmt::format_string<Args...> why,
                                             Args&&... args) {
    require(name, descriptor.field(name) <= most, why, std::forward<Args>(args)...);
  };

  for (const DescriptorField& field : descriptor_fields())
    if (field.generations.has(processor.gfx) && !field.zero_because.empty())
      at_most(field.name, 0, "must be 0 on {}: {}", processor.name, field.zero_because);

  const u32 vgprs = descriptor.vgprs();
  at_most("group_segment_fixed_size", max_lds_bytes(processor), "a workgroup on {} has at most {} bytes of LDS",
          processor.name, max_lds_bytes(processor));
  require("granulated_workitem_vgpr_count", vgprs <= max_vgprs(processor), "that is {} VGPRs and {} has {}", vgprs,
          processor.name, max_vgprs(processor));
  require("granulated_wavefront_sgpr_count", processor.gfx >= Gfx::k10 || descriptor.sgprs() <= 112,
          "that is {} SGPRs and a wave can have 112", descriptor.sgprs());
  require("accum_offset", descriptor.first_agpr() <= vgprs, "that starts AGPRs at {}, past the {} registers granted",
          descriptor.first_agpr(), vgprs);
  require("user_sgpr_count", descriptor.field("user_sgpr_count") >= descriptor.user_sgprs_needed(),
          "the enabled user SGPRs need {}", descriptor.user_sgprs_needed());
  require("enable_wavefront_size32", processor.has_wave_size(descriptor.wave_size()), "{} has only 32-lane waves",
          processor.name);
  at_most("enable_vgpr_workitem_id", 2, "only 0 (x), 1 (x, y) and 2 (x, y, z) are defined");
  at_most("named_bar_cnt", 4, "at most 4, which is 16 barriers, can be granted");
  if (descriptor.wave_size() == 32)
    at_most("shared_vgpr_count", 0, "must be 0 with 32-lane waves");
  else
    at_most("shared_vgpr_count", (256 - vgprs) / 8, "with the {} private VGPRs that makes more than 256", vgprs);

  const u64 preload_end =
      4 * (descriptor.field("kernarg_preload_spec_offset") + descriptor.field("kernarg_preload_spec_length"));
  if (const u64 size = descriptor.field("kernarg_size"); size != 0 && preload_end > round_up(size, 4))
    at_most("kernarg_preload_spec_length", 0, "the preload then ends at byte {}, past the kernarg_size of {}",
            preload_end, size);
}

}  // namespace

KernelDescriptor::KernelDescriptor(const Processor& processor, ByteView bytes)
    : processor_(&processor), bytes_(bytes.read<std::array<u8, kSize>>(0, "a kernel descriptor")) {}

KernelDescriptor KernelDescriptor::from_v2_header(const Processor& processor, ByteView header) {
  // The header has the entry offset, RSRC1, RSRC2 and the seven user SGPR bits where the descriptor has them.
  constexpr struct {
    unsigned from, to, size;
  } kMoves[] = {{64, 0, 4}, {60, 4, 4}, {72, 8, 4}, {16, 16, 8}, {48, 48, 9}};
  constexpr unsigned kProperties = 56, kWave32Bit = 10, kDynamicStackBit = 20;

  header = header.slice(0, kVersion2HeaderSize, "a version 2 kernel header");
  std::array<u8, kSize> bytes{};
  for (const auto& move : kMoves) std::copy_n(header.data() + move.from, move.size, &bytes[move.to]);
  bytes[kProperties] &= low_bits(7);

  KernelDescriptor descriptor(processor, {bytes.data(), bytes.size()});
  const u32 properties = header.read<u32>(kProperties, "code properties");
  descriptor.set_field("uses_dynamic_stack", bit_field(properties, kDynamicStackBit, 1));
  if (processor.gfx >= Gfx::k10) descriptor.set_field("enable_wavefront_size32", bit_field(properties, kWave32Bit, 1));
  return descriptor;
}

u64 KernelDescriptor::field(std::string_view name) const {
  if (const DescriptorField* found = find_descriptor_field(name, processor_->gfx)) return field(*found);
  if (generations_with_field(name).bits == 0) throw std::logic_error(fmt::format("no descriptor has a field {}", name));
  return 0;
}

u64 KernelDescriptor::field(const DescriptorField& field) const {
  u64 word = 0;
  std::memcpy(&word, &bytes_[field.byte], bytes_spanned(field));
  return bit_field(word, field.shift, field.width);
}

void KernelDescriptor::set_field(std::string_view name, u64 value) {
  const DescriptorField* field = find_descriptor_field(name, processor_->gfx);
  if (!field) {
    if (const Generations others = generations_with_field(name); others.bits != 0)
      throw Error("{} has no field {}; it exists on {}", processor_->name, name, to_string(others));
    throw Error("unknown descriptor field {:?}; the nearest is {}", name,
                nearest_name(name, descriptor_fields(), &DescriptorField::name));
  }
  const u64 most = low_bits(field->width);
  if (value > most) throw Error("{} does not fit {}, which holds 0 to {} on {}", value, name, most, processor_->name);

  u64 word = 0;
  std::memcpy(&word, &bytes_[field->byte], bytes_spanned(*field));
  word = (word & ~(most << field->shift)) | value << field->shift;
  std::memcpy(&bytes_[field->byte], &word, bytes_spanned(*field));
}

u32 KernelDescriptor::wave_size() const { return field("enable_wavefront_size32") != 0 ? 32 : 64; }

u32 KernelDescriptor::vgprs() const {
  const u32 block = processor_->gfx == Gfx::k1250 ? 16 : processor_->has_unified_vgprs() || wave_size() == 32 ? 8 : 4;
  return (field("granulated_workitem_vgpr_count") + 1) * block;
}

u32 KernelDescriptor::first_agpr() const {
  return processor_->has_unified_vgprs() ? (field("accum_offset") + 1) * 4 : vgprs();
}

u32 KernelDescriptor::sgprs() const {
  return processor_->gfx >= Gfx::k10 ? 128 : (field("granulated_wavefront_sgpr_count") + 1) * 8;
}

u32 KernelDescriptor::user_sgprs_needed() const {
  u32 count = 0;
  for (const DescriptorField& each : descriptor_fields())
    if (each.user_sgprs != 0 && each.generations.has(processor_->gfx)) count += each.user_sgprs * field(each);
  return count;
}

bool KernelDescriptor::cu_mode() const { return processor_->gfx >= Gfx::k10 && field("wgp_mode") == 0; }

i64 KernelDescriptor::entry_offset() const { return i64(field("kernel_code_entry_byte_offset")); }

std::vector<std::string> KernelDescriptor::errors() const {
  std::vector<std::string> errors;
  check_reserved_bits(*this, errors);
  check_values(*this, errors);
  return errors;
}

std::vector<std::string> KernelDescriptor::notes() const {
  std::vector<std::string> notes;
  if (const u64 blocks = field("granulated_wavefront_sgpr_count"); blocks != 0 && processor_->gfx >= Gfx::k10)
    notes.push_back(fmt::format(
        "granulated_wavefront_sgpr_count is {}; it is reserved on {}, but compilers set it and the hardware ignores it",
        blocks, processor_->name));
  if (const u32 filled = processor_->gfx == Gfx::k1250 ? 32 : 16; field("user_sgpr_count") > filled)
    notes.push_back(fmt::format("user_sgpr_count is {}; {} fills only the first {}", field("user_sgpr_count"),
                                processor_->name, filled));
  return notes;
}

}  // namespace wavetank
