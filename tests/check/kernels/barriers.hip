#include "planted.h"

// The compiler cannot know that a whole wave takes one side, unless the value comes from its first lane.
#define WAVE (__builtin_amdgcn_readfirstlane(t) / 64)

PLANTED(barrier_on_each_side, 2, 128) {
  if (kBug ? WAVE == 0 : group == 0) {
    out[i] = 1;
    SYNCTHREADS();  // finds different-barriers
    out[i] += in[t];
  } else {
    ATOMIC_ADD(in + 999, 1);
    SYNCTHREADS();  // with this
    ATOMIC_ADD(in + 998, 1);
  }
}

PLANTED(barrier_in_a_bounds_check, 1, 128) {
  if (t < (kBug ? 64 : 128) + zero) {
    out[t] = in[t];
    SYNCTHREADS();  // finds different-barriers
  }
  out[200 + t] = 1;
  SYNCTHREADS();  // with this
  out[400 + t] = 2;
}

PLANTED(loop_whose_length_varies, 1, 128) {
#pragma nounroll
  for (int at = t; at < (kBug ? 320 : 384) + zero; at += 128) {
    out[at] = in[at];
    SYNCTHREADS();  // finds different-barriers
  }
  out[500 + t] = 1;
  SYNCTHREADS();  // with this
  out[700 + t] = 2;
}

PLANTED(flag_set_after_the_barrier, 1, 128) {
  __shared__ int flag;
  if (t == 0) flag = 0;
  SYNCTHREADS();
  if (!kBug && t == 127) __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
  if (t < 32)
    while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) == 0) continue;  // finds deadlock
  SYNCTHREADS();                                                     // with this
  if (kBug && t == 127) __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
}

// The lane that has the lock cannot leave the loop before the others do.
PLANTED(lanes_compete_for_a_lock_in_lds, 1, 32) {
  __shared__ int lock;
  lock = 0;
  SYNCTHREADS();
  if (!kBug && t != 0) return;
  while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE) != 0) continue;  // finds deadlock
  out[0] += 1;
  __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
}

PLANTED(grid_barrier_counts_one_too_many, 3, 64) {
  if (t != 0) return;
  ATOMIC_ADD(out, 1);
  while (__atomic_load_n(out, __ATOMIC_ACQUIRE) < kWorkgroups + kBug) __builtin_amdgcn_s_sleep(1);  // finds deadlock
}

#ifdef __GFX12__
PLANTED(wait_without_a_signal, 1, 64, only = gfx1200) {
  if (!kBug) __builtin_amdgcn_s_barrier_signal(-1);
  __builtin_amdgcn_s_barrier_wait(-1);  // finds deadlock
  out[t] = 1;
}
#endif

// These last for many turns, and end.

CLEAN(long_loop, 1, 64) {
  unsigned value = t;
  for (int k = 0; k < 1'000'000 + zero; ++k) value = value * value + 3;
  out[t] = value;
}

CLEAN(count_in_lds, 1, 64) {
  __shared__ int count;
  if (t != 0) return;
  count = 0;
  while (ATOMIC_ADD(&count, 1) < 100) __builtin_amdgcn_s_sleep(1);
}

CLEAN(wait_for_a_slow_wave, 1, 128) {
  __shared__ int flag;
  if (t == 0) flag = 0;
  SYNCTHREADS();
  if (WAVE == 0) {
    while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) == 0) __builtin_amdgcn_s_sleep(1);
  } else {
    for (int k = 0; k < 200 + zero; ++k) __builtin_amdgcn_s_sleep(1);
    __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
  }
}

CLEAN(wait_for_the_clock, 1, 64) {
  const long start = __builtin_readcyclecounter();
  while (((__builtin_readcyclecounter() - start) & 0x80000) == 0) __builtin_amdgcn_s_sleep(1);
}
