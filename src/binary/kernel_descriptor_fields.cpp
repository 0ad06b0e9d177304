// The layout of a kernel descriptor. Reading, writing, validation, directives and the reference page all come from this
// table. A bit that no row claims on a generation is reserved there.

#include "binary/kernel_descriptor_fields.h"

#include <fmt/core.h>

namespace wavetank {
namespace {

using enum Gfx;
using enum DescriptorField::Unit;

constexpr auto range = Generations::range;
constexpr Generations since(Gfx first) { return range(first, k1250); }

constexpr Generations kAll = since(k6);
constexpr Generations kUnified = range(k90a, k950);
constexpr Generations kPreloading = kUnified | since(k1250);
constexpr Generations kArchitectedScratch = range(k942, k950) | since(k11);
constexpr Generations kManualScratch = {kAll.bits & ~kArchitectedScratch.bits};

constexpr unsigned kRsrc3 = 44, kRsrc1 = 48, kRsrc2 = 52;

constexpr std::string_view kSetAtDispatch = "the command processor fills it in";
constexpr std::string_view kHardwareSetsUpScratch = "the hardware sets up scratch itself";

constexpr DescriptorField kFields[] = {
    {"group_segment_fixed_size", 0, 0, 32, kAll, kBytes, "group_segment_fixed_size",
     "LDS per workgroup, before any that the launch adds"},
    {"private_segment_fixed_size", 4, 0, 32, kAll, kBytes, "private_segment_fixed_size", "Scratch per work-item"},
    {"kernarg_size", 8, 0, 32, kAll, kBytes, "kernarg_size", "Size of the arguments; 0 leaves it unspecified"},
    {"kernel_code_entry_byte_offset", 16, 0, 64, kAll, kSignedBytes, "",
     "From the descriptor to the first instruction"},

    {"accum_offset", kRsrc3, 0, 6, kUnified, kAccumOffset, "accum_offset", "Where AGPRs start in the register file"},
    {"shared_vgpr_count", kRsrc3, 0, 4, range(k10, k115), kSharedVgprs, "shared_vgpr_count",
     "VGPRs that the halves of a 64-lane wave share"},
    {"inst_pref_size", kRsrc3, 4, 6, range(k11, k115), kPrefetchLines, "inst_pref_size",
     "Code to prefetch before the wave starts"},
    {"inst_pref_size", kRsrc3, 4, 8, since(k12), kPrefetchLines, "inst_pref_size",
     "Code to prefetch before the wave starts"},
    {"trap_on_start", kRsrc3, 10, 1, range(k11, k115), kFlag, "", "Enter the trap handler first", kSetAtDispatch},
    {"trap_on_end", kRsrc3, 11, 1, range(k11, k115), kFlag, "", "Enter the trap handler last", kSetAtDispatch},
    {"glg_en", kRsrc3, 13, 1, since(k12), kFlag, "", "Group launch guarantee"},
    {"named_bar_cnt", kRsrc3, 14, 3, since(k1250), kNamedBarriers, "named_barrier_count",
     "Named barriers per workgroup"},
    {"tg_split", kRsrc3, 16, 1, kUnified, kFlag, "tg_split", "A workgroup's waves may run on different CUs"},
    {"enable_dynamic_vgpr", kRsrc3, 17, 1, since(k1250), kFlag, "", "Waves ask for VGPRs as they run"},
    {"tcp_split", kRsrc3, 18, 3, since(k1250), kTcpSplit, "", "Wanted split between LDS and the vector cache"},
    {"enable_didt_throttle", kRsrc3, 21, 1, since(k1250), kFlag, "", "Throttle sudden changes in current"},
    {"image_op", kRsrc3, 31, 1, since(k11), kFlag, "", "The kernel has image instructions"},

    {"granulated_workitem_vgpr_count", kRsrc1, 0, 6, kAll, kVgprBlocks, "next_free_vgpr",
     "Vector registers per work-item"},
    {"granulated_wavefront_sgpr_count", kRsrc1, 6, 4, kAll, kSgprBlocks, "next_free_sgpr",
     "Scalar registers per wave; ignored from gfx10"},
    {"priority", kRsrc1, 10, 2, kAll, kNumber, "", "Starting priority", kSetAtDispatch},
    {"float_round_mode_32", kRsrc1, 12, 2, kAll, kRoundMode, "float_round_mode_32", "Rounding of floats"},
    {"float_round_mode_16_64", kRsrc1, 14, 2, kAll, kRoundMode, "float_round_mode_16_64",
     "Rounding of halves and doubles"},
    {"float_denorm_mode_32", kRsrc1, 16, 2, kAll, kDenormMode, "float_denorm_mode_32", "Denormal floats"},
    {"float_denorm_mode_16_64", kRsrc1, 18, 2, kAll, kDenormMode, "float_denorm_mode_16_64",
     "Denormal halves and doubles"},
    {"priv", kRsrc1, 20, 1, kAll, kFlag, "", "Start with the trap handler's privilege", kSetAtDispatch},
    {"enable_dx10_clamp", kRsrc1, 21, 1, range(k6, k115), kFlag, "dx10_clamp", "Clamping turns NaN into zero"},
    {"wg_rr_en", kRsrc1, 21, 1, since(k12), kFlag, "round_robin_scheduling",
     "Schedule waves in turn, not oldest first"},
    {"debug_mode", kRsrc1, 22, 1, kAll, kFlag, "", "Single-step", kSetAtDispatch},
    {"enable_ieee_mode", kRsrc1, 23, 1, range(k6, k115), kFlag, "ieee_mode", "Quiet signalling NaNs"},
    {"disable_perf", kRsrc1, 23, 1, since(k12), kFlag, "", "Leave out of performance counters", "it is reserved"},
    {"bulky", kRsrc1, 24, 1, kAll, kFlag, "", "One workgroup per CU", kSetAtDispatch},
    {"cdbg_user", kRsrc1, 25, 1, kAll, kFlag, "", "A flag for debugging code", kSetAtDispatch},
    {"fp16_ovfl", kRsrc1, 26, 1, since(k9), kFlag, "fp16_overflow", "Halves overflow to the largest finite value"},
    {"flat_scratch_is_nv", kRsrc1, 27, 1, since(k1250), kFlag, "", "Flat accesses to scratch are non-volatile"},
    {"wgp_mode", kRsrc1, 29, 1, range(k10, k12), kFlag, "workgroup_processor_mode",
     "A workgroup may use both CUs of a WGP"},
    {"mem_ordered", kRsrc1, 30, 1, since(k10), kFlag, "memory_ordered", "Loads and samples complete in order"},
    {"fwd_progress", kRsrc1, 31, 1, since(k10), kFlag, "forward_progress", "Every wave makes progress"},

    {"enable_private_segment", kRsrc2, 0, 1, kManualScratch, kFlag, "system_sgpr_private_segment_wavefront_offset",
     "Pass the wave's scratch offset"},
    {"enable_private_segment", kRsrc2, 0, 1, kArchitectedScratch, kFlag, "enable_private_segment", "Set up scratch"},
    {"user_sgpr_count", kRsrc2, 1, 5, range(k6, k12), kNumber, "user_sgpr_count", "SGPRs filled from the dispatch"},
    {"user_sgpr_count", kRsrc2, 1, 6, since(k1250), kNumber, "user_sgpr_count", "SGPRs filled from the dispatch"},
    {"enable_trap_handler", kRsrc2, 6, 1, range(k6, k115), kFlag, "", "A trap handler is installed", kSetAtDispatch},
    {"enable_dynamic_vgpr", kRsrc2, 6, 1, range(k12, k12), kFlag, "", "Waves ask for VGPRs as they run"},
    {"enable_sgpr_workgroup_id_x", kRsrc2, 7, 1, kAll, kFlag, "system_sgpr_workgroup_id_x", "Pass the workgroup's x"},
    {"enable_sgpr_workgroup_id_y", kRsrc2, 8, 1, kAll, kFlag, "system_sgpr_workgroup_id_y", "Pass the workgroup's y"},
    {"enable_sgpr_workgroup_id_z", kRsrc2, 9, 1, kAll, kFlag, "system_sgpr_workgroup_id_z", "Pass the workgroup's z"},
    {"enable_sgpr_workgroup_info", kRsrc2, 10, 1, kAll, kFlag, "system_sgpr_workgroup_info",
     "Pass the wave's place in its workgroup"},
    {"enable_vgpr_workitem_id", kRsrc2, 11, 2, kAll, kWorkitemIds, "system_vgpr_workitem_id", "Work-item IDs to pass"},
    {"enable_exception_address_watch", kRsrc2, 13, 1, kAll, kFlag, "", "Trap on a watched address", kSetAtDispatch},
    {"enable_exception_memory", kRsrc2, 14, 1, kAll, kFlag, "", "Trap on a memory violation", kSetAtDispatch},
    {"granulated_lds_size", kRsrc2, 15, 9, kAll, kNumber, "", "LDS blocks per workgroup", kSetAtDispatch},
    {"enable_exception_ieee_754_fp_invalid_operation", kRsrc2, 24, 1, kAll, kFlag, "exception_fp_ieee_invalid_op",
     "Trap on an invalid operation"},
    {"enable_exception_fp_denormal_source", kRsrc2, 25, 1, kAll, kFlag, "exception_fp_denorm_src",
     "Trap on a denormal operand"},
    {"enable_exception_ieee_754_fp_division_by_zero", kRsrc2, 26, 1, kAll, kFlag, "exception_fp_ieee_div_zero",
     "Trap on division by zero"},
    {"enable_exception_ieee_754_fp_overflow", kRsrc2, 27, 1, kAll, kFlag, "exception_fp_ieee_overflow",
     "Trap on overflow"},
    {"enable_exception_ieee_754_fp_underflow", kRsrc2, 28, 1, kAll, kFlag, "exception_fp_ieee_underflow",
     "Trap on underflow"},
    {"enable_exception_ieee_754_fp_inexact", kRsrc2, 29, 1, kAll, kFlag, "exception_fp_ieee_inexact",
     "Trap on an inexact result"},
    {"enable_exception_int_divide_by_zero", kRsrc2, 30, 1, kAll, kFlag, "exception_int_div_zero",
     "Trap on integer division by zero"},

    {"enable_sgpr_private_segment_buffer", 56, 0, 1, kManualScratch, kFlag, "user_sgpr_private_segment_buffer",
     "Pass the scratch buffer resource", "", 4},
    {"enable_sgpr_private_segment_buffer", 56, 0, 1, kArchitectedScratch, kFlag, "", "Pass the scratch buffer resource",
     kHardwareSetsUpScratch},
    {"enable_sgpr_dispatch_ptr", 56, 1, 1, kAll, kFlag, "user_sgpr_dispatch_ptr", "Pass the dispatch packet's address",
     "", 2},
    {"enable_sgpr_queue_ptr", 56, 2, 1, kAll, kFlag, "user_sgpr_queue_ptr", "Pass the queue's address", "", 2},
    {"enable_sgpr_kernarg_segment_ptr", 56, 3, 1, kAll, kFlag, "user_sgpr_kernarg_segment_ptr",
     "Pass the arguments' address", "", 2},
    {"enable_sgpr_dispatch_id", 56, 4, 1, kAll, kFlag, "user_sgpr_dispatch_id", "Pass the dispatch's number", "", 2},
    {"enable_sgpr_flat_scratch_init", 56, 5, 1, kManualScratch, kFlag, "user_sgpr_flat_scratch_init",
     "Pass what flat scratch is set up from", "", 2},
    {"enable_sgpr_flat_scratch_init", 56, 5, 1, kArchitectedScratch, kFlag, "", "Pass what flat scratch is set up from",
     kHardwareSetsUpScratch},
    {"enable_sgpr_private_segment_size", 56, 6, 1, kAll, kFlag, "user_sgpr_private_segment_size",
     "Pass the scratch size", "", 1},
    {"enable_wavefront_size32", 56, 10, 1, since(k10), kFlag, "wavefront_size32", "Waves have 32 lanes, not 64"},
    {"uses_dynamic_stack", 56, 11, 1, kAll, kFlag, "uses_dynamic_stack", "The stack's size is not known"},
    {"kernarg_preload_spec_length", 58, 0, 7, kPreloading, kNumber, "user_sgpr_kernarg_preload_length",
     "Dwords of arguments to load into SGPRs", "", 1},
    {"kernarg_preload_spec_offset", 58, 7, 9, kPreloading, kNumber, "user_sgpr_kernarg_preload_offset",
     "The first of those dwords"},
};

// A generation is named after its first member, so the end of a range needs the last member's name.
constexpr struct {
  std::string_view first, last;
} kGenerationNames[] = {
    {"gfx6", "gfx6"},     {"gfx7", "gfx7"},     {"gfx8", "gfx8"},     {"gfx9", "gfx904"},     {"gfx906", "gfx906"},
    {"gfx908", "gfx908"}, {"gfx90a", "gfx90a"}, {"gfx942", "gfx942"}, {"gfx950", "gfx950"},   {"gfx10", "gfx101x"},
    {"gfx103x", "gfx10"}, {"gfx11", "gfx110x"}, {"gfx115x", "gfx11"}, {"gfx120x", "gfx120x"}, {"gfx125x", "gfx125x"},
};
static_assert(std::size(kGenerationNames) == u8(k1250) + 1);

}  // namespace

std::string to_string(Generations generations) {
  if (generations.bits == kAll.bits) return "all";
  std::string text;
  for (u8 first = 0; first <= u8(k1250); ++first) {
    if (!generations.has(Gfx(first))) continue;
    u8 last = first;
    while (generations.has(Gfx(last + 1))) ++last;
    const std::string_view from = kGenerationNames[first].first, to = kGenerationNames[last].last;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", from);
    if (from != to) text += fmt::format(" to {}", to);
    first = last;
  }
  return text;
}

std::span<const DescriptorField> descriptor_fields() { return kFields; }

const DescriptorField* find_descriptor_field(std::string_view name, Gfx gfx) {
  for (const DescriptorField& field : kFields)
    if (field.name == name && field.generations.has(gfx)) return &field;
  return nullptr;
}

Generations generations_with_field(std::string_view name) {
  Generations generations;
  for (const DescriptorField& field : kFields)
    if (field.name == name) generations = generations | field.generations;
  return generations;
}

std::string describe_descriptor_bits(unsigned first_bit, unsigned width) {
  const unsigned word = first_bit / 32 * 4;
  const std::string_view owner = word == kRsrc1   ? "compute_pgm_rsrc1 "
                                 : word == kRsrc2 ? "compute_pgm_rsrc2 "
                                 : word == kRsrc3 ? "compute_pgm_rsrc3 "
                                                  : "";
  const unsigned low = owner.empty() ? first_bit : first_bit % 32;
  return width == 1 ? fmt::format("{}bit {}", owner, low) : fmt::format("{}bits {}:{}", owner, low + width - 1, low);
}

}  // namespace wavetank
