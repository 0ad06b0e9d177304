#include "exec/lower/matrix_opcodes.h"

#include <fmt/core.h>

namespace wavetank {
namespace {

using enum MatrixElement;
using enum MatrixFamily;
using enum MatrixOpcode::Trait;

struct Row {
  std::string_view name;  // With a place for the shape. One that ends in "_" is followed by each pair of 8-bit floats.
  MatrixFamily family;
  MatrixElement factors, d;
  u8 traits;
  std::array<MatrixShape, 5> shapes;
};

// clang-format off
constexpr Row kRows[] = {
    {"v_mfma_f64_{}f64",           kMfma, kF64,  kF64, 0, {{{16, 16, 4}, {4, 4, 4}}}},
    {"v_mfma_f32_{}f32",           kMfma, kF32,  kF32, 0, {{{32, 32, 1}, {16, 16, 1}, {4, 4, 1}, {32, 32, 2}, {16, 16, 4}}}},
    {"v_mfma_f32_{}f16",           kMfma, kF16,  kF32, 0, {{{32, 32, 4}, {16, 16, 4}, {4, 4, 4}, {32, 32, 8}, {16, 16, 16}}}},
    {"v_mfma_f32_{}bf16",          kMfma, kBf16, kF32, 0, {{{32, 32, 2}, {16, 16, 2}, {4, 4, 2}, {32, 32, 4}, {16, 16, 8}}}},
    {"v_mfma_f32_{}bf16_1k",       kMfma, kBf16, kF32, 0, {{{32, 32, 4}, {16, 16, 4}, {4, 4, 4}, {32, 32, 8}, {16, 16, 16}}}},
    {"v_mfma_i32_{}i8",            kMfma, kI8,   kI32, 0, {{{32, 32, 4}, {16, 16, 4}, {4, 4, 4}, {32, 32, 8}, {16, 16, 16}}}},
    {"v_mfma_f32_{}_xf32",         kMfma, kF32,  kF32, kXf32, {{{32, 32, 4}, {16, 16, 8}}}},
    {"v_mfma_f32_{}_f16",          kMfma, kF16,  kF32, 0, {{{32, 32, 16}, {16, 16, 32}}}},
    {"v_mfma_f32_{}_bf16",         kMfma, kBf16, kF32, 0, {{{32, 32, 16}, {16, 16, 32}}}},
    {"v_mfma_f32_{}_",             kMfma, kFp8,  kF32, 0, {{{32, 32, 16}, {16, 16, 32}}}},
    {"v_mfma_i32_{}_i8",           kMfma, kI8,   kI32, 0, {{{32, 32, 16}, {16, 16, 32}, {32, 32, 32}, {16, 16, 64}}}},
    {"v_mfma_f32_{}_f8f6f4",       kMfma, kFp8,  kF32, kChoosesTypes, {{{32, 32, 64}, {16, 16, 128}}}},
    {"v_mfma_scale_f32_{}_f8f6f4", kMfma, kFp8,  kF32, kChoosesTypes | kScaledBy32, {{{32, 32, 64}, {16, 16, 128}}}},
    {"v_smfmac_f32_{}_f16",        kMfma, kF16,  kF32, kSparse, {{{32, 32, 16}, {16, 16, 32}, {32, 32, 32}, {16, 16, 64}}}},
    {"v_smfmac_f32_{}_bf16",       kMfma, kBf16, kF32, kSparse, {{{32, 32, 16}, {16, 16, 32}, {32, 32, 32}, {16, 16, 64}}}},
    {"v_smfmac_f32_{}_",           kMfma, kFp8,  kF32, kSparse, {{{32, 32, 32}, {16, 16, 64}, {32, 32, 64}, {16, 16, 128}}}},
    {"v_smfmac_i32_{}_i8",         kMfma, kI8,   kI32, kSparse, {{{32, 32, 32}, {16, 16, 64}, {32, 32, 64}, {16, 16, 128}}}},

    {"v_wmma_f32_{}_f16",     kWmma12, kF16,  kF32,  0, {{{16, 16, 16}}}},
    {"v_wmma_f16_{}_f16",     kWmma12, kF16,  kF16,  0, {{{16, 16, 16}}}},
    {"v_wmma_f32_{}_bf16",    kWmma12, kBf16, kF32,  0, {{{16, 16, 16}}}},
    {"v_wmma_bf16_{}_bf16",   kWmma12, kBf16, kBf16, 0, {{{16, 16, 16}}}},
    {"v_wmma_f32_{}_",        kWmma12, kFp8,  kF32,  0, {{{16, 16, 16}}}},
    {"v_wmma_i32_{}_iu8",     kWmma12, kI8,   kI32,  0, {{{16, 16, 16}}}},
    {"v_wmma_i32_{}_iu4",     kWmma12, kI4,   kI32,  0, {{{16, 16, 16}, {16, 16, 32}}}},
    {"v_swmmac_f32_{}_f16",   kWmma12, kF16,  kF32,  kSparse, {{{16, 16, 32}}}},
    {"v_swmmac_f16_{}_f16",   kWmma12, kF16,  kF16,  kSparse, {{{16, 16, 32}}}},
    {"v_swmmac_f32_{}_bf16",  kWmma12, kBf16, kF32,  kSparse, {{{16, 16, 32}}}},
    {"v_swmmac_bf16_{}_bf16", kWmma12, kBf16, kBf16, kSparse, {{{16, 16, 32}}}},
    {"v_swmmac_f32_{}_",      kWmma12, kFp8,  kF32,  kSparse, {{{16, 16, 32}}}},
    {"v_swmmac_i32_{}_iu8",   kWmma12, kI8,   kI32,  kSparse, {{{16, 16, 32}}}},
    {"v_swmmac_i32_{}_iu4",   kWmma12, kI4,   kI32,  kSparse, {{{16, 16, 32}, {16, 16, 64}}}},

    {"v_wmma_f32_{}_f32",            kWmma1250, kF32,  kF32,  0, {{{16, 16, 4}}}},
    {"v_wmma_f32_{}_f16",            kWmma1250, kF16,  kF32,  0, {{{16, 16, 32}}}},
    {"v_wmma_f16_{}_f16",            kWmma1250, kF16,  kF16,  0, {{{16, 16, 32}}}},
    {"v_wmma_f32_{}_bf16",           kWmma1250, kBf16, kF32,  0, {{{16, 16, 32}}}},
    {"v_wmma_bf16_{}_bf16",          kWmma1250, kBf16, kBf16, 0, {{{16, 16, 32}}}},
    {"v_wmma_bf16f32_{}_bf16",       kWmma1250, kBf16, kBf16, kFromF32, {{{16, 16, 32}}}},
    {"v_wmma_f32_{}_",               kWmma1250, kFp8,  kF32,  0, {{{16, 16, 64}, {16, 16, 128}}}},
    {"v_wmma_f16_{}_",               kWmma1250, kFp8,  kF16,  0, {{{16, 16, 64}, {16, 16, 128}}}},
    {"v_wmma_i32_{}_iu8",            kWmma1250, kI8,   kI32,  0, {{{16, 16, 64}}}},
    {"v_wmma_f32_{}_f8f6f4",         kWmma1250, kFp8,  kF32,  kChoosesTypes, {{{16, 16, 128}}}},
    {"v_wmma_scale_f32_{}_f8f6f4",   kWmma1250, kFp8,  kF32,  kChoosesTypes | kScaledBy32, {{{16, 16, 128}}}},
    {"v_wmma_scale16_f32_{}_f8f6f4", kWmma1250, kFp8,  kF32,  kChoosesTypes | kScaledBy16, {{{16, 16, 128}}}},
    {"v_wmma_f32_{}_f4",             kWmma1250, kFp4,  kF32,  0, {{{32, 16, 128}}}},
    {"v_wmma_scale_f32_{}_f4",       kWmma1250, kFp4,  kF32,  kScaledBy32, {{{32, 16, 128}}}},
    {"v_wmma_scale16_f32_{}_f4",     kWmma1250, kFp4,  kF32,  kScaledBy16, {{{32, 16, 128}}}},
    {"v_swmmac_f32_{}_f16",          kWmma1250, kF16,  kF32,  kSparse, {{{16, 16, 64}}}},
    {"v_swmmac_f16_{}_f16",          kWmma1250, kF16,  kF16,  kSparse, {{{16, 16, 64}}}},
    {"v_swmmac_f32_{}_bf16",         kWmma1250, kBf16, kF32,  kSparse, {{{16, 16, 64}}}},
    {"v_swmmac_bf16_{}_bf16",        kWmma1250, kBf16, kBf16, kSparse, {{{16, 16, 64}}}},
    {"v_swmmac_bf16f32_{}_bf16",     kWmma1250, kBf16, kBf16, kSparse | kFromF32, {{{16, 16, 64}}}},
    {"v_swmmac_f32_{}_",             kWmma1250, kFp8,  kF32,  kSparse, {{{16, 16, 128}}}},
    {"v_swmmac_f16_{}_",             kWmma1250, kFp8,  kF16,  kSparse, {{{16, 16, 128}}}},
    {"v_swmmac_i32_{}_iu8",          kWmma1250, kI8,   kI32,  kSparse, {{{16, 16, 128}}}},
};
// clang-format on

}  // namespace

std::vector<MatrixOpcode> matrix_opcodes() {
  constexpr std::pair<std::string_view, MatrixElement> kByteFloats[] = {{"fp8", kFp8}, {"bf8", kBf8}};
  std::vector<MatrixOpcode> opcodes;
  for (const Row& row : kRows) {
    for (const MatrixShape& shape : row.shapes) {
      if (shape.m == 0) break;
      const std::string name = fmt::format(fmt::runtime(row.name), fmt::format("{}x{}x{}", shape.m, shape.n, shape.k));
      if (!name.ends_with('_')) {
        opcodes.push_back({name, row.family, shape, row.factors, row.factors, row.d, row.traits});
        continue;
      }
      for (const auto& [a_name, a] : kByteFloats)
        for (const auto& [b_name, b] : kByteFloats)
          opcodes.push_back({fmt::format("{}{}_{}", name, a_name, b_name), row.family, shape, a, b, row.d, row.traits});
    }
  }
  return opcodes;
}

}  // namespace wavetank
