#pragma once

#include <string_view>

#include "kernels.h"

namespace wavetank::bench {

// The vectors that wavetank uses on this machine: avx512, avx2 or baseline.
std::string_view host_vectors();

// Runs on the calling thread, with those vectors.
void run_on_host(const AnyKernel& kernel, Extent items);

}  // namespace wavetank::bench
