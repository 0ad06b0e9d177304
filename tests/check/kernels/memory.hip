#include "planted.h"

using Int4 = int __attribute__((ext_vector_type(4)));

// Global memory.

// Only one work-item of the last workgroup goes too far, and stays within the page.
PLANTED(write_one_past_the_end, 4, 256) {
  if (kBug ? i <= kCount : i < kCount) out[i] = i;  // finds out-of-bounds
}

// The page before is not mapped, so hardware would fault.
PLANTED(read_before_the_start, 1, 64) {
  out[t] = in[kBug ? t - 1 : t + 1];  // finds out-of-bounds
}

// Every lane is active and the addresses are evenly spaced, which is the quickest path.
PLANTED(whole_wave_runs_off_the_end, 1, 64) {
  out[t] = in[t + kCount - (kBug ? 63 : 64)];  // finds out-of-bounds
}

PLANTED(strided_read, 1, 64) {
  out[t] = in[t * (kBug ? 16 : 15)];  // finds out-of-bounds
}

PLANTED(gather_with_a_bad_index, 1, 64) {
  const int index = (in[t] * 373 + 1000) % (kBug ? 1001 : 1000);
  out[t] = in[index];  // finds out-of-bounds
}

PLANTED(one_byte_too_far, 1, 1) {
  reinterpret_cast<char*>(out)[4 * kCount + zero - (kBug ? 0 : 1)] = in[t];  // finds out-of-bounds
}

// Three of its four bytes are in bounds.
PLANTED(unaligned_store_across_the_end, 1, 1) {
  using Unaligned = int __attribute__((aligned(1)));
  *reinterpret_cast<Unaligned*>(reinterpret_cast<char*>(out + kCount) - (kBug ? 3 : 4)) = 1;  // finds out-of-bounds
}

PLANTED(vector_load_of_the_tail, 1, 256) {
  using Loose = Int4 __attribute__((aligned(4)));
  if (t >= kCount / 4) return;
  const Int4 four = reinterpret_cast<Loose*>(in + (kBug ? 1 : 0))[t];  // finds out-of-bounds
  out[t] = four.x + four.y + four.z + four.w;
}

// The address is the same for all lanes, so the load is a scalar one.
PLANTED(uniform_read, 1, 64) {
  out[t] = in[zero + kCount - (kBug ? 0 : 1)];  // finds out-of-bounds
}

PLANTED(uniform_vector_read_across_the_end, 1, 64) {
  using Loose = Int4 __attribute__((aligned(8)));
  const Int4 four = *reinterpret_cast<Loose*>(in + zero + kCount - (kBug ? 2 : 4));  // finds out-of-bounds
  out[t] = four.x + four.y + four.z + four.w;
}

PLANTED(atomic_past_the_end, 1, 64) {
  ATOMIC_ADD(&out[kCount - 64 + t + (kBug ? 1 : 0)], 1);  // finds out-of-bounds
}

PLANTED(far_past_the_end, 2, 64) {
  out[kBug ? i * 100000 : i] = 1;  // finds out-of-bounds
}

PLANTED(read_after_free, 1, 64) {
  out[t] = (kBug ? freed : in)[t];  // finds use-after-free
}

PLANTED(write_after_free, 1, 64) {
  (kBug ? freed : out)[t] = t;  // finds use-after-free
}

PLANTED(null_pointer, 1, 64) {
  (kBug ? reinterpret_cast<int*>(long{zero}) : out)[t] = 1;  // finds null-pointer
}

PLANTED(misaligned_atomic, 1, 1) {
  ATOMIC_ADD(reinterpret_cast<long*>(out + zero + (kBug ? 1 : 2)), 1);  // finds misaligned-atomic
}

// Nothing ends the loop but the fault.
PLANTED(search_that_never_finds, 1, 1) {
  volatile int* at = in;
  while (*at != (kBug ? -1 : 7)) ++at;  // finds out-of-bounds
}

// Variables.

__device__ int counts[25];
__device__ __attribute__((aligned(256))) int aligned_neighbour[8];
__constant__ int weights[64] = {1, 2, 3};
__device__ __attribute__((aligned(256))) int first_half[48];
__device__ int second_half[48];

PLANTED(past_a_device_variable, 1, 32) {
  if (t < (kBug ? 26 : 25)) counts[t] = t;  // finds out-of-bounds
  aligned_neighbour[t & 7] = 1;
}

PLANTED(from_one_variable_into_the_next, 1, 64) {
  if (t < 48) second_half[t] = t;
  if (t < (kBug ? 49 : 48)) first_half[t] = t;  // finds out-of-bounds
}

PLANTED(write_to_a_constant, 1, 64) {
  int* hidden = weights;
  asm("" : "+v"(hidden));
  (kBug ? hidden : out)[t] = hidden[63 - t];  // finds read-only
}

PLANTED(write_to_a_string_literal, 1, 1) {
  const char* text = "a literal";
  asm("" : "+v"(text));
  (kBug ? const_cast<char*>(text) : reinterpret_cast<char*>(out))[0] = text[2];  // finds read-only
}

// LDS. Hardware would round each size up, and would drop what is beyond that without a word.

PLANTED(write_past_static_lds, 1, 64) {
  __shared__ int tile[64];
  tile[kBug ? t + 1 : t] = in[t];  // finds lds-out-of-bounds
  SYNCTHREADS();
  out[t] = tile[t | 1];
}

extern __shared__ int dynamic_lds[];

PLANTED(too_little_dynamic_lds, 1, 64, lds = 200) {
  if (t < 50) dynamic_lds[t] = t;
  SYNCTHREADS();
  if (t < (kBug ? 51 : 50)) out[t] = dynamic_lds[t];  // finds lds-out-of-bounds
}

PLANTED(one_byte_past_lds, 1, 1, lds = 7) {
  reinterpret_cast<char*>(dynamic_lds)[zero + (kBug ? 7 : 6)] = in[t];  // finds lds-out-of-bounds
}

PLANTED(negative_lds_index, 1, 64, lds = 256) {
  ATOMIC_ADD(&dynamic_lds[in[t] - (kBug ? 1 : 0)], 1);  // finds lds-out-of-bounds
}

PLANTED(past_lds_through_a_flat_pointer, 1, 64, lds = 256) {
  int* either = zero == 0 ? dynamic_lds : out;
  either[kBug ? t + 1 : t] = t;  // finds lds-out-of-bounds
}

PLANTED(misaligned_lds_atomic, 1, 1, lds = 64) {
  long* const counter = reinterpret_cast<long*>(dynamic_lds + zero + (kBug ? 1 : 2));
  ATOMIC_ADD(counter, 1);  // finds misaligned-atomic
}

// Scratch. The overrun is within the page that hardware would give the wave.

PLANTED(past_a_private_array, 1, 64) {
  volatile int mine[8];
  mine[zero + (kBug ? 12 : 7)] = t;  // finds scratch-overflow
  out[t] = mine[zero + 7];
}

// What it reads back is dropped too, so the pointer that it follows is null. That is no further mistake.
PLANTED(pointer_lost_beyond_the_stack, 1, 64) {
  int* volatile mine[4];
  const int index = zero + (kBug ? 9 : 3);
  *(mine[index] = out + t, mine[index]) = 1;  // finds scratch-overflow
}

// Not mistakes.

// As a compiler loads three dwords that are aligned.
CLEAN(scalar_load_widened_by_the_compiler, 1, 64) {
  static __device__ __attribute__((aligned(16))) int three[3];
  if (zero != 0) three[zero] = t;
  Int4 four;
  asm volatile("s_load_dwordx4 %0, %1, 0\n s_waitcnt lgkmcnt(0)" : "=s"(four) : "s"(three));
  out[t] = four.x + four.y + four.z;
}

// Before gfx12 a scalar load takes the whole dword.
CLEAN(scalar_load_of_the_last_byte, 1, 64) {
  static __device__ __attribute__((aligned(4))) char five[5];
  int word;
  asm volatile("s_load_dword %0, %1, 4\n s_waitcnt lgkmcnt(0)" : "=s"(word) : "s"(five));
  out[t] = char(word);
}

// Kernels for matrices leave the edges of a tile to the buffer's own range check.
CLEAN(buffer_access_beyond_its_records, 1, 64) {
#ifdef __GFX9__
  constexpr int kRawDwords = 0x0002'0000;
#else
  constexpr int kRawDwords = 0x3100'4000;
#endif
  const auto from = __builtin_amdgcn_make_buffer_rsrc(in, 0, 4 * kCount, kRawDwords);
  const auto to = __builtin_amdgcn_make_buffer_rsrc(out, 0, 4 * kCount, kRawDwords);
  __builtin_amdgcn_raw_buffer_store_b32(__builtin_amdgcn_raw_buffer_load_b32(from, t * 400, 0, 0), to, t * 400, 0, 0);
}

CLEAN(inactive_lanes_with_wild_addresses, 1, 64) {
  if (in[t] == 0) out[t * 1000000] = 1;
}

CLEAN(lanes_in_different_allocations, 1, 64) {
  int* const array = t % 2 == 0 ? in : fresh;
  array[kCount - 1 - t] = t;
}
