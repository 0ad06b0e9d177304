// What the random kernels and the program that runs them agree on. It is compiled for GPUs too, so it includes nothing.
#pragma once

namespace wavetank::random_kernels {

constexpr unsigned kMostItems = 256;  // In the whole grid.

// The input is a row of numbers for each type: the integers by width, then f16, bf16, f32 and f64.
constexpr unsigned kInputRows = 8, kInputRowBytes = 4096;

// The output is a list of slots, each with one value for each work-item. The last few start as zeros, for sums of
// floats, and the others as random bits.
constexpr unsigned kSlots = 64, kZeroSlots = 4, kLargestValueBytes = 32, kSlotBytes = kMostItems * kLargestValueBytes;

struct Shape {
  unsigned block[3], grid[3];
};

// What the host build learns about a slot as it writes to it.
struct SlotUse {
  unsigned value_bytes, element_bytes;
  unsigned long infinity;  // Its bits, if the elements are floats. Any NaN then equals any other.
};

// What the active lanes of a wave brought to one cross-lane operation.
struct Meeting {
  unsigned long active;
  unsigned values[64];
};

// In the host build it stands for the hardware.
struct HostGpu {
  unsigned item, group, wave_size;  // Of the work-item that is running.
  const Meeting& (*meet)(unsigned line, unsigned value);
  void (*barrier)(unsigned line);
  SlotUse slots[kSlots];
};

}  // namespace wavetank::random_kernels
