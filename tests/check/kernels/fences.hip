// Flags and fences, which each generation compiles differently. The flags are in `out`.
#include "planted.h"

#define LOAD(address, order) __hip_atomic_load(address, __ATOMIC_##order, __HIP_MEMORY_SCOPE_AGENT)
#define STORE(address, value, order) __hip_atomic_store(address, value, __ATOMIC_##order, __HIP_MEMORY_SCOPE_AGENT)
// It keeps the compiler from moving accesses, and makes no instruction.
#define KEEP_IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

PLANTED(no_fence_before_the_flag, 2, 32) {
  if (group == 1) {
    in[t] = 7;  // with this
    kBug ? KEEP_IN_ORDER() : THREADFENCE();
    STORE(out, 1, RELAXED);
  } else {
    while (LOAD(out, RELAXED) == 0) continue;
    THREADFENCE();
    out[100 + t] = in[t];  // finds global-race
  }
}

PLANTED(no_fence_after_the_flag, 2, 32) {
  if (group == 0) {
    in[t] = 7;  // with this
    THREADFENCE();
    STORE(out, 1, RELAXED);
  } else {
    while (LOAD(out, RELAXED) == 0) continue;
    kBug ? KEEP_IN_ORDER() : THREADFENCE();
    out[100 + t] = in[t];  // finds global-race
  }
}

PLANTED(fences_of_a_workgroup_only, 2, 32) {
  if (group == 1) {
    in[t] = 7;  // with this
    kBug ? THREADFENCE_BLOCK() : THREADFENCE();
    *static_cast<volatile int*>(out) = 1;
  } else {
    while (*static_cast<volatile int*>(out) == 0) continue;
    kBug ? THREADFENCE_BLOCK() : THREADFENCE();
    out[100 + t] = in[t];  // finds global-race
  }
}

PLANTED(data_written_after_the_flag, 2, 32) {
  if (group == 0) {
    if (!kBug) in[t] = 7;
    STORE(out, 1, RELEASE);
    KEEP_IN_ORDER();
    if (kBug) in[t] = 7;  // with this
  } else {
    while (LOAD(out, ACQUIRE) == 0) continue;
    out[100 + t] = in[t];  // finds global-race
  }
}

// Each workgroup has a flag of its own, a byte from its neighbour's.
PLANTED(waits_for_the_wrong_flag, 3, 32) {
  char* flags = reinterpret_cast<char*>(out);
  if (group != 2) {
    in[i] = 7;  // with this
    STORE(flags + group, 1, RELEASE);
  } else {
    while (LOAD(flags + (kBug ? 0 : 1), ACQUIRE) == 0) continue;
    out[100 + t] = in[32 + t];  // finds global-race
  }
}

// The flag speaks for the other waves only once they have all passed a barrier.
PLANTED(flag_before_the_barrier, 2, 128) {
  if (group == 0) {
    in[t] = 7;  // with this
    THREADFENCE();
    if (!kBug) SYNCTHREADS();
    if (t == 0) STORE(out, 1, RELEASE);
  } else {
    if (t == 0)
      while (LOAD(out, ACQUIRE) == 0) continue;
    SYNCTHREADS();
    out[100 + t] = in[t];  // finds global-race
  }
}

PLANTED(last_workgroup_sums, 24, 128) {
  __shared__ bool is_last;
  if (t == 0) {
    in[group] = group * 3;  // with this
    kBug ? KEEP_IN_ORDER() : THREADFENCE();
    is_last = ATOMIC_ADD(out, 1) == kWorkgroups - 1;
    THREADFENCE();
  }
  SYNCTHREADS();
  if (is_last && t < kWorkgroups) out[100 + t] = in[t];  // finds global-race
  if (is_last && t == 0) out[0] = 0;
}

// Each workgroup waits for the one before, and so may read what all of them wrote.
PLANTED(look_back, 40, 32) {
  if (t != 0) return;
  int sum = 0;
  if (group != 0) {
    while (LOAD(out + group - 1, RELAXED) == 0) __builtin_amdgcn_s_sleep(1);
    kBug ? KEEP_IN_ORDER() : THREADFENCE();
    sum = in[group - 1] + in[group / 2];  // finds global-race
  }
  in[group] = sum + 1;  // with this
  STORE(out + group, 1, RELEASE);
}

// No atomic has 16 bytes, so rocPRIM writes these accesses in assembly, with the bits that an atomic would have.
#if defined(__GFX12__)
#define WIDE_LOAD "global_load_b128 %0, %1, off scope:SCOPE_DEV\ns_wait_loadcnt 0"
#define WIDE_STORE "global_store_b128 %0, %1, off scope:SCOPE_DEV\ns_wait_storecnt 0"
#elif defined(__gfx942__)
#define WIDE_LOAD "global_load_dwordx4 %0, %1, off sc1\ns_waitcnt vmcnt(0)"
#define WIDE_STORE "global_store_dwordx4 %0, %1, off sc1\ns_waitcnt vmcnt(0)"
#elif defined(__GFX8__)
#define WIDE_LOAD "flat_load_dwordx4 %0, %1 glc\ns_waitcnt vmcnt(0)"
#define WIDE_STORE "flat_store_dwordx4 %0, %1\ns_waitcnt vmcnt(0)"
#else
#define WIDE_LOAD "global_load_dwordx4 %0, %1, off glc\ns_waitcnt vmcnt(0)"
#define WIDE_STORE "global_store_dwordx4 %0, %1, off\ns_waitcnt vmcnt(0)"
#endif
#define LOAD_WIDE(value, address) asm volatile(WIDE_LOAD : "=v"(value) : "v"(address) : "memory")
#define STORE_WIDE(address, value) asm volatile(WIDE_STORE : : "v"(address), "v"(value) : "memory")

// A flag and its value share 16 bytes, so they need no fence. Each lane looks one workgroup further back.
PLANTED(look_back_at_sixteen_bytes, 40, 32) {
  using State = unsigned long __attribute__((ext_vector_type(2)));
  State *const states = reinterpret_cast<State*>(out), seen = {0, 0};
  for (unsigned long flag = 1; flag <= 2 + zero; ++flag) {
    if (t == 0) STORE_WIDE(states + group, (State{seen.x + group, flag}));  // with this
    if (t >= group) continue;
    const State* const earlier = states + group - 1 - t;
    do LOAD_WIDE(seen, earlier);
    while (seen.y == 0);
    if (kBug) seen.x += earlier->x;  // finds global-race
  }
}

PLANTED(lock_released_too_soon, 6, 128) {
  if (t % 64 != 0) return;
  for (int expected = 0; !__hip_atomic_compare_exchange_strong(out, &expected, 1, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE,
                                                               __HIP_MEMORY_SCOPE_AGENT);)
    expected = 0;
  if (kBug) STORE(out, 0, RELEASE), KEEP_IN_ORDER();
  in[t] += i + 1;  // finds global-race
  if (!kBug) STORE(out, 0, RELEASE);
}

PLANTED(grid_barrier_passed_too_soon, 4, 128) {
  in[i] = 2 * i;  // with this
  SYNCTHREADS();
  if (t == 0) {
    __hip_atomic_fetch_add(out, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
    while (!kBug && LOAD(out, ACQUIRE) < kWorkgroups) continue;
  }
  SYNCTHREADS();
  out[100 + i] = in[(i + 128) % 512];  // finds global-race
}

// Here the load is a plain one on every generation, and the fences may be nothing.
PLANTED(flag_in_lds_set_too_soon, 1, 128) {
  __shared__ int flag, data[32];
  if (t == 0) flag = 0;
  SYNCTHREADS();
  if (t >= 96) {
    if (!kBug) data[t - 96] = t;
    __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
    KEEP_IN_ORDER();
    if (kBug) data[t - 96] = t;  // with this
  } else if (t < 32) {
    while (__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) continue;
    out[t] = data[t];  // finds lds-race
  }
}

// It misses the cache as an atomic load does, but is no more than a hint.
PLANTED(non_temporal_load, 2, 32) {
  if (group == 0) in[t] = 7;                                                      // with this
  if (group == 1) out[t] = __builtin_nontemporal_load(in + (kBug ? t : 32 + t));  // finds global-race
}

// An atomic that returns nothing reads no flag, so a store still races with it.
PLANTED(histogram_not_yet_cleared, 1, 128) {
  __shared__ int bins[16];
  if (t < 16) bins[t] = 0;  // with this
  if (!kBug) SYNCTHREADS();
  ATOMIC_ADD(&bins[in[t] % 16], 1);  // finds lds-race
  SYNCTHREADS();
  if (t < 16) out[t] = bins[t];
}

PLANTED(total_cleared_in_the_same_launch, 8, 64) {
  if (i == 0) out[kBug ? zero : 1] = 0;  // with this
  if (t == 1) ATOMIC_ADD(out, 1);        // finds global-race
}

CLEAN(global_flag_within_a_workgroup, 1, 128) {
  if (t >= 96) {
    in[t] = 7;
    __hip_atomic_store(out, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  } else if (t < 32) {
    while (__hip_atomic_load(out, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) continue;
    out[100 + t] = in[96 + t];
  }
}

// The first test of the flag is a load of its own, outside the loop.
CLEAN(flag_in_lds_tested_before_the_loop, 1, 128) {
  __shared__ int flags[2];
  if (t < 2) flags[t] = 0;
  SYNCTHREADS();
  if (t == 0) __hip_atomic_store(flags, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  if (t < 64) return;
  while (__hip_atomic_load(flags + zero * t, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) == 0)
    __builtin_amdgcn_s_sleep(1);
}

CLEAN(relaxed_stores_to_a_polled_word, 16, 64) {
  if (t == 0) STORE(out, group, RELAXED);
  if (i == 1023) in[0] = LOAD(out, RELAXED);
}

// The twin's queues are ordered as well. tests/hip/waiting.hip has two that only flags order.
PLANTED(flag_from_another_queue_without_fence, 1, 32, two_queues) {
  if (launch == 0) {
    in[t] = 7;  // with this
    STORE(out, 1, RELEASE);
  } else {
    while (LOAD(out, RELAXED) == 0) continue;
    KEEP_IN_ORDER();
    out[100 + t] = in[t];  // finds queue-race
  }
}

#ifdef __GFX12__
#define SIGNAL(barrier) (THREADFENCE_BLOCK(), __builtin_amdgcn_s_barrier_signal(barrier))
#define WAIT(barrier) (__builtin_amdgcn_s_barrier_wait(barrier), THREADFENCE_BLOCK())

PLANTED(write_after_the_signal, 1, 128, only = gfx1200) {
  __shared__ int s[128];
  if (!kBug) s[t] = t;
  SIGNAL(-1);
  if (kBug) s[t] = t;  // with this
  WAIT(-1);
  out[t] = s[127 - t];  // finds lds-race
}

PLANTED(read_before_the_wait, 1, 128, only = gfx1200) {
  __shared__ int s[128];
  s[t] = t;  // with this
  SIGNAL(-1);
  if (kBug) out[t] = s[127 - t];  // finds lds-race
  WAIT(-1);
  if (!kBug) out[t] = s[127 - t];
}
#endif

#ifdef __gfx1250__
// The barrier is for the first two waves, and the third is not ordered by it.
PLANTED(wave_outside_a_named_barrier, 1, 96, only = gfx1250) {
  __shared__ __amdgpu_named_workgroup_barrier_t pair;
  __shared__ int s[96];
  if (t < 32) __builtin_amdgcn_s_barrier_init(&pair, 2);
  SYNCTHREADS();
  if (t < 64) __builtin_amdgcn_s_barrier_join(&pair);
  SYNCTHREADS();
  s[t] = t;  // with this
  if (t >= 64) return;
  THREADFENCE_BLOCK();
  __builtin_amdgcn_s_barrier_signal_var(&pair, 2);
  WAIT(1);
  out[t] = s[kBug ? 95 - t : 63 - t];  // finds lds-race
}
#endif
