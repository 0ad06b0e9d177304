// The benchmark's kernels. This one source is compiled for the device (device.hip) and for the host (host.cpp).
//
// A kernel whose work-items are independent is a function of one work-item's coordinates, as in Kokkos. The device
// calls it once per thread, behind the usual bounds check; the host calls it from a plain loop nest.
//
// A kernel whose work-items cooperate is a function of a `Block`, and puts per-item code inside `block.each`. On the
// device `each` simply runs its body, so the result is the kernel that one would write by hand. On the host it is a
// loop over the block's work-items, and a barrier is the end of that loop.
#pragma once

#include <cmath>
#include <variant>

#ifdef __HIP__
#define KERNEL_CODE __device__
#define BLOCK_SHARED __shared__
#else
#define KERNEL_CODE [[gnu::always_inline]]
#define BLOCK_SHARED alignas(64)
#endif

namespace wavetank::bench {

struct Extent {
  int x, y;
};

struct Item {
  int x, y;              // In the grid.
  int local_x, local_y;  // In the block.
};

// STREAM's triad.
struct Streaming {
  static constexpr Extent kBlock{256, 1};
  const float *a, *b;
  float* out;
  float scale;

  KERNEL_CODE void operator()(int i, int /*y*/) const { out[i] = a[i] + scale * b[i]; }
};

// One step of the heat equation on a grid with a border one cell wide.
struct Stencil {
  static constexpr Extent kBlock{16, 16};
  const float* in;
  float* out;
  int width;

  KERNEL_CODE void operator()(int x, int y) const {
    const int pitch = width + 2;
    const int i = (y + 1) * pitch + x + 1;
    out[y * width + x] = in[i] + 0.2f * (in[i - 1] + in[i + 1] + in[i - pitch] + in[i + pitch] - 4 * in[i]);
  }
};

// The HLL flux of the Euler equations between cells i + 1 and i + 2, with van Leer slopes.
struct Flux {
  static constexpr Extent kBlock{256, 1};
  static constexpr double kGamma = 1.4;
  const double *density, *velocity, *pressure;
  double* out;  // Mass, momentum and energy, one after the other.
  int faces;

  struct Side {
    double velocity, sound, conserved[3], flux[3];
  };

  KERNEL_CODE static double slope(const double* cell) {
    const double left = cell[0] - cell[-1], right = cell[1] - cell[0];
    return left * right > 0 ? 2 * left * right / (left + right) : 0;
  }

  KERNEL_CODE Side side(int cell, double towards) const {
    const double rho = density[cell] + towards * slope(density + cell);
    const double u = velocity[cell] + towards * slope(velocity + cell);
    const double p = pressure[cell] + towards * slope(pressure + cell);
    const double energy = p / (kGamma - 1) + 0.5 * rho * u * u;
    return {u, std::sqrt(kGamma * p / rho), {rho, rho * u, energy}, {rho * u, rho * u * u + p, (energy + p) * u}};
  }

  KERNEL_CODE void operator()(int i, int /*y*/) const {
    const Side left = side(i + 1, 0.5), right = side(i + 2, -0.5);
    const double slow = std::fmin(0.0, std::fmin(left.velocity - left.sound, right.velocity - right.sound));
    const double fast = std::fmax(0.0, std::fmax(left.velocity + left.sound, right.velocity + right.sound));
#pragma unroll
    for (int v = 0; v < 3; ++v) {
      const double jump = right.conserved[v] - left.conserved[v];
      out[v * faces + i] = (fast * left.flux[v] - slow * right.flux[v] + slow * fast * jump) / (fast - slow);
    }
  }
};

// The loop over k stands outside `each`. That changes nothing on the device, and lets the host's compiler vectorise
// across work-items, which it cannot do around an inner loop.
struct NaiveProduct {
  static constexpr Extent kBlock{16, 16};
  const float *a, *b;
  float* out;
  int n;

  template <typename Block>
  KERNEL_CODE void operator()(Block block) const {
    typename Block::Floats sum;
    block.each([&](Item i) { sum[i] = 0; });
    for (int k = 0; k < n; ++k) block.each([&](Item i) { sum[i] += a[i.y * n + k] * b[k * n + i.x]; });
    block.each([&](Item i) { out[i.y * n + i.x] = sum[i]; });
  }
};

struct TiledProduct {
  static constexpr int kTile = 16;
  static constexpr Extent kBlock{kTile, kTile};
  const float *a, *b;
  float* out;
  int n;

  template <typename Block>
  KERNEL_CODE void operator()(Block block) const {
    BLOCK_SHARED float a_tile[kTile][kTile], b_tile[kTile][kTile];
    typename Block::Floats sum;
    block.each([&](Item i) { sum[i] = 0; });
    for (int start = 0; start < n; start += kTile) {
      block.each([&](Item i) {
        a_tile[i.local_y][i.local_x] = a[i.y * n + start + i.local_x];
        b_tile[i.local_y][i.local_x] = b[(start + i.local_y) * n + i.x];
      });
      block.barrier();
      block.each([&](Item i) {
#pragma unroll
        for (int k = 0; k < kTile; ++k) sum[i] += a_tile[i.local_y][k] * b_tile[k][i.local_x];
      });
      block.barrier();
    }
    block.each([&](Item i) { out[i.y * n + i.x] = sum[i]; });
  }
};

// The Mandelbrot set: neighbouring work-items leave the loop at different times.
struct Divergent {
  static constexpr Extent kBlock{16, 16};
  int* out;
  int width;
  float left, top, step;

  KERNEL_CODE void operator()(int x, int y) const {
    // The orbit is chaotic, so both builds must round alike.
#pragma clang fp contract(off)
    const float c_re = left + step * x, c_im = top + step * y;
    float re = 0, im = 0;
    int count = 0;
    for (; count < 256 && re * re + im * im < 4; ++count) {
      const float next = re * re - im * im + c_re;
      im = 2 * re * im + c_im;
      re = next;
    }
    out[y * width + x] = count;
  }
};

struct Gather {
  static constexpr Extent kBlock{256, 1};
  const float* table;
  const int* index;
  float* out;

  KERNEL_CODE void operator()(int i, int /*y*/) const { out[i] = table[index[i]]; }
};

// One sum per block: shuffles within each wave, then shared memory between the waves.
struct Reduction {
  static constexpr Extent kBlock{256, 1};
  const float* in;
  float* out;

  template <typename Block>
  KERNEL_CODE void operator()(Block block) const {
    constexpr int kWaves = kBlock.x / Block::kWaveSize;
    BLOCK_SHARED float wave_sums[kWaves];
    typename Block::Floats sum;
    block.each([&](Item i) { sum[i] = in[i.x]; });
#pragma unroll
    for (int distance = Block::kWaveSize / 2; distance > 0; distance /= 2) {
      typename Block::Floats other = block.shuffle_down(sum, distance);
      block.each([&](Item i) { sum[i] += other[i]; });
    }
    block.first_of_each(Block::kWaveSize, [&](Item i) { wave_sums[i.local_x / Block::kWaveSize] = sum[i]; });
    block.barrier();
    block.first_of_each(kBlock.x, [&](Item i) {
      float total = 0;
      for (const float wave_sum : wave_sums) total += wave_sum;
      out[i.x / kBlock.x] = total;
    });
  }
};

using AnyKernel = std::variant<Streaming, Stencil, Flux, NaiveProduct, TiledProduct, Divergent, Gather, Reduction>;

template <typename Kernel>
concept Independent = requires(const Kernel kernel) { &Kernel::operator(); };

}  // namespace wavetank::bench
