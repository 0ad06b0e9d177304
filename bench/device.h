#pragma once

#include "kernels.h"

namespace wavetank::bench {

// These only queue the launch. A cooperating kernel needs a whole number of blocks.
void launch_on_device(const AnyKernel& kernel, Extent items);
void launch_empty_kernel();
// Makes every wave of every block need registers, LDS and scratch at the same time. Counts finished blocks.
void launch_hungry_kernel(unsigned blocks, unsigned* finished);

}  // namespace wavetank::bench
