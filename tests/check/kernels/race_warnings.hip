// What is reported only on request.
#include "planted.h"

PLANTED(same_value_in_lds, 1, 128) {
  __shared__ int found[2];
  if (kBug || t == 0) found[zero] = 1;  // finds same-value
  SYNCTHREADS();
  out[t] = found[zero * t];
}

PLANTED(same_values_in_global_memory, 9, 64) {
  if (kBug || group == 0) out[t] = in[t];  // finds same-value
}

PLANTED(last_wave_ends_early, 1, 128) {
  if (kBug && t >= 64) return;
  SYNCTHREADS();  // finds early-exit
  out[t] = 1;
}

PLANTED(first_wave_ends_between_barriers, 1, 128) {
  SYNCTHREADS();
  out[t] = 1;
  if (kBug && t < 64) return;
  SYNCTHREADS();  // finds early-exit
  out[t] = 2;
}
