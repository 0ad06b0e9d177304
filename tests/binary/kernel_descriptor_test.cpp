#include "binary/kernel_descriptor.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "base/error.h"
#include "binary/code_object.h"
#include "binary/kernel_descriptor_text.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr const char* kGenerations[] = {"gfx600",  "gfx700",  "gfx803",  "gfx900",  "gfx906",
                                        "gfx908",  "gfx90a",  "gfx942",  "gfx950",  "gfx1010",
                                        "gfx1030", "gfx1100", "gfx1150", "gfx1200", "gfx1250"};

struct Directive {
  std::string_view name;
  u32 value;  // Never the assembler's default.
  std::string_view field;
};

// Every directive in LLVM's reference that sets one field.
const Directive kDirectives[] = {
    {"group_segment_fixed_size", 1234, "group_segment_fixed_size"},
    {"private_segment_fixed_size", 0x12345678, "private_segment_fixed_size"},
    {"kernarg_size", 72, "kernarg_size"},
    {"user_sgpr_count", 13, "user_sgpr_count"},
    {"user_sgpr_private_segment_buffer", 1, "enable_sgpr_private_segment_buffer"},
    {"user_sgpr_dispatch_ptr", 1, "enable_sgpr_dispatch_ptr"},
    {"user_sgpr_queue_ptr", 1, "enable_sgpr_queue_ptr"},
    {"user_sgpr_kernarg_segment_ptr", 1, "enable_sgpr_kernarg_segment_ptr"},
    {"user_sgpr_dispatch_id", 1, "enable_sgpr_dispatch_id"},
    {"user_sgpr_flat_scratch_init", 1, "enable_sgpr_flat_scratch_init"},
    {"user_sgpr_private_segment_size", 1, "enable_sgpr_private_segment_size"},
    {"user_sgpr_kernarg_preload_length", 5, "kernarg_preload_spec_length"},
    {"user_sgpr_kernarg_preload_offset", 300, "kernarg_preload_spec_offset"},
    {"uses_dynamic_stack", 1, "uses_dynamic_stack"},
    {"system_sgpr_private_segment_wavefront_offset", 1, "enable_private_segment"},
    {"enable_private_segment", 1, "enable_private_segment"},
    {"system_sgpr_workgroup_id_x", 0, "enable_sgpr_workgroup_id_x"},
    {"system_sgpr_workgroup_id_y", 1, "enable_sgpr_workgroup_id_y"},
    {"system_sgpr_workgroup_id_z", 1, "enable_sgpr_workgroup_id_z"},
    {"system_sgpr_workgroup_info", 1, "enable_sgpr_workgroup_info"},
    {"system_vgpr_workitem_id", 2, "enable_vgpr_workitem_id"},
    {"float_round_mode_32", 3, "float_round_mode_32"},
    {"float_round_mode_16_64", 2, "float_round_mode_16_64"},
    {"float_denorm_mode_32", 3, "float_denorm_mode_32"},
    {"float_denorm_mode_16_64", 1, "float_denorm_mode_16_64"},
    {"dx10_clamp", 0, "enable_dx10_clamp"},
    {"ieee_mode", 0, "enable_ieee_mode"},
    {"round_robin_scheduling", 1, "wg_rr_en"},
    {"fp16_overflow", 1, "fp16_ovfl"},
    {"tg_split", 1, "tg_split"},
    {"workgroup_processor_mode", 0, "wgp_mode"},
    {"memory_ordered", 0, "mem_ordered"},
    {"forward_progress", 0, "fwd_progress"},
    {"inst_pref_size", 45, "inst_pref_size"},
    {"named_barrier_count", 3, "named_bar_cnt"},
    {"exception_fp_ieee_invalid_op", 1, "enable_exception_ieee_754_fp_invalid_operation"},
    {"exception_fp_denorm_src", 1, "enable_exception_fp_denormal_source"},
    {"exception_fp_ieee_div_zero", 1, "enable_exception_ieee_754_fp_division_by_zero"},
    {"exception_fp_ieee_overflow", 1, "enable_exception_ieee_754_fp_overflow"},
    {"exception_fp_ieee_underflow", 1, "enable_exception_ieee_754_fp_underflow"},
    {"exception_fp_ieee_inexact", 1, "enable_exception_ieee_754_fp_inexact"},
    {"exception_int_div_zero", 1, "enable_exception_int_divide_by_zero"},
};

KernelDescriptor blank(std::string_view processor) {
  const std::array<u8, KernelDescriptor::kSize> zeros{};
  KernelDescriptor descriptor(*find_processor(processor), {zeros.data(), zeros.size()});
  if (descriptor.processor().gfx >= Gfx::k10) descriptor.set_field("enable_wavefront_size32", 1);
  return descriptor;
}

KernelDescriptor with_bit_flipped(const KernelDescriptor& descriptor, unsigned bit) {
  std::vector<u8> bytes(descriptor.bytes().begin(), descriptor.bytes().end());
  bytes[bit / 8] ^= 1 << bit % 8;
  return {descriptor.processor(), {bytes.data(), bytes.size()}};
}

std::vector<std::string_view> differing_fields(const KernelDescriptor& a, const KernelDescriptor& b) {
  std::vector<std::string_view> names;
  for (const DescriptorField& field : descriptor_fields())
    if (field.generations.has(a.processor().gfx) && a.field(field) != b.field(field)) names.push_back(field.name);
  return names;
}

class Assembler {
 public:
  explicit Assembler(const std::string& processor, u32 wave_size = 0)
      : processor_(*find_processor(processor)), wave_size_(wave_size) {}

  const Processor& processor() const { return processor_; }

  std::string block(std::string_view directives, u32 vgprs = 8, u32 sgprs = 24, u32 first_agpr = 4) {
    return fmt::format(
        ".amdhsa_kernel k{}\n.amdhsa_next_free_vgpr {}\n.amdhsa_next_free_sgpr {}\n{}\n{}\n.end_amdhsa_kernel\n",
        blocks_++, vgprs, sgprs,
        processor_.has_unified_vgprs() ? fmt::format(".amdhsa_accum_offset {}", first_agpr) : "", directives);
  }

  test::Outcome run(const std::string& source) {
    std::vector<std::string> command = {"llvm-mc-22",
                                        "-triple=amdgcn-amd-amdhsa",
                                        "-mcpu=" + std::string(processor_.name),
                                        "-filetype=obj",
                                        folder_.write("k.s", ".rodata\n" + source),
                                        "-o",
                                        folder_ / "k.o"};
    if (wave_size_ == 64) command.emplace_back("-mattr=+wavefrontsize64");
    return test::run(command);
  }

  std::vector<KernelDescriptor> descriptors(const std::string& source) {
    const test::Outcome outcome = run(source);
    if (outcome.status != 0) throw Error("{}", outcome.err);
    const std::string bytes = test::read_file(folder_ / "k.o");
    std::vector<KernelDescriptor> found;
    for (const KernelCode& kernel : CodeObject({bytes.data(), bytes.size()}).kernels())
      found.emplace_back(processor_, kernel.descriptor);
    return found;
  }

  void expect_directives_give_back(const std::vector<KernelDescriptor>& originals) {
    std::string source;
    for (const KernelDescriptor& original : originals)
      source += assembler_directives(original, fmt::format("k{}", blocks_++));
    const std::vector<KernelDescriptor> copies = descriptors(source);
    ASSERT_EQ(copies.size(), originals.size());
    for (size_t i = 0; i < copies.size(); ++i) {
      EXPECT_THAT(originals[i].errors(), IsEmpty());
      EXPECT_TRUE(std::ranges::equal(copies[i].bytes(), originals[i].bytes()))
          << testing::PrintToString(differing_fields(copies[i], originals[i]));
    }
  }

 private:
  const Processor& processor_;
  u32 wave_size_;
  test::TempFolder folder_;
  unsigned blocks_ = 0;
};

class KernelDescriptorOn : public testing::TestWithParam<const char*> {};

TEST_P(KernelDescriptorOn, EveryDirectiveSetsItsFieldOrIsRefusedByLlvmToo) {
  Assembler assembler(GetParam());
  std::string source = assembler.block("");
  std::vector<Directive> accepted;
  for (const Directive& directive : kDirectives) {
    const std::string block = assembler.block(fmt::format(".amdhsa_{} {}", directive.name, directive.value));
    const DescriptorField* field = find_descriptor_field(directive.field, assembler.processor().gfx);
    if (field && field->directive == directive.name) {
      source += block;
      accepted.push_back(directive);
    } else {
      EXPECT_NE(assembler.run(block).status, 0) << directive.name;
    }
  }

  const std::vector<KernelDescriptor> descriptors = assembler.descriptors(source);
  ASSERT_EQ(descriptors.size(), accepted.size() + 1);
  for (size_t i = 0; i < accepted.size(); ++i) {
    SCOPED_TRACE(accepted[i].name);
    KernelDescriptor descriptor = descriptors[i + 1];
    EXPECT_EQ(descriptor.field(accepted[i].field), accepted[i].value);
    if (accepted[i].field != "user_sgpr_count") {
      EXPECT_EQ(descriptor.field("user_sgpr_count"), descriptor.user_sgprs_needed());
      descriptor.set_field("user_sgpr_count", 0);
    }
    EXPECT_THAT(differing_fields(descriptors[0], descriptor), ElementsAre(accepted[i].field));
  }
  assembler.expect_directives_give_back(descriptors);
}

TEST_P(KernelDescriptorOn, RegisterCountsAreLlvms) {
  for (const u32 wave_size : {32, 64}) {
    Assembler assembler(GetParam(), wave_size);
    const Processor& processor = assembler.processor();
    if (!processor.has_wave_size(wave_size)) continue;
    const bool can_share = wave_size == 64 && Gfx::k10 <= processor.gfx && processor.gfx <= Gfx::k115;
    std::string source;
    for (u32 i = 1; i <= 13; ++i)
      source += assembler.block(can_share ? ".amdhsa_shared_vgpr_count 3" : "", 16 * i, std::min(8 * i, 100u), 8 * i);

    const std::vector<KernelDescriptor> descriptors = assembler.descriptors(source);
    for (u32 i = 1; i <= 13; ++i) {
      const KernelDescriptor& descriptor = descriptors.at(i - 1);
      EXPECT_EQ(descriptor.wave_size(), wave_size);
      EXPECT_EQ(descriptor.vgprs(), 16 * i);
      EXPECT_EQ(descriptor.first_agpr(), processor.has_unified_vgprs() ? 8 * i : 16 * i);
      EXPECT_GE(descriptor.sgprs(), std::min(8 * i, 100u));
      EXPECT_EQ(descriptor.field("shared_vgpr_count"), can_share ? 3 : 0);
    }
    assembler.expect_directives_give_back(descriptors);
  }
}

TEST_P(KernelDescriptorOn, EachOfThe512BitsIsInOneFieldOrReportedAsReserved) {
  const KernelDescriptor start = blank(GetParam());
  for (unsigned bit = 0; bit < 512; ++bit) {
    const KernelDescriptor flipped = with_bit_flipped(start, bit);
    const std::vector<std::string_view> fields = differing_fields(start, flipped);
    if (fields.empty()) {
      EXPECT_THAT(flipped.errors(), ElementsAre(HasSubstr("reserved"))) << bit;
      continue;
    }
    ASSERT_EQ(fields.size(), 1) << bit;
    KernelDescriptor encoded = start;
    encoded.set_field(fields[0], flipped.field(fields[0]));
    EXPECT_TRUE(std::ranges::equal(encoded.bytes(), flipped.bytes())) << bit;
  }
  EXPECT_EQ(
      find_descriptor_field("enable_private_segment", start.processor().gfx)->directive == "enable_private_segment",
      start.processor().has_architected_flat_scratch());
}

INSTANTIATE_TEST_SUITE_P(, KernelDescriptorOn, testing::ValuesIn(kGenerations),
                         [](const auto& test) { return std::string(test.param); });

// No directive sets most of these, so the positions are from LLVM's reference.
TEST(KernelDescriptor, ABitsMeaningDependsOnTheProcessor) {
  constexpr unsigned kRsrc3 = 352, kRsrc1 = 384, kRsrc2 = 416;
  const struct {
    unsigned bit;
    std::string_view on_gfx1100, on_gfx1201, on_gfx1250;  // Empty where it is reserved.
  } cases[] = {
      {kRsrc1 + 27, "", "", "flat_scratch_is_nv"},
      {kRsrc1 + 28, "", "", ""},
      {kRsrc1 + 29, "wgp_mode", "wgp_mode", ""},
      {kRsrc2 + 6, "enable_trap_handler", "enable_dynamic_vgpr", "user_sgpr_count"},
      {kRsrc3 + 11, "trap_on_end", "inst_pref_size", "inst_pref_size"},
      {kRsrc3 + 13, "", "glg_en", "glg_en"},
      {kRsrc3 + 16, "", "", "named_bar_cnt"},
      {kRsrc3 + 17, "", "", "enable_dynamic_vgpr"},
      {kRsrc3 + 18, "", "", "tcp_split"},
      {kRsrc3 + 20, "", "", "tcp_split"},
      {kRsrc3 + 21, "", "", "enable_didt_throttle"},
      {kRsrc3 + 22, "", "", ""},
      {kRsrc3 + 31, "image_op", "image_op", "image_op"},
  };
  const auto field_at = [](std::string_view processor, unsigned bit) {
    const auto fields = differing_fields(blank(processor), with_bit_flipped(blank(processor), bit));
    return fields.empty() ? "" : fields[0];
  };
  for (const auto& c : cases) {
    EXPECT_EQ(field_at("gfx1100", c.bit), c.on_gfx1100) << c.bit;
    EXPECT_EQ(field_at("gfx1201", c.bit), c.on_gfx1201) << c.bit;
    EXPECT_EQ(field_at("gfx1250", c.bit), c.on_gfx1250) << c.bit;
  }
  EXPECT_THAT(with_bit_flipped(blank("gfx900"), kRsrc1 + 29).errors(),
              ElementsAre(AllOf(HasSubstr("compute_pgm_rsrc1 bit 29"), HasSubstr("bits 31:27"), HasSubstr("gfx900"),
                                HasSubstr("wgp_mode"))));
}

TEST(KernelDescriptor, ValuesThatCannotBeLaunchedAreErrors) {
  const struct {
    const char *processor, *field;
    u64 value;
    const char* error;
  } cases[] = {
      {"gfx90a", "enable_sgpr_private_segment_buffer", 1, "user_sgpr_count is 0, but the enabled user SGPRs need 4"},
      {"gfx942", "enable_sgpr_flat_scratch_init", 1, "must be 0 on gfx942"},
      {"gfx1100", "enable_trap_handler", 1, "enable_trap_handler is 1, but must be 0"},
      {"gfx90a", "accum_offset", 2, "starts AGPRs at 12, past the 8"},
      {"gfx1030", "granulated_workitem_vgpr_count", 32, "264 VGPRs"},
      {"gfx900", "granulated_wavefront_sgpr_count", 14, "120 SGPRs"},
      {"gfx1030", "shared_vgpr_count", 1, "32-lane"},
      {"gfx900", "enable_vgpr_workitem_id", 3, "enable_vgpr_workitem_id is 3"},
      {"gfx1250", "named_bar_cnt", 5, "named_bar_cnt is 5"},
      {"gfx1250", "enable_wavefront_size32", 0, "only 32-lane"},
      {"gfx942", "group_segment_fixed_size", 65537, "at most 65536"},
  };
  for (const auto& c : cases) {
    KernelDescriptor descriptor = blank(c.processor);
    EXPECT_THAT(descriptor.errors(), IsEmpty());
    descriptor.set_field(c.field, c.value);
    EXPECT_THAT(descriptor.errors(), Contains(HasSubstr(c.error)));
  }
}

TEST(KernelDescriptor, WhatCompilersEmitIsOnlyANote) {
  KernelDescriptor descriptor = blank("gfx1030");
  descriptor.set_field("granulated_wavefront_sgpr_count", 15);
  EXPECT_THAT(descriptor.errors(), IsEmpty());
  EXPECT_THAT(descriptor.notes(), ElementsAre(HasSubstr("granulated_wavefront_sgpr_count")));
  EXPECT_THAT(assembler_directives(descriptor, "k"),
              HasSubstr("; No directive gives granulated_wavefront_sgpr_count=15"));
}

TEST(KernelDescriptor, RefusesWhatDoesNotFit) {
  EXPECT_THAT([] { blank("gfx1201").set_field("user_sgpr_count", 32); }, ThrowsMessage<Error>(HasSubstr("0 to 31")));
  EXPECT_THAT([] { blank("gfx1250").set_field("user_sgpr_count", 64); }, ThrowsMessage<Error>(HasSubstr("0 to 63")));
  EXPECT_THAT([] { blank("gfx1250").set_field("wgp_mode", 1); },
              ThrowsMessage<Error>(HasSubstr("gfx1250 has no field")));
  EXPECT_THAT([] { blank("gfx90a").set_field("tgsplit", 1); }, ThrowsMessage<Error>(HasSubstr("nearest is tg_split")));
  EXPECT_EQ(blank("gfx900").field("wgp_mode"), 0);
  EXPECT_THROW(blank("gfx900").field("no_such_field"), std::logic_error);
  const std::array<u8, 63> too_few{};
  EXPECT_THROW(KernelDescriptor(*find_processor("gfx900"), {too_few.data(), too_few.size()}), Error);
}

TEST(KernelDescriptor, TheReferencePageIsCurrent) {
  const std::string page = test::read_file(std::filesystem::path(WAVETANK_SOURCE_DIR) / "docs/descriptors.md");
  EXPECT_TRUE(page.ends_with("\n\n" + descriptor_reference())) << "End docs/descriptors.md with:\n"
                                                               << descriptor_reference();
}

}  // namespace
}  // namespace wavetank
