// What Debian's HIP 5.2 headers expect of the compiler, and clang 22 no longer provides.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): the headers choose these names.
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX8__) && !defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

__attribute__((device)) inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return __builtin_amdgcn_rcph(x); }
using HalfPair = _Float16 __attribute__((ext_vector_type(2)));
__attribute__((device)) inline HalfPair __llvm_amdgcn_rcp_2f16(HalfPair x) {
  return {__llvm_amdgcn_rcp_f16(x.x), __llvm_amdgcn_rcp_f16(x.y)};
}

#ifdef __HIP_DEVICE_COMPILE__
// It was in a device library. The order and scope are OpenCL's numbers; nothing that the headers call is weaker than
// a release or an acquire.
extern "C" __attribute__((device, always_inline)) inline void __atomic_work_item_fence(unsigned, unsigned order,
                                                                                       unsigned scope) {
#define FENCE_IN(name)                                                         \
  order == __ATOMIC_ACQUIRE   ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, name) \
  : order == __ATOMIC_RELEASE ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, name) \
                              : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, name)
  if (scope == __OPENCL_MEMORY_SCOPE_WORK_GROUP) {
    FENCE_IN("workgroup");
  } else if (scope == __OPENCL_MEMORY_SCOPE_DEVICE) {
    FENCE_IN("agent");
  } else {
    FENCE_IN("");
  }
#undef FENCE_IN
}
#endif
// NOLINTEND(bugprone-reserved-identifier)

// The headers' own versions call intrinsics that LLVM has dropped.
#define atomicInc unusable_atomicInc
#define atomicDec unusable_atomicDec
#include <hip/hip_runtime.h>
#undef atomicInc
#undef atomicDec

__device__ inline unsigned atomicInc(unsigned* counter, unsigned most) {
  return __builtin_amdgcn_atomic_inc32(counter, most, __ATOMIC_RELAXED, "agent");
}
__device__ inline unsigned atomicDec(unsigned* counter, unsigned most) {
  return __builtin_amdgcn_atomic_dec32(counter, most, __ATOMIC_RELAXED, "agent");
}
