// What the HIP test programs share. Whatever need not be a template is in harness.cpp, and so is compiled only once.
#pragma once

#include <gtest/gtest.h>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <vector>

namespace wavetank::test {

using Half = _Float16;

// Throws for anything but success, which fails the test.
void hip_ok(hipError_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());
// Checks the last launch, and waits for all work.
void finish(const char* file = __builtin_FILE(), int line = __builtin_LINE());

const hipDeviceProp_t& device_properties();
inline unsigned wave_size() { return device_properties().warpSize; }

// Scrambles an index into a value that both sides can compute.
constexpr uint32_t mix(uint32_t x) {
  x = (x + 1) * 0x9e3779b1;
  x = (x ^ x >> 15) * 0x2c1b3c6d;
  return x ^ x >> 13;
}

struct Element {
  unsigned bytes;
  bool floating;
};

// A vector type, such as two halves, is treated as an array of its lanes.
template <typename T, typename = void>
struct LaneOf {
  using Type = T;
};
template <typename T>
struct LaneOf<T, std::void_t<decltype(T{}[0])>> {
  using Type = std::decay_t<decltype(T{}[0])>;
};

template <typename T>
constexpr Element element_of() {
  using Lane = typename LaneOf<T>::Type;
  return {sizeof(Lane), std::is_floating_point_v<Lane> || std::is_same_v<Lane, Half>};
}

// An array of any type.
struct Values {
  template <typename T>
  Values(const T* first, size_t size) : data(first), count(size), stride(sizeof(T)), element(element_of<T>()) {}
  template <typename T>
  Values(const std::vector<T>& values) : Values(values.data(), values.size()) {}

  const void* data;
  size_t count, stride;
  Element element;
};

// Fails the test at the first difference, and shows the inputs at that index. One NaN is as good as another, because
// hosts differ in which they produce.
void expect_bits(std::string_view what, Values actual, Values expected, std::initializer_list<Values> inputs = {});

// The values f(0) to f(count - 1), computed on the host.
template <typename Function>
auto tabulate(size_t count, Function f) {
  std::vector<decltype(f(0u))> values(count);
  for (unsigned i = 0; i < count; ++i) values[i] = f(i);
  return values;
}

class DeviceBytes {
 public:
  // Without `contents` the bytes are 0xa5, so that a store which never happened does not pass for a zero.
  DeviceBytes(size_t size, const void* contents);
  ~DeviceBytes();
  DeviceBytes(const DeviceBytes&) = delete;
  DeviceBytes& operator=(const DeviceBytes&) = delete;

  void* data() const { return data_; }
  size_t size() const { return size_; }
  void copy_to(void* host) const;

 private:
  void* data_ = nullptr;
  size_t size_;
};

template <typename T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) : bytes_(count * sizeof(T), nullptr) {}
  explicit DeviceArray(const std::vector<T>& values) : bytes_(values.size() * sizeof(T), values.data()) {}

  T* data() const { return static_cast<T*>(bytes_.data()); }
  // Waits for the device first.
  std::vector<T> read() const {
    std::vector<T> values(bytes_.size() / sizeof(T));
    bytes_.copy_to(values.data());
    return values;
  }

 private:
  DeviceBytes bytes_;
};

#ifdef __HIP__
constexpr unsigned kBlock = 256;

inline unsigned blocks_for(size_t items) { return (items + kBlock - 1) / kBlock; }
__device__ inline unsigned global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <typename T, typename Function>
__global__ void tabulate_kernel(T* out, unsigned count, Function f) {
  if (const unsigned i = global_index(); i < count) out[i] = f(i);
}

// Work-item i computes on_device(i), which must equal on_host(i).
template <typename DeviceFunction, typename HostFunction>
void expect_each(std::string_view what, unsigned count, DeviceFunction on_device, HostFunction on_host) {
  const DeviceArray<decltype(on_host(0u))> out(count);
  tabulate_kernel<<<blocks_for(count), kBlock>>>(out.data(), count, on_device);
  expect_bits(what, out.read(), tabulate(count, on_host));
}

template <typename Function>
void expect_each(std::string_view what, unsigned count, Function on_both) {
  expect_each(what, count, on_both, on_both);
}
#endif

}  // namespace wavetank::test
