#pragma once

#include <hip/hip_runtime_api.h>

#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels.h"

namespace wavetank::bench {

// Throws an Error for anything but success.
void check(hipError_t status);

// Waits for the launches so far, and checks them.
void finish();

// Managed memory. The host and the device use the same arrays, so neither gains from better pages or alignment.
class Arrays {
 public:
  template <typename T>
  std::span<T> add(size_t count) {
    void* memory = nullptr;
    check(hipMallocManaged(&memory, count * sizeof(T)));
    owned_.emplace_back(memory, hipFree);
    return {static_cast<T*>(memory), count};
  }

 private:
  std::vector<std::unique_ptr<void, decltype(&hipFree)>> owned_;
};

// A kernel with its inputs in place.
struct Problem {
  AnyKernel kernel;
  Extent items;
  std::variant<std::span<float>, std::span<double>, std::span<int>> output;
};

void run_on_device(const Problem& problem);

enum class Size { kTiny, kFull };

struct Benchmark {
  std::string_view name;
  bool compute_bound;
  Problem (*make)(Arrays&, Size);
};

std::span<const Benchmark> benchmarks();

// Runs the problem on both sides, and throws an Error that names the first element on which they disagree.
void compare_results(std::string_view name, const Problem& problem);

}  // namespace wavetank::bench
