// For the kernels in this folder, which clang builds with no HIP headers. ../planted.h says how they are run.
//
//   PLANTED(name, workgroups, work-items, option...) { body }
//
// makes two kernels of the body: name_bug, in which kBug is true, and its twin name_fixed. CLEAN makes only the twin.
// In the body, a comment "finds KIND" ends each line that must be reported, and "with this" the line of a finding's
// other access, if that is another. The options are:
//
//   lds=N        Bytes of dynamic LDS.
//   launches=N   On one queue, one after another.
//   two_queues   Two launches on two queues. Only in the twin does the second wait for the first.
//   only=TARGET  For one target alone. Put the kernel within #if too.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define INLINE __device__ inline __attribute__((always_inline))

// Each buffer has this many ints. That is not a whole number of pages.
constexpr int kCount = 1000;

// `in` holds 0, 1, 2 and so on, and `out` zeros. `fresh` has never been written, and `freed` has been freed. `zero` is
// 0, but the compiler cannot know it, and `launch` counts from 0. The body also has `t`, the work-item's index in its
// workgroup, `group`, the workgroup's, `i`, the work-item's in the grid, and the constants kWorkgroups and kWorkitems.
#define PLANTED_PARAMETERS int *in, int *out, int *fresh, int *freed, long zero, long launch

#define PLANTED_BODY(name)                              \
  template <bool kBug, int kWorkgroups, int kWorkitems> \
  INLINE void name(int* in, int* out, int* fresh, int* freed, int zero, int launch, int t, int group, int i)

#define PLANTED_KERNEL(kernel, name, bug, workgroups, workitems)                                              \
  extern "C" __global__ void kernel(PLANTED_PARAMETERS) {                                                     \
    const int t = __builtin_amdgcn_workitem_id_x(), group = __builtin_amdgcn_workgroup_id_x();                \
    name<bug, workgroups, workitems>(in, out, fresh, freed, zero, launch, t, group, group * (workitems) + t); \
  }

#define CLEAN(name, workgroups, workitems, ...)                    \
  PLANTED_BODY(name);                                              \
  PLANTED_KERNEL(name##_fixed, name, false, workgroups, workitems) \
  PLANTED_BODY(name)

#define PLANTED(name, workgroups, workitems, ...)               \
  PLANTED_BODY(name);                                           \
  PLANTED_KERNEL(name##_bug, name, true, workgroups, workitems) \
  CLEAN(name, workgroups, workitems)

// These are macros so that a finding in one is on the line that uses it.
#define WAVE_SIZE __builtin_amdgcn_wavefrontsize()
#define THREADFENCE_BLOCK() __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup")
#define THREADFENCE() __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
#define SYNCTHREADS()                                                                   \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define ATOMIC_ADD(address, value) __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define SHUFFLE(value, lane) __builtin_amdgcn_ds_bpermute((lane) * 4, value)
