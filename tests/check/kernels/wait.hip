// The compiler does not look into inline assembly, so it adds no waits for these loads.
#include "planted.h"

#ifdef __GFX12__
#define WAIT_VECTOR(n) asm volatile("s_wait_loadcnt " #n)
#define WAIT_LDS(n) asm volatile("s_wait_dscnt " #n)
#define WAIT_SCALAR(n) asm volatile("s_wait_kmcnt " #n)
#else
#define WAIT_VECTOR(n) asm volatile("s_waitcnt vmcnt(" #n ")")
#define WAIT_LDS(n) asm volatile("s_waitcnt lgkmcnt(" #n ")")
#define WAIT_SCALAR(n) WAIT_LDS(n)
#endif

// Makes the compiler wait for the arguments here, where that cannot hide a mistake.
#define BEGIN() \
  int a, b;     \
  asm volatile("" : : "s"(in), "s"(out), "s"(zero))
#define LOAD(to, address) asm volatile("global_load_dword %0, %1, off" : "=&v"(to) : "v"(address))
#define LOAD_FLAT(to, address) asm volatile("flat_load_dword %0, %1" : "=&v"(to) : "v"(address))
#define LOAD_LDS(to, offset) asm volatile("ds_read_b32 %0, %1" : "=&v"(to) : "v"(offset))
#define LOAD_SCALAR(to, address) asm volatile("s_load_dword %0, %1, 0" : "=&s"(to) : "s"(address))
#define USE(value) asm volatile("v_not_b32 %0, %0" : "+v"(value))
#define USE_SCALAR(value) asm volatile("s_mov_b32 %0, %0" : "+s"(value))

PLANTED(no_wait, 1, 64) {
  BEGIN();
  LOAD(a, in + t);  // with this
  if (!kBug) WAIT_VECTOR(0);
  USE(a);  // finds early-use
}

PLANTED(count_too_high, 1, 64) {
  BEGIN();
  LOAD(a, in + t);
  LOAD(b, out + t);  // with this
  WAIT_VECTOR(1);
  USE(a);
  if (!kBug) WAIT_VECTOR(0);
  USE(b);  // finds early-use
}

PLANTED(wrong_counter, 1, 64, lds = 256) {
  BEGIN();
  LOAD_LDS(a, t * 4);  // with this
  if (kBug) WAIT_VECTOR(0);
  if (!kBug) WAIT_LDS(0);
  USE(a);  // finds early-use
}

PLANTED(scalar_loads_finish_in_any_order, 1, 64) {
  BEGIN();
  LOAD_SCALAR(a, in);  // with this
  LOAD_SCALAR(b, out);
  if (kBug) WAIT_SCALAR(1);
  if (!kBug) WAIT_SCALAR(0);
  USE_SCALAR(a);  // finds early-use
  WAIT_SCALAR(0);
  USE_SCALAR(b);
}

// The scalar load may be the one that has finished.
PLANTED(scalar_load_does_not_push_lds_along, 1, 64, lds = 256) {
  BEGIN();
  LOAD_LDS(a, t * 4);  // with this
  if (kBug) LOAD_SCALAR(b, in);
  if (!kBug) LOAD_LDS(b, t * 4);
  WAIT_LDS(1);
  USE(a);  // finds early-use
  WAIT_SCALAR(0);
  WAIT_LDS(0);
  if (kBug) USE_SCALAR(b);
}

PLANTED(flat_load_from_lds, 1, 64) {
  __shared__ int tile[64];
  BEGIN();
  LOAD_FLAT(a, tile + t);  // with this
  WAIT_VECTOR(0);
  if (!kBug) WAIT_LDS(0);
  USE(a);  // finds early-use
}

PLANTED(flat_load_from_memory, 1, 64) {
  BEGIN();
  LOAD_FLAT(a, in + t);  // with this
  WAIT_LDS(0);
  if (!kBug) WAIT_VECTOR(0);
  USE(a);  // finds early-use
}

// The load would land afterwards.
PLANTED(overwritten, 1, 64) {
  BEGIN();
  LOAD(a, in + t);  // with this
  if (!kBug) WAIT_VECTOR(0);
  asm volatile("v_mov_b32 %0, 0" : "+v"(a));  // finds early-overwrite
}

PLANTED(stored_at_once, 1, 64) {
  BEGIN();
  LOAD(a, in + t);  // with this
  if (!kBug) WAIT_VECTOR(0);
  asm volatile("global_store_dword %0, %1, off" : : "v"(out + t), "v"(a));  // finds early-use
}

// From gfx10 a store has a counter of its own, and before that it is one more to count.
PLANTED(store_in_between, 1, 64) {
  BEGIN();
  LOAD(a, in + t);  // with this
  asm volatile("global_store_dword %0, %1, off" : : "v"(out + t), "v"(t));
#ifdef __GFX9__
  if (kBug) WAIT_VECTOR(2);
  if (!kBug) WAIT_VECTOR(1);
#else
  if (kBug) WAIT_VECTOR(1);
  if (!kBug) WAIT_VECTOR(0);
#endif
  USE(a);  // finds early-use
}

PLANTED(shuffle_is_a_load_too, 1, 64) {
  BEGIN();
  asm volatile("ds_bpermute_b32 %0, %1, %1" : "=&v"(a) : "v"(t));  // with this
  if (!kBug) WAIT_LDS(0);
  USE(a);  // finds early-use
}

// The twin has the path without a wait too, but does not take it.
PLANTED(wait_on_one_path, 1, 64) {
  BEGIN();
  LOAD(a, in + t);  // with this
  if ((zero == 0) != kBug) WAIT_VECTOR(0);
  USE(a);  // finds early-use
}

PLANTED(prefetched_for_the_next_iteration, 1, 64) {
  BEGIN();
  a = 0;
#pragma nounroll
  for (int k = 0; k < zero + 2; ++k) {
    if (!kBug) WAIT_VECTOR(0);
    USE(a);                                                                 // finds early-use
    asm volatile("global_load_dword %0, %1, off" : "+v"(a) : "v"(in + t));  // with this
  }
}

__device__ __attribute__((noinline)) void called(int* address, bool waits) {
  int a;
  LOAD(a, address);
  if (waits) WAIT_VECTOR(0);
  USE(a);
}

// Compilers call with loads under way, and leave the wait to the function.
CLEAN(load_across_a_call, 1, 64) {
  const int before = in[t];
  called(in + t, zero == 0);
  out[t] = before;
}

// They finish in order, so the second has the last word.
CLEAN(two_loads_to_one_register, 1, 64) {
  BEGIN();
  LOAD(a, in + t);
  asm volatile("global_load_dword %0, %1, off" : "+v"(a) : "v"(out + t));
  WAIT_VECTOR(0);
  USE(a);
}
