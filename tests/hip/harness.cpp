#include "harness.h"

#include <dlfcn.h>

#include <bit>
#include <cstring>
#include <string>

#include "base/error.h"

namespace wavetank::test {
namespace {

uint64_t bits_at(const Values& values, size_t offset) {
  uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const char*>(values.data) + offset, values.element.bytes);
  return bits;
}

double as_double(uint64_t bits, unsigned bytes) {
  if (bytes == 2) return std::bit_cast<Half>(static_cast<uint16_t>(bits));
  return bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

bool same(const Values& actual, const Values& expected, size_t index) {
  const auto [bytes, floating] = actual.element;
  for (size_t at = index * actual.stride; at < (index + 1) * actual.stride; at += bytes) {
    const uint64_t a = bits_at(actual, at), b = bits_at(expected, at);
    if (a != b && !(floating && __builtin_isnan(as_double(a, bytes)) && __builtin_isnan(as_double(b, bytes))))
      return false;
  }
  return true;
}

std::string show(const Values& values, size_t index) {
  const auto [bytes, floating] = values.element;
  std::string text;
  for (size_t at = index * values.stride; at < (index + 1) * values.stride; at += bytes) {
    text += fmt::format(" 0x{:0{}x}", bits_at(values, at), 2 * bytes);
    if (floating) text += fmt::format(" ({})", as_double(bits_at(values, at), bytes));
  }
  return text;
}

// HIP 6 gives a kernel that recurses 1 KiB of stack, which is too little at -O0. HIP 5.2 gives 16, and lacks this call.
class LargeStack : public testing::Environment {
  void SetUp() override {
    constexpr int kStackSizeLimit = 0;
    if (void* set_limit = dlsym(RTLD_DEFAULT, "hipDeviceSetLimit"))
      hip_ok(reinterpret_cast<hipError_t (*)(int, size_t)>(set_limit)(kStackSizeLimit, 16 << 10));
  }
};

[[maybe_unused]] const auto* const kLargeStack = testing::AddGlobalTestEnvironment(new LargeStack);

}  // namespace

void hip_ok(hipError_t status, const char* file, int line) {
  if (status != hipSuccess) throw Error("{}:{}: {}", file, line, hipGetErrorName(status));
}

void finish(const char* file, int line) {
  hip_ok(hipGetLastError(), file, line);
  hip_ok(hipDeviceSynchronize(), file, line);
}

const hipDeviceProp_t& device_properties() {
  static const hipDeviceProp_t properties = [] {
    hipDeviceProp_t queried;
    hip_ok(hipGetDeviceProperties(&queried, 0));
    return queried;
  }();
  return properties;
}

void expect_bits(std::string_view what, Values actual, Values expected, std::initializer_list<Values> inputs) {
  ASSERT_GT(actual.count, 0u) << what;
  ASSERT_EQ(actual.count, expected.count) << what;
  ASSERT_EQ(actual.stride, expected.stride) << what;
  size_t first = 0, wrong = 0;
  for (size_t i = 0; i < actual.count; ++i)
    if (!same(actual, expected, i) && wrong++ == 0) first = i;
  if (wrong == 0) return;

  std::string message = fmt::format("{}: {} of {} differ, first at index {}", what, wrong, actual.count, first);
  for (const Values& input : inputs) message += "\n  input " + show(input, first);
  ADD_FAILURE() << message << "\n  device" << show(actual, first) << "\n  host  " << show(expected, first);
}

DeviceBytes::DeviceBytes(size_t size, const void* contents) : size_(size) {
  hip_ok(hipMalloc(&data_, size));
  const std::string filler(contents ? 0 : size, '\xa5');
  hip_ok(hipMemcpy(data_, contents ? contents : filler.data(), size, hipMemcpyHostToDevice));
}

DeviceBytes::~DeviceBytes() { EXPECT_EQ(hipFree(data_), hipSuccess); }

void DeviceBytes::copy_to(void* host) const {
  finish();
  hip_ok(hipMemcpy(host, data_, size_, hipMemcpyDeviceToHost));
}

}  // namespace wavetank::test
