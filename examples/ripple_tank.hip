// A ripple tank: waves from a paddle meet a wall with two slits, and interfere behind it.
//
// This is an ordinary HIP program that knows nothing of wavetank. It solves the damped wave equation on the GPU, then
// again on the CPU, and checks that the two agree in every bit.
//
//   hipcc -std=c++17 --offload-arch=gfx90a -ffp-contract=off ripple_tank.hip -o ripple_tank
//   wavetank run -- ./ripple_tank
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

constexpr int kWidth = 304, kHeight = 160, kCells = kWidth * kHeight;
constexpr int kTile = 16;
constexpr int kFrames = 150, kStepsPerFrame = 6, kSteps = kFrames * kStepsPerFrame;
constexpr int kPaddleX = 24, kWallX = 64;

#define HIP_CHECK(call)                                                        \
  if (const hipError_t status = (call); status != hipSuccess) {                \
    std::fprintf(stderr, "%s failed: %s\n", #call, hipGetErrorString(status)); \
    std::exit(1);                                                              \
  }

// The physics, shared by both solvers.

__host__ __device__ bool is_wall(int x, int y) {
  const int from_middle = abs(2 * y + 1 - kHeight) / 2;
  return x >= kWallX && x < kWallX + 4 && (from_middle < 24 || from_middle >= 36);
}

__host__ __device__ float height_at(const float* water, int x, int y) {
  return x >= 0 && x < kWidth && y >= 0 && y < kHeight ? water[y * kWidth + x] : 0;
}

// One leapfrog step. A beach around the edge soaks up the waves, so that they do not come back.
__host__ __device__ float next_height(int x, int y, float before, float now, float neighbours, float paddle) {
  if (is_wall(x, y)) return 0;
  const int from_edge = std::min({x, kWidth - 1 - x, y, kHeight - 1 - y});
  const float beach = std::max(0, 20 - from_edge) / 20.0f;
  const float damping = 0.12f * beach * beach;
  const float force = 0.25f * (neighbours - 4 * now) + (x == kPaddleX ? paddle : 0);
  return (2 * now - (1 - damping) * before + force) / (1 + damping);
}

float paddle_force(int step) { return 0.07f * std::sin(0.14f * step); }

// The GPU's solver. Each block stages its tile of the surface in LDS, and overwrites the older surface with the new.
__global__ void advance(const float* now, float* before, float paddle) {
  __shared__ float tile[kTile + 2][kTile + 2];
  const int left = blockIdx.x * kTile, top = blockIdx.y * kTile;
  for (int i = threadIdx.y * kTile + threadIdx.x; i < (kTile + 2) * (kTile + 2); i += kTile * kTile) {
    const int row = i / (kTile + 2), column = i % (kTile + 2);
    tile[row][column] = height_at(now, left + column - 1, top + row - 1);
  }
  __syncthreads();

  const int x = left + threadIdx.x, y = top + threadIdx.y, row = threadIdx.y + 1, column = threadIdx.x + 1;
  const float neighbours =
      tile[row][column - 1] + tile[row][column + 1] + tile[row - 1][column] + tile[row + 1][column];
  float& cell = before[y * kWidth + x];
  cell = next_height(x, y, cell, tile[row][column], neighbours, paddle);
}

std::vector<float> solve_on_cpu() {
  std::vector<float> now(kCells), before(kCells);
  for (int step = 0; step < kSteps; ++step) {
    const float paddle = paddle_force(step);
    const auto at = [&](int x, int y) { return height_at(now.data(), x, y); };
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x) {
        float& cell = before[y * kWidth + x];
        cell = next_height(x, y, cell, at(x, y), at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1), paddle);
      }
    }
    now.swap(before);
  }
  return now;
}

// The picture. One character stands for 4 by 8 cells; in colour it is split into an upper and a lower half.

constexpr int kRows = kHeight / 8;

// From 0 in the deepest trough to 1 on the highest crest.
float brightness(const std::vector<float>& water, int x, int y) {
  return 0.5f + 0.5f * std::tanh(3.5f * water[y * kWidth + x]);
}

std::string colour(const std::vector<float>& water, int x, int y) {
  if (is_wall(x, y)) return "2;214;170;96m";
  const float light = brightness(water, x, y);
  const auto channel = [&](float base, float power) {
    return std::to_string(static_cast<int>(base + (255 - base) * std::pow(light, power)));
  };
  return "2;" + channel(2, 4) + ";" + channel(14, 1.7f) + ";" + channel(50, 1) + "m";
}

void draw(const std::vector<float>& water, bool in_colour) {
  std::string picture;
  for (int y = 2; y < kHeight; y += 8) {
    for (int x = 2; x < kWidth; x += 4) {
      if (in_colour) {
        picture += "\033[38;" + colour(water, x, y) + "\033[48;" + colour(water, x, y + 4) + "▀";
      } else {
        picture += is_wall(x, y + 2) ? '#' : "      .:oO@@"[static_cast<int>(11 * brightness(water, x, y + 2))];
      }
    }
    picture += in_colour ? "\033[0m\n" : "\n";
  }
  std::fputs(picture.c_str(), stdout);
}

std::vector<float> solve_on_gpu(bool animate) {
  constexpr size_t kBytes = kCells * sizeof(float);
  float *now, *before;
  HIP_CHECK(hipMalloc(&now, kBytes));
  HIP_CHECK(hipMalloc(&before, kBytes));
  HIP_CHECK(hipMemset(now, 0, kBytes));
  HIP_CHECK(hipMemset(before, 0, kBytes));

  std::vector<float> water(kCells);
  for (int frame = 0; frame < kFrames; ++frame) {
    const auto next_frame = std::chrono::steady_clock::now() + std::chrono::milliseconds(40);
    for (int step = frame * kStepsPerFrame; step < (frame + 1) * kStepsPerFrame; ++step) {
      advance<<<dim3(kWidth / kTile, kHeight / kTile), dim3(kTile, kTile)>>>(now, before, paddle_force(step));
      HIP_CHECK(hipGetLastError());
      std::swap(now, before);
    }
    HIP_CHECK(hipMemcpy(water.data(), now, kBytes, hipMemcpyDeviceToHost));
    if (animate) {
      if (frame > 0) std::printf("\033[%dA", kRows);
      draw(water, true);
      std::this_thread::sleep_until(next_frame);
    }
  }
  HIP_CHECK(hipFree(now));
  HIP_CHECK(hipFree(before));
  return water;
}

int main() {
  hipDeviceProp_t device;
  HIP_CHECK(hipGetDeviceProperties(&device, 0));
  std::printf("Two slits in a ripple tank, on %s (%s)\n", device.name, device.gcnArchName);

  const char* no_colour = std::getenv("NO_COLOR");
  const bool animate = isatty(STDOUT_FILENO) && !(no_colour && *no_colour);
  const std::vector<float> gpu = solve_on_gpu(animate);
  if (!animate) draw(gpu, false);

  const std::vector<float> cpu = solve_on_cpu();
  for (int i = 0; i < kCells; ++i) {
    if (std::memcmp(&gpu[i], &cpu[i], sizeof(float)) != 0) {
      std::printf("Cell (%d, %d) is %a on the GPU but %a on the CPU.\n", i % kWidth, i / kWidth, gpu[i], cpu[i]);
      return 1;
    }
  }
  std::printf("After %d steps, all %d cells equal the CPU's, bit for bit.\n", kSteps, kCells);
}
