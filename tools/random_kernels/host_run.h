#pragma once

#include <string>

#include "workload.h"

namespace wavetank::random_kernels {

// What a kernel does on the host, for one size of wave.
struct HostResult {
  Shape shape;
  SlotUse slots[kSlots];
  Output out;
};

// `library` is the host build, which holds the function `kernel`.
void run_on_host(const std::string& library, const std::string& kernel, u32 wave_size, HostResult& result);

}  // namespace wavetank::random_kernels
