// Usage: matrix_bench PROCESSOR.co...
// Times product.hip on one thread against OpenBLAS's sgemm, and checks that the two agree.
#include <cblas.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <random>

#include "binary/input_file.h"
#include "launch/launcher.h"

namespace wavetank {
namespace {

constexpr int kSize = 1024, kTile = 128, kWorkitems = 256, kRounds = 5;
constexpr size_t kElements = size_t{kSize} * kSize;

struct Matrix {
  explicit Matrix(unsigned seed) {
    std::mt19937 generator(seed);
    std::uniform_real_distribution<f32> between(-1, 1);
    for (size_t i = 0; i < kElements; ++i) singles.push_back(halves.emplace_back(between(generator)));
  }

  std::vector<_Float16> halves;
  std::vector<f32> singles;
};

// CPU time, which other work on the machine disturbs less than it does the clock's.
template <typename Work>
f64 milliseconds_of(Work work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * f64(std::clock() - start) / CLOCKS_PER_SEC;
}

bool compare(const std::filesystem::path& code_object, const Matrix& a, const Matrix& b) {
  const std::string processor = code_object.stem();
  Launcher gpu(Settings{.devices = find_devices(processor), .threads = 1});
  gpu.load(map_file(code_object).bytes);
  const u64 c = gpu.allocate(kElements * sizeof(f32));
  const std::vector<Argument> arguments = {gpu.upload(a.halves), gpu.upload(b.halves), c, kSize, kSize};
  const LaunchShape shape{.grid = {kSize / kTile, kSize / kTile, 1}, .block = {kWorkitems, 1, 1}};

  std::vector<f32> expected(kElements);
  f64 host = INFINITY, device = INFINITY;
  for (int round = 0; round < kRounds; ++round) {
    host = std::min(host, milliseconds_of([&] {
                      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, kSize, kSize, kSize, 1, a.singles.data(),
                                  kSize, b.singles.data(), kSize, 0, expected.data(), kSize);
                    }));
    device = std::min(device, milliseconds_of([&] { gpu.launch("product", shape, arguments); }));
  }

  // Sums are about 10. Their order moves them by 1e-4 at most, and a missing product by 0.25 on average.
  const bool right = std::ranges::equal(gpu.download<f32>(c, kElements), expected,
                                        [](f32 ours, f32 theirs) { return std::abs(ours - theirs) < 1e-3f; });
  fmt::print("{:<12}{:>12.1f}{:>12.1f}{:>8.1f}{}\n", processor, host, device, device / host, right ? "" : "  WRONG");
  return right;
}

}  // namespace
}  // namespace wavetank

int main(int argc, char** argv) try {
  openblas_set_num_threads(1);
  fmt::print("{0} x {0} x {0}, against OpenBLAS's kernels for {1}\n", wavetank::kSize, openblas_get_corename());
  fmt::print("{:<12}{:>12}{:>12}{:>8}\n", "processor", "sgemm ms", "wavetank ms", "ratio");
  const wavetank::Matrix a(1), b(2);
  bool right = true;
  for (int i = 1; i < argc; ++i) right &= wavetank::compare(argv[i], a, b);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
