// The host's side of HIP: kinds of memory, copies, streams, events and callbacks.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>

#include "harness.h"

namespace wavetank::test {
namespace {

__global__ void scramble(unsigned* values, unsigned count) {
  if (const unsigned i = global_index(); i < count) values[i] = mix(values[i]);
}

void launch_scramble(unsigned* values, unsigned count, hipStream_t stream = nullptr) {
  scramble<<<blocks_for(count), kBlock, 0, stream>>>(values, count);
}

// What `times` scrambles make of 0, 1, 2 and so on.
std::vector<unsigned> scrambled(unsigned count, int times) {
  return tabulate(count, [=](unsigned value) {
    for (int i = 0; i < times; ++i) value = mix(value);
    return value;
  });
}

std::vector<uint8_t> random_bytes(size_t count) {
  return tabulate(count, [](unsigned i) { return uint8_t(mix(i)); });
}

constexpr unsigned kCopied = 10'000, kBytes = kCopied * sizeof(unsigned);

void expect_shared(const char* what, unsigned* on_host, unsigned* on_device) {
  std::memcpy(on_host, scrambled(kCopied, 0).data(), kBytes);
  launch_scramble(on_device, kCopied);
  finish();
  expect_bits(what, {on_host, kCopied}, scrambled(kCopied, 1));
}

TEST(Memory, Pinned) {
  for (const unsigned flags : {hipHostMallocDefault, hipHostMallocMapped}) {
    unsigned* memory = nullptr;
    hip_ok(hipHostMalloc(&memory, kBytes, flags));
    expect_shared("pinned", memory, memory);
    hip_ok(hipHostFree(memory));
  }
}

TEST(Memory, Managed) {
  unsigned* memory = nullptr;
  hip_ok(hipMallocManaged(&memory, kBytes));
  expect_shared("managed", memory, memory);
  hip_ok(hipMemPrefetchAsync(memory, kBytes, 0));
  finish();
  expect_shared("managed and prefetched", memory, memory);
  hip_ok(hipFree(memory));
}

TEST(Memory, Registered) {
  std::vector<unsigned> heap(kCopied + 3);
  unsigned* memory = heap.data() + 3;  // Neither end is on a page boundary.
  for (int round = 0; round < 2; ++round) {
    hip_ok(hipHostRegister(memory, kBytes, hipHostRegisterMapped));
    void* on_device = nullptr;
    hip_ok(hipHostGetDevicePointer(&on_device, memory, 0));
    expect_shared("registered", memory, static_cast<unsigned*>(on_device));
    hip_ok(hipHostUnregister(memory));
  }
}

TEST(Memory, RunsOut) {
  void* memory = nullptr;
  EXPECT_EQ(hipMalloc(&memory, device_properties().totalGlobalMem + (1 << 20)), hipErrorOutOfMemory);
  // What fits alone does not fit twice, until the first is freed.
  const size_t most = device_properties().totalGlobalMem / 8 * 5;
  for (int round = 0; round < 2; ++round) {
    void* second = nullptr;
    hip_ok(hipMalloc(&memory, most));
    EXPECT_EQ(hipMalloc(&second, most), hipErrorOutOfMemory);
    hip_ok(hipFree(memory));
  }
  (void)hipGetLastError();
}

// HIP stages small copies, pins the pages of large ones, and uses kernels of its own between device buffers.
TEST(Copy, EverySizeAndAlignment) {
  for (const size_t size : {1, 7, 4096, 100'001, 5 << 20}) {
    const auto in = random_bytes(size);
    for (const size_t offset : {0, 3, 16}) {
      SCOPED_TRACE(testing::Message() << size << " bytes at offset " << offset);
      const DeviceArray<uint8_t> first(size + 32), second(size + 32);
      hip_ok(hipMemcpy(first.data() + 16, in.data(), size, hipMemcpyHostToDevice));
      hip_ok(hipMemcpy(second.data() + offset, first.data() + 16, size, hipMemcpyDeviceToDevice));
      std::vector<uint8_t> expected(size + 32, 0xa5);
      std::memcpy(&expected[offset], in.data(), size);
      EXPECT_TRUE(second.read() == expected);
    }
  }
}

TEST(Copy, Rectangles) {
  constexpr size_t kHostPitch = 203, kRows = 37, kWidth = 150;
  const auto in = random_bytes(kHostPitch * kRows);
  uint8_t *first = nullptr, *second = nullptr;
  size_t first_pitch = 0, second_pitch = 0;
  hip_ok(hipMallocPitch(reinterpret_cast<void**>(&first), &first_pitch, kWidth, kRows));
  hip_ok(hipMallocPitch(reinterpret_cast<void**>(&second), &second_pitch, 3 * kWidth, kRows));
  hip_ok(hipMemcpy2D(first, first_pitch, in.data() + 5, kHostPitch, kWidth, kRows, hipMemcpyHostToDevice));
  hip_ok(hipMemcpy2D(second + 1, second_pitch, first, first_pitch, kWidth, kRows, hipMemcpyDeviceToDevice));
  hip_ok(hipMemset2D(second + 1 + 2 * second_pitch + 10, second_pitch, 0x77, 20, 3));
  std::vector<uint8_t> out(in.size());
  hip_ok(hipMemcpy2D(out.data(), kHostPitch, second + 1, second_pitch, kWidth, kRows, hipMemcpyDeviceToHost));
  expect_bits("there and back", out, tabulate(in.size(), [&](unsigned i) -> uint8_t {
                const unsigned x = i % kHostPitch, y = i / kHostPitch;
                if (x >= 10 && x < 30 && y >= 2 && y < 5) return 0x77;
                return x < kWidth ? in[i + 5] : 0;
              }));
  hip_ok(hipFree(first));
  hip_ok(hipFree(second));
}

TEST(Memset, EveryWidth) {
  // HIP 5.2 miscounts, and writes far past the end, when an unaligned fill stops short of the next multiple of 8 bytes.
  for (const size_t count : {7, 13, 100'003}) {
    SCOPED_TRACE(count);
    const DeviceArray<uint8_t> bytes(count + 2);
    const DeviceArray<uint16_t> shorts(count + 2);
    const DeviceArray<uint32_t> words(count + 2);
    hip_ok(hipMemset(bytes.data() + 1, 0x12, count));
    hip_ok(hipMemsetD16(shorts.data() + 1, 0x1234, count));
    hip_ok(hipMemsetD32(words.data() + 1, 0x12345678, count));
    const auto expected = [=](auto value) {
      return tabulate(count + 2,
                      [=](unsigned i) { return i >= 1 && i <= count ? value : decltype(value)(0xa5a5a5a5); });
    };
    expect_bits("bytes", bytes.read(), expected(uint8_t{0x12}));
    expect_bits("shorts", shorts.read(), expected(uint16_t{0x1234}));
    expect_bits("words", words.read(), expected(uint32_t{0x12345678}));
  }
}

__global__ void hold(const unsigned* gate) {
  while (__atomic_load_n(gate, __ATOMIC_ACQUIRE) == 0) __builtin_amdgcn_s_sleep(8);
}

// The gate holds the first stream back, so that an order which merely tends to hold cannot pass for one that is kept.
class Streams : public testing::Test {
 protected:
  Streams() {
    hip_ok(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
    hip_ok(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    hip_ok(hipEventCreate(&start));
    hip_ok(hipEventCreate(&stop));
    hip_ok(hipHostMalloc(&pinned, kBytes));
    hip_ok(hipHostMalloc(&gate, sizeof *gate, hipHostMallocCoherent));
    *gate = 0;
  }
  ~Streams() override {
    open_gate();
    for (const hipError_t status :
         {hipDeviceSynchronize(), hipStreamDestroy(first), hipStreamDestroy(second), hipEventDestroy(start),
          hipEventDestroy(stop), hipHostFree(pinned), hipHostFree(gate)})
      EXPECT_EQ(status, hipSuccess);
    (void)hipGetLastError();  // A query that said "not ready" counts as an error.
  }

  void close_gate() { hold<<<1, 1, 0, first>>>(gate); }
  void open_gate() { __atomic_store_n(gate, 1, __ATOMIC_RELEASE); }

  hipStream_t first, second;
  hipEvent_t start, stop;
  unsigned *pinned, *gate;
  const DeviceArray<unsigned> values{scrambled(kCopied, 0)};
};

TEST_F(Streams, KeepCopiesAndKernelsInOrder) {
  std::memcpy(pinned, scrambled(kCopied, 1).data(), kBytes);
  close_gate();
  for (int round = 0; round < 3; ++round) {
    hip_ok(hipMemcpyAsync(values.data(), pinned, kBytes, hipMemcpyHostToDevice, first));
    launch_scramble(values.data(), kCopied, first);
    hip_ok(hipMemcpyAsync(pinned, values.data(), kBytes, hipMemcpyDeviceToHost, first));
  }
  expect_bits("behind the gate", {pinned, kCopied}, scrambled(kCopied, 1));
  open_gate();
  hip_ok(hipStreamSynchronize(first));
  expect_bits("afterwards", {pinned, kCopied}, scrambled(kCopied, 4));
}

TEST_F(Streams, AdvanceIndependently) {
  close_gate();
  launch_scramble(values.data(), kCopied, second);
  hip_ok(hipMemcpyAsync(pinned, values.data(), kBytes, hipMemcpyDeviceToHost, second));
  hip_ok(hipStreamSynchronize(second));
  expect_bits("the second stream", {pinned, kCopied}, scrambled(kCopied, 1));
  EXPECT_EQ(hipStreamQuery(first), hipErrorNotReady);
}

TEST_F(Streams, WaitForEachOthersEvents) {
  close_gate();
  launch_scramble(values.data(), kCopied, first);
  hip_ok(hipEventRecord(start, first));
  hip_ok(hipStreamWaitEvent(second, start, 0));
  hip_ok(hipMemcpyAsync(pinned, values.data(), kBytes, hipMemcpyDeviceToHost, second));
  hip_ok(hipEventRecord(stop, second));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(hipEventQuery(stop), hipErrorNotReady);
  open_gate();
  hip_ok(hipEventSynchronize(stop));
  EXPECT_EQ(hipEventQuery(start), hipSuccess);
  expect_bits("copied after the kernel", {pinned, kCopied}, scrambled(kCopied, 1));
}

// The events' interval contains the host's sleep, and lies within the host's whole wait, however busy the machine is.
TEST_F(Streams, EventsMeasureRealTime) {
  const auto began = std::chrono::steady_clock::now();
  hip_ok(hipEventRecord(start, first));
  hip_ok(hipEventSynchronize(start));
  close_gate();
  hip_ok(hipEventRecord(stop, first));
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  open_gate();
  hip_ok(hipEventSynchronize(stop));
  const std::chrono::duration<float, std::milli> whole = std::chrono::steady_clock::now() - began;
  float milliseconds = 0;
  hip_ok(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT_GE(milliseconds, 29);
  EXPECT_LE(milliseconds, whole.count() + 1);
}

TEST_F(Streams, CallbacksRunBetweenKernels) {
  std::memcpy(pinned, scrambled(kCopied, 0).data(), kBytes);
  const hipStreamCallback_t invert_on_host = [](hipStream_t, hipError_t status, void* data) {
    EXPECT_EQ(status, hipSuccess);
    unsigned* numbers = static_cast<unsigned*>(data);
    std::transform(numbers, numbers + kCopied, numbers, [](unsigned x) { return ~x; });
  };
  close_gate();
  for (int round = 0; round < 2; ++round) {
    hip_ok(hipStreamAddCallback(first, invert_on_host, pinned, 0));
    launch_scramble(pinned, kCopied, first);
  }
  open_gate();
  hip_ok(hipStreamSynchronize(first));
  expect_bits("in turn", {pinned, kCopied}, tabulate(kCopied, [](unsigned i) { return mix(~mix(~i)); }));
}

// More streams than HIP has hardware queues, so some share one.
TEST(Threads, EachWithItsOwnStream) {
  std::vector<std::thread> threads;
  std::array<hipStream_t, 8> streams{};
  for (int times = 1; times <= int(streams.size()); ++times) {
    threads.emplace_back([times, &streams] {
      hipStream_t& stream = streams[times - 1];
      hip_ok(hipStreamCreateWithPriority(&stream, hipStreamDefault, times % 3 - 1));
      const DeviceArray<unsigned> values(scrambled(kCopied, 0));
      for (int i = 0; i < 5 * times; ++i) launch_scramble(values.data(), kCopied, stream);
      hip_ok(hipStreamSynchronize(stream));
      expect_bits("one thread's array", values.read(), scrambled(kCopied, 5 * times));
    });
  }
  for (std::thread& thread : threads) thread.join();
  // Not earlier: HIP 6.3 can use a stream after freeing it, if another thread is then copying on the null stream.
  for (hipStream_t stream : streams) hip_ok(hipStreamDestroy(stream));
}

}  // namespace
}  // namespace wavetank::test
