#include "planted.h"

// The last workgroup reaches beyond the count.
PLANTED(write_one_past_the_end, 4, 256) {
  if (kBug ? i <= kCount : i < kCount) out[i] = i;  // finds out-of-bounds
}

PLANTED(read_before_the_start, 1, 64) {
  out[t] = in[kBug ? t - 1 : t + 1];  // finds out-of-bounds
}

PLANTED(write_past_static_lds, 1, 64) {
  __shared__ int tile[64];
  tile[kBug ? t + 1 : t] = in[t];  // finds lds-out-of-bounds
  SYNCTHREADS();
  out[t] = tile[t | 1];
}
