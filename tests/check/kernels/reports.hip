// For tests of what a report says, not of what is found.
#include "planted.h"

INLINE void put(int* array, int index) {
  array[index] = 1;  // [store]
}

// Unrolling makes four instructions of one line. In each launch 8 work-items of each workgroup from the third on go
// past the end with all four.
PLANTED(many_times, 200, 64, launches = 3) {
  if (group < 2 || t < 56) return;
#pragma unroll
  for (int k = 0; k < 4; ++k) put(out + zero * k, kCount + (t - 56) + k);  // [call]
}

PLANTED(far_away, 200, 64) {
  if (group >= 2) out[i * 1000] = 1;
}

PLANTED(misaligned, 200, 64) {
  if (group >= 2) ATOMIC_ADD(reinterpret_cast<int*>(reinterpret_cast<char*>(out) + zero + t), 1);
}

PLANTED(past_the_stack, 200, 64) {
  volatile int mine[8];
  mine[zero + group] = t;
}

PLANTED(once, 1, 1) {
  out[zero] = in[kCount];  // [once]
}
