#pragma once

#include <array>

#include "base/types.h"
#include "kernel_interface.h"

namespace wavetank::random_kernels {

struct alignas(kLargestValueBytes) Output : std::array<u8, kSlots * kSlotBytes> {};

// What every kernel starts with, on the host and on a GPU. Kernels differ in which parts they read.
struct Workload {
  static const Workload& get();

  alignas(kLargestValueBytes) std::array<u8, kInputRows * kInputRowBytes> in;
  Output out;
  // Of several sizes, so that loading them takes several kinds of instruction.
  u32 a0 = 0x9e3779b9;
  u16 a1 = 0xfff3;
  u64 a2 = 0x7fff'fffe'8000'0021;
  f32 a3 = -2.71828F;
  i8 a4 = -5;
};

}  // namespace wavetank::random_kernels
