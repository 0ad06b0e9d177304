// Loads straight into LDS, which gfx11 and gfx12 lack.
#include "planted.h"

// Each wave's lanes go to consecutive dwords from `offset`, which is the same for all of them.
#ifdef __gfx1250__
#define WAIT(n) asm volatile("s_wait_asynccnt " #n ::: "memory")
#define COPY(address, offset) \
  asm volatile("global_load_async_to_lds_b32 %0, %1, off" ::"v"(offset + t % 32 * 4), "v"(address) : "memory")
#else
#define WAIT(n) asm volatile("s_waitcnt vmcnt(" #n ")" ::: "memory")
#define COPY(address, offset)                                              \
  asm volatile("s_mov_b32 m0, %0\n global_load_dword %1, off lds"          \
               :                                                           \
               : "s"(__builtin_amdgcn_readfirstlane(offset)), "v"(address) \
               : "memory")
#endif

extern __shared__ int tile[];

PLANTED(read_at_once, 1, 32, lds = 1024) {
  COPY(in + t, 0);  // with this
  if (!kBug) WAIT(0);
  out[t] = tile[t];  // finds early-lds-access
}

// With two buffers, one may be read while the other fills.
PLANTED(wrong_buffer, 1, 32, lds = 1024) {
  COPY(in + t, 0);
  COPY(in + t, 512);  // with this
  WAIT(1);
  out[t] = tile[t + (kBug ? 128 : 0)];  // finds early-lds-access
}

// A barrier does not wait for loads.
PLANTED(barrier_without_the_wait, 1, 128, lds = 1024) {
  COPY(in + t, (t - t % WAVE_SIZE) * 4);  // with this
  if (!kBug) WAIT(0);
  __builtin_amdgcn_s_barrier();
  WAIT(0);
  out[t] = tile[127 - t];  // finds early-lds-access
}
