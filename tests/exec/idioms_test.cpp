// Each idiom as a compiler writes it: that it becomes one step, and that the step computes what the source asked for.
// random_programs_test.cpp mixes them with other instructions.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "exec/lower/fusion.h"
#include "exec/lower/simplify.h"
#include "exec/prepared_kernel.h"
#include "lane_model.h"
#include "support/gpu_inputs.h"
#include "translation.h"

namespace wavetank::test {
namespace {

struct Written {
  const char* steps;  // The vector operations that are left.
  Model model;
};

// Of `divisor`, into v16.
std::string reciprocal(const std::string& divisor) {
  return fmt::format(
      "v_cvt_f32_u32 v16, {0} ; v_sub_u32 v17, 0, {0} ; v_rcp_iflag_f32 v16, v16 ; v_mul_f32 v16, 0x4f7ffffe, v16 ; "
      "v_cvt_u32_f32 v16, v16 ; v_mul_lo_u32 v17, v17, v16 ; v_mul_hi_u32 v17, v16, v17 ; v_add_u32 v16, v16, v17 ; ",
      divisor);
}

// Leaves the quotient in v16 and the remainder in v18, unless nothing reads them.
std::string division(const std::string& dividend, const std::string& divisor, bool wants_quotient) {
  const std::string quotient = "v_add_u32 v19, 1, v16 ; v_cndmask_b32 v16, v16, v19, s[16:17] ; ";
  const std::string remainder =
      fmt::format("v_subrev_u32 v19, {}, v18 ; v_cndmask_b32 v18, v18, v19, s[16:17] ; ", divisor);
  const std::string test = fmt::format("v_cmp_le_u32 s[16:17], {}, v18 ; ", divisor);
  return reciprocal(divisor) +
         fmt::format("v_mul_hi_u32 v16, {0}, v16 ; v_mul_lo_u32 v18, v16, {1} ; v_sub_u32 v18, {0}, v18 ; ", dividend,
                     divisor) +
         test + (wants_quotient ? quotient : "") + remainder + test + (wants_quotient ? quotient : remainder);
}

// With no divisor the reciprocal is all ones, so the first quotient is one less than the dividend. Both corrections
// apply.
u32 quotient(u32 a, u32 b) { return b != 0 ? a / b : std::max(a, 1u) + 1; }
u32 magnitude(i32 a) { return u32(std::abs(i64{a})); }
u32 signed_quotient(i32 a, i32 b) { return quotient(magnitude(a), magnitude(b)) * ((a < 0) == (b < 0) ? 1 : ~0u); }

std::vector<Written> integer_idioms() {
  const std::string magnitudes_by_llvm_15 =
      "v_ashrrev_i32 v20, 31, v2 ; v_add_u32 v22, v2, v20 ; v_xor_b32 v22, v22, v20 ; "
      "v_ashrrev_i32 v21, 31, v4 ; v_add_u32 v23, v4, v21 ; v_xor_b32 v23, v23, v21 ; ";
  const std::string magnitudes_by_llvm_22 =
      "v_sub_u32 v22, 0, v2 ; v_max_i32 v22, v22, v2 ; v_sub_u32 v23, 0, v4 ; v_max_i32 v23, v4, v23 ; ";
  return {
      {"reciprocal quotient v_mov_b32",
       {division("v2", "v4", true) + "v_mov_b32 v0, v16", [](u32 a, u32 b) { return quotient(a, b); }}},
      {"reciprocal remainder v_mov_b32",
       {division("v2", "v4", false) + "v_mov_b32 v0, v18", [](u32 a, u32 b) { return b != 0 ? a % b : a; }}},
      // A divisor that is known to be the same for all lanes has its reciprocal worked out once.
      {"reciprocal quotient v_mov_b32",
       {"s_movk_i32 s20, 1000 ; " + division("v2", "s20", true) + "v_mov_b32 v0, v16", [](u32 a) { return a / 1000; }}},
      // The dividend is overwritten, so it takes a copy.
      {"v_mov_b32 reciprocal v_mov_b32 v_mov_b32 quotient v_mov_b32 v_add_u32",
       {[] {
          std::string code = "v_mov_b32 v20, v2 ; " + division("v20", "v4", true);
          return code.insert(code.find("v_cmp"), "v_mov_b32 v20, 7 ; ") + "v_mov_b32 v0, v16 ; v_add_u32 v0, v0, v20";
        }(),
        [](u32 a, u32 b) { return quotient(a, b) + 7; }}},
      {"magnitude v_ashrrev_i32 magnitude reciprocal quotient with_sign_of_and",
       {magnitudes_by_llvm_15 + division("v22", "v23", true) +
            "v_xor_b32 v20, v20, v21 ; v_xor_b32 v16, v16, v20 ; v_sub_u32 v0, v16, v20",
        [](i32 a, i32 b) { return signed_quotient(a, b); }}},
      {"magnitude magnitude reciprocal quotient with_sign_of_both",
       {magnitudes_by_llvm_22 + division("v22", "v23", true) +
            "v_xor_b32 v20, v2, v4 ; v_ashrrev_i32 v20, 31, v20 ; v_xor_b32 v16, v16, v20 ; v_sub_u32 v0, v16, v20",
        [](i32 a, i32 b) { return signed_quotient(a, b); }}},
      {"magnitude magnitude reciprocal remainder with_sign_of_both",
       {magnitudes_by_llvm_22 + division("v22", "v23", false) +
            "v_ashrrev_i32 v20, 31, v2 ; v_xor_b32 v18, v18, v20 ; v_sub_u32 v0, v18, v20",
        [](i32 a, i32 b) { return i32(b != 0 ? i64{a} % b : a); }}},
      {"sub_product",
       {"v_mul_lo_u32 v16, v4, v6 ; v_sub_u32 v0, v2, v16", [](u32 a, u32 b, u32 c) { return a - b * c; }}},
      {"mad_lo_u32",
       {"v_mul_lo_u32 v16, v2, v4 ; v_add_u32 v0, v6, v16", [](u32 a, u32 b, u32 c) { return a * b + c; }}},
      {"v_add3_u32", {"v_add_u32 v16, v2, v4 ; v_add_u32 v0, v16, v6", [](u32 a, u32 b, u32 c) { return a + b + c; }}},
      {"v_lshl_add_u64",
       {"v_lshlrev_b64 v[16:17], 3, v[2:3] ; v_add_co_u32 v0, s[16:17], v4, v16 ; "
        "v_addc_co_u32 v1, s[16:17], v5, v17, s[16:17]",
        [](u64 index, u64 base) { return base + index * 8; }}},
      // v_lshl_add_u64 cannot shift that far.
      {"v_lshlrev_b64 add_u64",
       {"v_lshlrev_b64 v[16:17], 5, v[2:3] ; v_add_co_u32 v0, s[16:17], v4, v16 ; "
        "v_addc_co_u32 v1, s[16:17], v5, v17, s[16:17]",
        [](u64 index, u64 base) { return base + index * 32; }}},
      {"v_mov_b32 element_address",
       {"v_mov_b32 v18, v2 ; v_ashrrev_i32 v19, 31, v18 ; v_lshlrev_b64 v[16:17], 2, v[18:19] ; "
        "v_add_co_u32 v0, s[16:17], v4, v16 ; v_addc_co_u32 v1, s[16:17], v5, v17, s[16:17]",
        [](i32 index, u64 base) { return base + u64(i64{index} * 4); }}},
  };
}

std::vector<Written> pairs_of_doubles() {
  return {
      {"mul_add",
       {"v_mul_f64 v[16:17], v[2:3], v[4:5] ; v_add_f64 v[0:1], -v[6:7], v[16:17]",
        [](f64 a, f64 b, f64 c) { return a * b - c; }}},
      {"add_mul",
       {"v_add_f64 v[16:17], v[2:3], -v[4:5] ; v_mul_f64 v[0:1], v[16:17], |v[6:7]|",
        [](f64 a, f64 b, f64 c) { return (a - b) * std::abs(c); }}},
      {"add_add",
       {"v_add_f64 v[16:17], v[2:3], v[4:5] ; v_add_f64 v[0:1], v[6:7], v[16:17]",
        [](f64 a, f64 b, f64 c) { return a + b + c; }}},
      {"mul_mul",
       {"v_mul_f64 v[16:17], v[2:3], 0.5 ; v_mul_f64 v[0:1], v[16:17], 4.0", [](f64 a) { return a * 0.5 * 4; }}},
      // The step has no modifiers for the value in between.
      {"v_mul_f64 v_add_f64",
       {"v_mul_f64 v[16:17], v[2:3], v[4:5] ; v_add_f64 v[0:1], v[6:7], |v[16:17]|",
        [](f64 a, f64 b, f64 c) { return c + std::abs(a * b); }}},
      // The product would be worked out twice.
      {"v_mul_f64 add_add",
       {"v_mul_f64 v[16:17], v[2:3], v[4:5] ; v_add_f64 v[18:19], v[6:7], v[16:17] ; "
        "v_add_f64 v[0:1], v[18:19], v[16:17]",
        [](f64 a, f64 b, f64 c) { return c + a * b + a * b; }}},
  };
}

// Compilers first scale the operand into a range like this one.
Written square_root() {
  return {
      "v_mov_b32 v_or_b32 v_and_b32 refined_root",
      {"v_mov_b32 v24, v2 ; v_or_b32 v25, 0x20000000, v3 ; v_and_b32 v25, 0x3fffffff, v25 ; "
       "v_rsq_f64 v[16:17], v[24:25] ; v_mul_f64 v[18:19], v[24:25], v[16:17] ; v_mul_f64 v[16:17], v[16:17], 0.5 ; "
       "v_fma_f64 v[20:21], -v[16:17], v[18:19], 0.5 ; v_fma_f64 v[18:19], v[18:19], v[20:21], v[18:19] ; "
       "v_fma_f64 v[16:17], v[16:17], v[20:21], v[16:17] ; v_fma_f64 v[20:21], -v[18:19], v[18:19], v[24:25] ; "
       "v_fma_f64 v[18:19], v[20:21], v[16:17], v[18:19] ; v_fma_f64 v[20:21], -v[18:19], v[18:19], v[24:25] ; "
       "v_fma_f64 v[0:1], v[20:21], v[16:17], v[18:19]",
       [](u64 bits) { return std::sqrt(value_from<f64>((bits | u64{1} << 61) & ~u64{0} >> 2)); }}};
}

std::vector<Model> models_of(const std::vector<Written>& idioms) {
  std::vector<Model> models;
  models.reserve(idioms.size());
  for (const Written& idiom : idioms) models.push_back(idiom.model);
  return models;
}

std::string vector_operations_left(const Kernel& kernel) {
  constexpr size_t kLongestInstruction = 12;
  const CodeTraits& traits = kernel.program.traits();
  const auto fetch = [](u64 pc) { return std::span<const u8>(host_pointer(pc), kLongestInstruction); };
  FlowGraph graph(traits, find_sites(Decoder(*traits.processor, traits.lanes), traits, fetch, kernel.entry,
                                     [](u64) { return false; }));
  simplify(graph, KnownMode::of(traits.initial_mode));
  fuse_idioms(graph, live_after_blocks(graph));
  std::vector<std::string_view> names;
  for (const Site& site : graph.sites)
    if (site.instruction->format >= Format::kVop1 && site.instruction->format < Format::kDs)
      names.push_back(site.instruction->opcode->operation);
  return fmt::format("{}", fmt::join(names, " "));
}

TEST(Idioms, BecomeOneStep) {
  std::vector<Written> idioms = integer_idioms();
  for (const Written& pair : pairs_of_doubles()) idioms.push_back(pair);
  idioms.push_back(square_root());
  for (const char* target : {"gfx90a", "gfx1100"}) {
    std::vector<KernelText> texts;
    texts.reserve(idioms.size());
    for (const Written& idiom : idioms)
      texts.push_back({translated(idiom.model.instruction + " ; ds_write_b64 v8, v[0:1]", target).value()});
    Gpu gpu(1, target);
    const std::vector<u64> kernels = gpu.load(texts);
    for (size_t i = 0; i < idioms.size(); ++i)
      EXPECT_EQ(vector_operations_left(*gpu.prepare(kernels[i]).kernel), idioms[i].steps) << target << texts[i].code;
  }
}

// An instruction may read only so many scalars and constants, so parts of a division get copies of them.
TEST(Idioms, DivisionsAreFoundThroughCopies) {
  constexpr const char* kSource = R"(
    kernel void k(global double* out, double a, double b) {
      const uint x = __builtin_amdgcn_workitem_id_x();
      out[x] = out[x] * (a / b) + 3.3 / a + __builtin_fabs(out[x + 64]) / -b;
    })";
  for (const char* target : {"gfx900", "gfx90a", "gfx942", "gfx1100"}) {
    Gpu gpu(1, target);
    GpuInputs inputs;
    const std::span<f64> out = gpu.allocate<f64>(128), arguments = gpu.allocate<f64>(4);
    std::ranges::fill(out, -5);
    std::ranges::copy(std::array{std::bit_cast<f64>(address_of(out)), 7.0, 3.0}, arguments.begin());
    const Launch launch =
        gpu.prepare(gpu.load_file(inputs.opencl(kSource, target, {"-ffp-contract=off"}))[0], address_of(arguments));
    EXPECT_EQ(vector_operations_left(*launch.kernel).find("v_div"), std::string::npos) << target;
    gpu.finish(launch);
    EXPECT_EQ(out[1], -5 * (7.0 / 3) + 3.3 / 7 + 5.0 / -3) << target;
  }
}

// Before gfx10, clang also writes the rounding mode of f64 here, with the value that it has.
TEST(Idioms, DivisionsAreFoundWhereTheCompilerChangesTheMode) {
  constexpr const char* kSource = R"(
    kernel void k(global float* singles, global double* doubles, int count) {
      for (int i = __builtin_amdgcn_workitem_id_x(); i < count; i += 64) {
        singles[i] /= singles[i + count];
        doubles[i] /= doubles[i + count];
      }
    })";
  for (const char* target : {"gfx90a", "gfx1100"}) {
    Gpu gpu(1, target);
    GpuInputs inputs;
    const std::string file =
        inputs.opencl(kSource, target, {"-cl-fp32-correctly-rounded-divide-sqrt", "-cl-denorms-are-zero"});
    const Launch launch = gpu.prepare(gpu.load_file(file)[0]);
    ASSERT_FALSE(launch.kernel->program.traits().initial_mode.keeps_denormal_inputs(Precision::kSingle));
    const std::string left = vector_operations_left(*launch.kernel);
    EXPECT_NE(left.find("divide_f32"), std::string::npos) << target;
    EXPECT_EQ(left.find("v_div"), std::string::npos) << target << ": " << left;
  }
}

TEST(Idioms, ComputeWhatTheHostDoes) {
  const Targets targets = {"gfx90a", "gfx1100"};
  const u32 nearest = WaveState().mode, upwards = nearest | 0x5;
  check_vector_models(models_of(integer_idioms()), nearest, 24, targets);
  check_vector_models(models_of(pairs_of_doubles()), {nearest, upwards}, 24, targets);
  check_vector_models({square_root().model}, nearest, 24, targets);
}

TEST(Idioms, ComputeThatOnRamps) { check_models_on_ramps(models_of(integer_idioms())); }

}  // namespace
}  // namespace wavetank::test
