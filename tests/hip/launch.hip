// A kernel sees the grid and the arguments that it was launched with.
#include <hip/hip_ext.h>
#include <hip/hiprtc.h>

#include <string>

#include "harness.h"

namespace wavetank::test {
namespace {

using Uint4 = unsigned __attribute__((ext_vector_type(4)));

unsigned volume(dim3 size) { return size.x * size.y * size.z; }
Uint4 coordinates(unsigned index, dim3 size) {
  return {index % size.x, index / size.x % size.y, index / size.x / size.y, 0};
}

__global__ void record_position(Uint4* items, Uint4* blocks, Uint4* sizes, unsigned* visits) {
  const unsigned item = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned i = block * blockDim.x * blockDim.y * blockDim.z + item;
  items[i] = {threadIdx.x, threadIdx.y, threadIdx.z, __lane_id()};
  blocks[i] = {blockIdx.x, blockIdx.y, blockIdx.z, 0};
  sizes[i] = {blockDim.x << 16 | gridDim.x, blockDim.y << 16 | gridDim.y, blockDim.z << 16 | gridDim.z,
              unsigned(__popcll(__ballot(1)))};
  atomicAdd(&visits[i], 1);
}

TEST(Grid, EveryShape) {
  const struct {
    const char* why;
    dim3 grid, block;
  } cases[] = {
      {"one work-item", 1, 1},
      {"less than a wave", 3, 7},
      {"one more than whole waves", 5, 129},
      {"the largest workgroup", 2, 1024},
      {"many small workgroups", 20'000, 2},
      {"two dimensions", {4, 3}, {16, 16}},
      {"rows that straddle waves", {3, 5}, {23, 9}},
      {"three dimensions", {2, 3, 4}, {5, 7, 11}},
      {"only y", {1, 9, 1}, {1, 1024, 1}},
      {"only z", {1, 1, 9}, {1, 1, 70}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.why);
    const unsigned size = volume(c.block), count = volume(c.grid) * size;
    const DeviceArray<Uint4> items(count), blocks(count), sizes(count);
    const DeviceArray<unsigned> visits{std::vector<unsigned>(count)};
    record_position<<<c.grid, c.block>>>(items.data(), blocks.data(), sizes.data(), visits.data());
    expect_bits("visits", visits.read(), std::vector<unsigned>(count, 1));
    expect_bits("threadIdx and lane", items.read(), tabulate(count, [&](unsigned i) {
                  return coordinates(i % size, c.block) + Uint4{0, 0, 0, i % size % wave_size()};
                }));
    expect_bits("blockIdx", blocks.read(), tabulate(count, [&](unsigned i) { return coordinates(i / size, c.grid); }));
    expect_bits("sizes and active lanes", sizes.read(), tabulate(count, [&](unsigned i) {
                  const unsigned active = std::min(wave_size(), size - i % size / wave_size() * wave_size());
                  return Uint4{c.block.x << 16 | c.grid.x, c.block.y << 16 | c.grid.y, c.block.z << 16 | c.grid.z,
                               active};
                }));
  }
}

// Only a kernel from a module can be launched with a grid that is no whole number of workgroups.
hipFunction_t compile_at_run_time(const char* source, const char* name) {
  hiprtcProgram program;
  EXPECT_EQ(hiprtcCreateProgram(&program, source, "kernel.hip", 0, nullptr, nullptr), HIPRTC_SUCCESS);
  const std::string target = std::string("--gpu-architecture=") + device_properties().gcnArchName;
  std::vector<const char*> options = {target.c_str()};
  // HIP 6 refuses such a grid unless the kernel is compiled for it, with an option that HIP 5 lacks.
  int version = 0;
  hip_ok(hipRuntimeGetVersion(&version));
  if (version >= 60'000'000) options.push_back("-fno-offload-uniform-block");
  EXPECT_EQ(hiprtcCompileProgram(program, options.size(), options.data()), HIPRTC_SUCCESS);
  size_t size = 0;
  EXPECT_EQ(hiprtcGetCodeSize(program, &size), HIPRTC_SUCCESS);
  static std::string code;  // HIP loads it only when it is first launched.
  code.resize(size);
  EXPECT_EQ(hiprtcGetCode(program, code.data()), HIPRTC_SUCCESS);
  hipModule_t module;
  hip_ok(hipModuleLoadData(&module, code.data()));
  hipFunction_t function;
  hip_ok(hipModuleGetFunction(&function, module, name));
  return function;
}

TEST(Grid, PartialWorkgroups) {
  const hipFunction_t mark = compile_at_run_time(R"(
      extern "C" __global__ void mark(unsigned* visits) {
        const unsigned x = blockIdx.x * 12 + threadIdx.x, y = blockIdx.y * 6 + threadIdx.y, z = blockIdx.z * 4 + threadIdx.z;
        __syncthreads();
        atomicAdd(&visits[x + 36 * (y + 18 * z)], 1);
      })",
                                                 "mark");
  const dim3 padded(36, 18, 12);
  for (const dim3 items : {dim3(25, 6, 4), dim3(24, 13, 4), dim3(35, 17, 9)}) {
    const DeviceArray<unsigned> visits{std::vector<unsigned>(volume(padded))};
    unsigned* pointer = visits.data();
    void* arguments[] = {&pointer};
    hip_ok(hipExtModuleLaunchKernel(mark, items.x, items.y, items.z, 12, 6, 4, 0, nullptr, arguments, nullptr));
    expect_bits("visits", visits.read(), tabulate(volume(padded), [&](unsigned i) {
                  const Uint4 at = coordinates(i, padded);
                  return unsigned{at.x < items.x && at.y < items.y && at.z < items.z};
                }));
  }
}

struct Table {
  uint16_t entries[1500];
};

__global__ void echo(int8_t a, double b, uint16_t c, bool d, float e, int64_t f, Table table, uint8_t g, double* out) {
  const double all[] = {double(a), b, double(c), double(d), e, double(f), double(g)};
  out[threadIdx.x] = threadIdx.x < 7 ? all[threadIdx.x] : table.entries[threadIdx.x * 7 % 1500];
}

TEST(Arguments, OfEverySizeAndAlignment) {
  Table table;
  for (unsigned i = 0; i < 1500; ++i) table.entries[i] = mix(i);
  const DeviceArray<double> out(kBlock);
  echo<<<1, kBlock>>>(-3, 0.1, 65535, true, 2.5f, -(int64_t{1} << 40), table, 200, out.data());
  const double scalars[] = {-3, 0.1, 65535, 1, 2.5, -0x1p40, 200};
  expect_bits("echoed", out.read(),
              tabulate(kBlock, [&](unsigned i) { return i < 7 ? scalars[i] : table.entries[i * 7 % 1500]; }));
}

__global__ void chain(unsigned* value, unsigned step) { *value = mix(*value + step); }

// More launches than HIP's queue has packets, so that both it and the ring of arguments wrap around.
TEST(Launches, RunInOrder) {
  const DeviceArray<unsigned> value(std::vector<unsigned>{0});
  unsigned expected = 0;
  for (unsigned step = 0; step < 20'000; ++step) {
    chain<<<1, 1>>>(value.data(), step);
    expected = mix(expected + step);
  }
  EXPECT_EQ(value.read()[0], expected);
}

TEST(Launches, BeyondTheDeviceAreRefusedAndHarmless) {
  const DeviceArray<unsigned> value(std::vector<unsigned>{0});
  chain<<<1, device_properties().maxThreadsPerBlock + 1>>>(value.data(), 1);
  EXPECT_NE(hipGetLastError(), hipSuccess);
  chain<<<1, 1, device_properties().sharedMemPerBlock + 1>>>(value.data(), 2);
  EXPECT_NE(hipGetLastError(), hipSuccess);
  chain<<<1, 1>>>(value.data(), 3);
  EXPECT_EQ(value.read()[0], mix(3));
}

__global__ void wait_for_clock(long long ticks, long long* elapsed) {
  const long long start = clock64();
  while (clock64() - start < ticks) {
  }
  *elapsed = clock64() - start;
}

TEST(Clock, Advances) {
  const DeviceArray<long long> elapsed(1);
  wait_for_clock<<<1, 1>>>(10'000, elapsed.data());
  EXPECT_GE(elapsed.read()[0], 10'000);
}

}  // namespace
}  // namespace wavetank::test
