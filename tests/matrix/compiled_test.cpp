#include <gtest/gtest.h>

#include "support/gpu_inputs.h"
#include "trial.h"

namespace wavetank::test {
namespace {

TEST(CompiledProduct, OfTheBenchmarkEqualsTheHosts) {
  constexpr int kRows = 128, kColumns = 256, kDepth = 64;
  std::vector<f32> a(kRows * kDepth), b(kColumns * kDepth), expected(kRows * kColumns);
  for (std::vector<f32>* factors : {&a, &b})
    for (f32& factor : *factors) factor = f32(random_below(17)) - 8;
  for (int i = 0; i < kRows * kColumns; ++i)
    for (int k = 0; k < kDepth; ++k) expected[i] += a[i / kColumns * kDepth + k] * b[i % kColumns * kDepth + k];

  for (const char* target : {"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"}) {
    Gpu gpu(1, target);
    const auto upload = [&](const std::vector<f32>& factors) {
      const std::span<_Float16> halves = gpu.allocate<_Float16>(factors.size());
      std::ranges::copy(factors, halves.begin());
      return address_of(halves);
    };
    const std::span<f32> c = gpu.allocate<f32>(expected.size());
    const std::span<u64> arguments = gpu.allocate<u64>(4);
    std::ranges::copy(std::array{upload(a), upload(b), address_of(c), u64{kDepth} << 32 | kColumns}, arguments.begin());

    GpuInputs inputs;
    const u64 kernel = gpu.load_file(inputs.hip_code_object(read_file(PRODUCT_KERNEL), target)).at(0);
    Launch launch = gpu.prepare(kernel, address_of(arguments));
    launch.workgroup = {256, 1, 1};
    launch.grid = {256 * kColumns / 128, kRows / 128, 1};
    launch.lds_bytes = 32 << 10;
    gpu.finish(std::move(launch));
    EXPECT_TRUE(std::ranges::equal(c, expected)) << target;
  }
}

}  // namespace
}  // namespace wavetank::test
