// Grids large enough for several workers to share, with many races on each byte.
#include "planted.h"

PLANTED(all_write_and_read, 600, 128) {
  if (!kBug) return;
  out[(i * 5) % 991] = i;            // finds global-race
  in[i % 500] = out[(i + 3) % 997];  // finds global-race
}

PLANTED(one_late_writer, 600, 128) {
  int sum = 0;
  for (int step = 0; step < 3 + zero; ++step) {
    sum += in[t + step];  // with this
    SYNCTHREADS();
  }
  if (sum == -1) out[0] = 1;
  if (kBug && group == 431) in[t + zero] = t;  // finds global-race
}

PLANTED(two_values, 600, 64) {
  if (kBug && group > 100) out[t] = group % 2;  // finds global-race
}

PLANTED(overlapping_queues, 600, 64, two_queues) {
  if (i < kCount && launch == 0) out[i] = 1;            // with this
  if (launch == 1 && out[i % kCount] == -1) in[0] = 1;  // finds queue-race
}

PLANTED(in_lds, 600, 128) {
  __shared__ int s[128];
  s[t] = t;  // with this
  (kBug && group > 77) ? THREADFENCE_BLOCK() : SYNCTHREADS();
  if (s[127 - t] == -1) out[0] = 1;  // finds lds-race
}
