#include "exec/lower/left_out.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <span>

namespace wavetank {
namespace {

struct LeftOut {
  const char* operations;  // A shell pattern. The first row that matches holds.
  std::string_view what;
};

constexpr std::string_view kRayTracing = "a ray-tracing instruction", kGraphics = "a graphics instruction",
                           kUndocumented = "whose effect no public source gives";

constexpr LeftOut kNotCompute[] = {
    {"image_bvh*", kRayTracing},
    {"ds_bvh_*", kRayTracing},
    {"image_*", "an image instruction"},
    {"exp", kGraphics},
    {"v_interp_*", kGraphics},
    {"lds_*_load", kGraphics},
    {"ds_*_gs_reg_rtn", kGraphics},
    {"s_endpgm_ordered_ps_done", kGraphics},
    {"v_screen_partition_4se_b32", kGraphics},
};

// These count against the share of compute instructions that is implemented.
constexpr LeftOut kCompute[] = {
    {"s_rfe_*", "which returns from a trap handler"},
    {"s_sendmsghalt", "which halts for a debugger"},
    {"ds_ordered_count", "which needs GDS, and HSA gives no kernel any"},
    {"v_*_ld_scale*", "unless the matrix product that it scales follows it"},
    {"tensor_save", kUndocumented},
    {"tensor_stop", kUndocumented},
};

const LeftOut* row_for(std::span<const LeftOut> table, const Opcode& opcode) {
  const std::string name(opcode.operation);
  const auto row =
      std::ranges::find_if(table, [&](const LeftOut& r) { return fnmatch(r.operations, name.c_str(), 0) == 0; });
  return row == table.end() ? nullptr : &*row;
}

}  // namespace

bool is_compute(const Opcode& opcode) { return row_for(kNotCompute, opcode) == nullptr; }

std::string describe_left_out(const Opcode& opcode) {
  const LeftOut* row = row_for(kNotCompute, opcode);
  if (row == nullptr) row = row_for(kCompute, opcode);
  return fmt::format("{}, {}", opcode.mnemonic, row != nullptr ? row->what : "which is not implemented");
}

}  // namespace wavetank
