#include "host.h"

#include <cstdlib>
#include <cstring>

namespace wavetank::bench {
namespace {

template <Extent kSize>
struct HostBlock {
  static constexpr int kWaveSize = 64;
  Extent origin;

  struct Floats {
    alignas(64) float values[kSize.x * kSize.y];
    float& operator[](Item i) { return values[i.local_y * kSize.x + i.local_x]; }
  };

  KERNEL_CODE void each(auto body) const {
    if constexpr (kSize.y == 1) {
#pragma clang loop vectorize(assume_safety)
      for (int x = 0; x < kSize.x; ++x) [[clang::always_inline]]
        body(Item{origin.x + x, origin.y, x, 0});
    } else {
      for (int y = 0; y < kSize.y; ++y) {
        // A row is so short that it would be unrolled before the vectoriser saw it.
#pragma clang loop vectorize(assume_safety) unroll(disable)
        for (int x = 0; x < kSize.x; ++x) [[clang::always_inline]]
          body(Item{origin.x + x, origin.y + y, x, y});
      }
    }
  }
  KERNEL_CODE void first_of_each(int items, auto body) const {
    for (int x = 0; x < kSize.x; x += items) [[clang::always_inline]]
      body(Item{origin.x + x, origin.y, x, 0});
  }
  void barrier() const {}
  // Lanes that would read past the end of their wave keep their own value.
  KERNEL_CODE Floats shuffle_down(const Floats& from, int distance) const {
    const int moved = kWaveSize - distance;
    Floats to;
    for (int wave = 0; wave < kSize.x * kSize.y; wave += kWaveSize) {
      std::memcpy(to.values + wave, from.values + wave + distance, moved * sizeof(float));
      std::memcpy(to.values + wave + moved, from.values + wave + moved, distance * sizeof(float));
    }
    return to;
  }
};

template <typename Kernel>
KERNEL_CODE inline void run(Kernel kernel, Extent items) {
  if constexpr (Independent<Kernel>) {
    for (int y = 0; y < items.y; ++y) {
#pragma clang loop vectorize(assume_safety)
      for (int x = 0; x < items.x; ++x) kernel(x, y);
    }
  } else {
    for (int y = 0; y < items.y; y += Kernel::kBlock.y)
      for (int x = 0; x < items.x; x += Kernel::kBlock.x) kernel(HostBlock<Kernel::kBlock>{{x, y}});
  }
}

// Everything above is inlined into these, and so compiled once for each level.
[[gnu::target("arch=x86-64-v4")]] void run_avx512(auto kernel, Extent items) { run(kernel, items); }
[[gnu::target("arch=x86-64-v3")]] void run_avx2(auto kernel, Extent items) { run(kernel, items); }

}  // namespace

std::string_view host_vectors() {
  // When wavetank is held to a level, which it has checked, so is the host.
  if (const char* named = std::getenv("WAVETANK_HOST_ISA"); named && *named) return named;
  if (__builtin_cpu_supports("x86-64-v4")) return "avx512";
  return __builtin_cpu_supports("x86-64-v3") ? "avx2" : "baseline";
}

void run_on_host(const AnyKernel& kernel, Extent items) {
  std::visit(
      [items, vectors = host_vectors()](const auto& chosen) {
        if (vectors == "avx512") return run_avx512(chosen, items);
        if (vectors == "avx2") return run_avx2(chosen, items);
        run(chosen, items);
      },
      kernel);
}

}  // namespace wavetank::bench
