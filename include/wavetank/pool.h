/* Lets a memory pool tell `wavetank run --check` how it shares out an allocation. On a real GPU these functions do
 * nothing. They are for host code in C or C++; copy this file into your project, as there is nothing to link but -ldl
 * with glibc before 2.34. See docs/checking.md. */
#ifndef WAVETANK_POOL_H
#define WAVETANK_POOL_H

#include <dlfcn.h>
#include <stdlib.h>

/* These numbers never change. */
enum WavetankEvent {
  kWavetankPoolCreated = 1,
  kWavetankPoolDestroyed = 2,
  kWavetankBlockAllocated = 3,
  kWavetankBlockFreed = 4,
  kWavetankCopyReads = 5,
  kWavetankCopyWrites = 6,
  kWavetankFillWrites = 7,
  kWavetankFreeAsked = 8,
  kWavetankFreeRefused = 9,
  kWavetankProgramAllocated = 10
};

/* Only wavetank's stand-in for the HSA runtime has the function that this looks for. */
static inline void wavetank_tell(int event, const void* address, size_t size) {
  static void* symbol;
  static int has_looked;
  void* found;
  int (*receive)(int, const void*, size_t);
  if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
    __atomic_store_n(&symbol, dlsym(dlopen("", RTLD_LAZY), "hsa_wavetank_receive"), __ATOMIC_RELAXED);
    __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
    dlerror();
  }
  found = __atomic_load_n(&symbol, __ATOMIC_RELAXED);
  __builtin_memcpy((void*)&receive, (const void*)&found, sizeof receive);
  if (receive) receive(event, address, size);
}

/* From now on, only the blocks of this part of an allocation may be touched. */
static inline void wavetank_pool_create(const void* pool, size_t size) {
  wavetank_tell(kWavetankPoolCreated, pool, size);
}

/* All of it may be touched again. Freeing the allocation does this too. */
static inline void wavetank_pool_destroy(const void* pool) { wavetank_tell(kWavetankPoolDestroyed, pool, 0); }

/* `size` is what the pool's user asked for, before any rounding. */
static inline void wavetank_pool_allocate(const void* block, size_t size) {
  wavetank_tell(kWavetankBlockAllocated, block, size);
}

/* Kernels that were launched before may still use the block, as they may in a pool that follows a stream's order. */
static inline void wavetank_pool_free(const void* block) { wavetank_tell(kWavetankBlockFreed, block, 0); }

/* Bytes to leave unused after each block, so that an overrun lands in no other: 256 under --check memory, and else 0.
 */
static inline size_t wavetank_pool_gap(void) {
  const char* gap = getenv("WAVETANK_POOL_GAP");
  return gap ? strtoul(gap, (char**)0, 10) : 0;
}

#endif
