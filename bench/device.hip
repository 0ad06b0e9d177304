#include <hip/hip_runtime.h>

#include "device.h"

namespace wavetank::bench {
namespace {

struct DeviceBlock {
  static constexpr int kWaveSize = warpSize;

  struct Floats {
    float value;
    __device__ float& operator[](Item) { return value; }
  };

  __device__ static Item item() {
    return {int(blockIdx.x * blockDim.x + threadIdx.x), int(blockIdx.y * blockDim.y + threadIdx.y), int(threadIdx.x),
            int(threadIdx.y)};
  }
  __device__ void each(auto body) const { body(item()); }
  __device__ void first_of_each(unsigned items, auto body) const {
    if (threadIdx.x % items == 0) body(item());
  }
  __device__ void barrier() const { __syncthreads(); }
  __device__ Floats shuffle_down(Floats from, int distance) const { return {__shfl_down(from.value, distance)}; }
};

template <typename Kernel>
__global__ void run(Kernel kernel, Extent items) {
  if constexpr (Independent<Kernel>) {
    const Item i = DeviceBlock::item();
    if (i.x < items.x && (Kernel::kBlock.y == 1 || i.y < items.y)) kernel(i.x, i.y);
  } else {
    kernel(DeviceBlock{});
  }
}

__global__ void empty() {}

__global__ void hungry(unsigned* finished) {
  __shared__ unsigned lds[4096];
  volatile unsigned scratch[64];
  scratch[threadIdx.x % 64] = threadIdx.x;
  lds[threadIdx.x * 16] = scratch[threadIdx.x % 64];
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(finished, lds[16]);
}

}  // namespace

void launch_on_device(const AnyKernel& kernel, Extent items) {
  std::visit(
      [&]<typename Kernel>(const Kernel& chosen) {
        const dim3 block(Kernel::kBlock.x, Kernel::kBlock.y);
        const dim3 grid((items.x + block.x - 1) / block.x, (items.y + block.y - 1) / block.y);
        run<<<grid, block>>>(chosen, items);
      },
      kernel);
}

void launch_empty_kernel() { empty<<<1, 64>>>(); }

void launch_hungry_kernel(unsigned blocks, unsigned* finished) { hungry<<<blocks, 256>>>(finished); }

}  // namespace wavetank::bench
