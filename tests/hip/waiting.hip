// Waves that spin until someone else acts. Hardware runs them side by side; an executor that ran each to its end would
// hang here.
#include "harness.h"

namespace wavetank::test {
namespace {

__host__ __device__ void publish(unsigned* flag, unsigned value) { __atomic_store_n(flag, value, __ATOMIC_RELEASE); }

__host__ __device__ void await(const unsigned* flag, unsigned value) {
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) < value) {
  }
}

std::vector<unsigned> zeros(size_t count) { return std::vector<unsigned>(count); }

// The waves take turns from the last to the first, which is the reverse of the order in which they start.
__global__ void relay_in_workgroup(bool in_lds, unsigned* global_turn, unsigned* out) {
  __shared__ unsigned lds_turn, baton;
  if (threadIdx.x == 0) lds_turn = baton = 0;
  __syncthreads();
  if (threadIdx.x % warpSize != 0) return;
  unsigned* turn = in_lds ? &lds_turn : global_turn;
  const unsigned own_turn = (blockDim.x - 1 - threadIdx.x) / warpSize;
  await(turn, own_turn);
  out[own_turn] = baton = mix(baton);
  publish(turn, own_turn + 1);
}

std::vector<unsigned> batons(unsigned count) {
  return tabulate(count, [baton = 0u](unsigned) mutable { return baton = mix(baton); });
}

TEST(Spin, OnAWaveOfTheSameWorkgroup) {
  const unsigned waves = 1024 / wave_size();
  for (const bool in_lds : {true, false}) {
    const DeviceArray<unsigned> turn(zeros(1)), out(waves);
    relay_in_workgroup<<<1, 1024>>>(in_lds, turn.data(), out.data());
    expect_bits(in_lds ? "flag in LDS" : "flag in global memory", out.read(), batons(waves));
  }
}

// The other waves of each workgroup wait at a barrier meanwhile.
__global__ void relay_in_grid(bool sleep, volatile unsigned* turn, unsigned* out) {
  const unsigned own_turn = gridDim.x - 1 - blockIdx.x;
  if (threadIdx.x == 0) {
    while (*turn < own_turn)
      if (sleep) __builtin_amdgcn_s_sleep(1);
    __threadfence();
  }
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) {
    out[own_turn] = mix(own_turn ? out[own_turn - 1] : 0);
    __threadfence();
    *turn = own_turn + 1;
  }
}

// Hardware starts at least one workgroup on each compute unit.
unsigned resident_blocks() { return device_properties().multiProcessorCount; }

TEST(Spin, OnALaterWorkgroup) {
  for (const bool sleep : {false, true}) {
    const DeviceArray<unsigned> turn(zeros(1)), out(resident_blocks());
    relay_in_grid<<<resident_blocks(), kBlock>>>(sleep, turn.data(), out.data());
    expect_bits(sleep ? "with s_sleep" : "with a bare loop", out.read(), batons(resident_blocks()));
  }
}

constexpr unsigned kRounds = 5;

__global__ void rotate_with_grid_barrier(unsigned* arrived, unsigned* values, unsigned* spare) {
  const unsigned i = global_index(), count = gridDim.x * blockDim.x;
  for (unsigned round = 1; round <= kRounds; ++round) {
    (round % 2 ? spare : values)[i] = (round % 2 ? values : spare)[(i + blockDim.x + 1) % count];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
      atomicAdd(arrived, 1);
      await(arrived, round * gridDim.x);
    }
    __syncthreads();
  }
}

TEST(Spin, AtABarrierForTheWholeGrid) {
  const unsigned count = resident_blocks() * kBlock;
  const DeviceArray<unsigned> arrived(zeros(1)), values(tabulate(count, mix)), spare(count);
  rotate_with_grid_barrier<<<resident_blocks(), kBlock>>>(arrived.data(), values.data(), spare.data());
  expect_bits("rotated", spare.read(),
              tabulate(count, [=](unsigned i) { return mix((i + kRounds * (kBlock + 1)) % count); }));
}

// The holder of the lock loops for long enough to be interrupted.
__global__ void add_under_lock(unsigned* lock, volatile unsigned* total) {
  if (threadIdx.x % warpSize != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  const unsigned before = *total;
  for (unsigned i = 1; i <= 2000; ++i) *total = before + i;
  __threadfence();
  atomicExch(lock, 0);
}

TEST(Spin, OnALock) {
  const DeviceArray<unsigned> lock(zeros(1)), total(zeros(1));
  add_under_lock<<<12, kBlock>>>(lock.data(), total.data());
  EXPECT_EQ(total.read()[0], 12 * kBlock / wave_size() * 2000);
}

struct Mailbox {
  unsigned turn, value;
};

__host__ __device__ void play(Mailbox* box, unsigned player) {
  for (unsigned turn = player; turn < 2 * kRounds; turn += 2) {
    await(&box->turn, turn);
    box->value = mix(box->value);
    publish(&box->turn, turn + 1);
  }
}

__global__ void play_on_device(Mailbox* box, unsigned player) { play(box, player); }

class Rally : public testing::Test {
 protected:
  Rally() {
    hip_ok(hipHostMalloc(&box, sizeof *box, hipHostMallocCoherent));
    *box = {};
    for (hipStream_t& stream : streams) hip_ok(hipStreamCreate(&stream));
  }
  ~Rally() override {
    for (hipStream_t stream : streams) EXPECT_EQ(hipStreamDestroy(stream), hipSuccess);
    EXPECT_EQ(hipHostFree(box), hipSuccess);
  }

  Mailbox* box;
  hipStream_t streams[2];
};

TEST_F(Rally, WithTheHost) {
  play_on_device<<<1, 1, 0, streams[0]>>>(box, 1);
  EXPECT_EQ(hipStreamQuery(streams[0]), hipErrorNotReady);
  (void)hipGetLastError();
  play(box, 0);
  finish();
  EXPECT_EQ(box->value, batons(2 * kRounds).back());
}

TEST_F(Rally, WithAKernelInAnotherStream) {
  play_on_device<<<1, 1, 0, streams[0]>>>(box, 1);
  play_on_device<<<1, 1, 0, streams[1]>>>(box, 0);
  finish();
  EXPECT_EQ(box->value, batons(2 * kRounds).back());
}

__global__ void count_with_host(Mailbox* box) {
  publish(&box->turn, 1);
  for (int i = 0; i < 100; ++i) atomicAdd_system(&box->value, 1);
}

TEST_F(Rally, AtomicsOnBothSidesAddUp) {
  count_with_host<<<64, kBlock, 0, streams[0]>>>(box);
  await(&box->turn, 1);
  for (int i = 0; i < 1'000'000; ++i) __atomic_fetch_add(&box->value, 1, __ATOMIC_RELAXED);
  finish();
  EXPECT_EQ(box->value, 64 * kBlock * 100 + 1'000'000);
}

}  // namespace
}  // namespace wavetank::test
