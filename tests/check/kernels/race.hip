#include "planted.h"

// Between waves, in LDS.

PLANTED(fence_instead_of_barrier, 1, 128) {
  __shared__ int s[128];
  s[t] = in[t];  // with this
  kBug ? THREADFENCE_BLOCK() : SYNCTHREADS();
  out[t] = s[127 - t];  // finds lds-race
}

PLANTED(tile_overwritten_while_read, 2, 128) {
  __shared__ int tile[128];
  int sum = 0;
  for (int step = 0; step < 3 + zero; ++step) {
    tile[t] = in[step * 128 + t];  // finds lds-race
    SYNCTHREADS();
    sum += tile[127 - t];  // with this
    if (!kBug) SYNCTHREADS();
  }
  out[i] = sum;
}

PLANTED(every_wave_writes_one_slot, 1, 256) {
  __shared__ int sums[8];
  if (t % 32 == 0) sums[kBug ? t / 32 % 2 + zero : t / 32] = t;  // finds lds-race
  SYNCTHREADS();
  out[t] = sums[t % 2];
}

// A reduction that stops using barriers while two waves are still at work.
PLANTED(wave_size_assumed, 1, 256) {
  __shared__ int s[256];
  s[t] = in[t];
  SYNCTHREADS();
  for (int half = 128 + zero; half > 0; half /= 2) {
    if (t < half) s[t] += s[t + half];  // finds lds-race
    if (!kBug || half > 128) SYNCTHREADS();
  }
  if (t == 0) out[0] = s[0];
}

PLANTED(broadcast_without_barrier, 1, 128) {
  __shared__ int scale[2];
  if (t == 127) scale[zero] = in[5];  // with this
  if (!kBug) SYNCTHREADS();
  out[t] = scale[zero * t];  // finds lds-race
}

PLANTED(histogram_read_too_soon, 1, 128) {
  __shared__ int bins[16];
  if (t < 16) bins[t] = 0;
  SYNCTHREADS();
  ATOMIC_ADD(&bins[in[t] % 16], 1);  // with this
  if (!kBug) SYNCTHREADS();
  if (t < 16) out[t] = bins[t];  // finds lds-race
}

// Only the work-items at the edge of a wave race.
PLANTED(halo_of_one, 1, 128, lds = 516) {
  extern __shared__ int row[];
  if (t == 0) row[128] = 0;
  SYNCTHREADS();
  row[t] = in[t];  // with this
  if (!kBug) SYNCTHREADS();
  out[t] = row[t + 1 + zero];  // finds lds-race
}

PLANTED(transposed_tile, 1, 256) {
  __shared__ int tile[16][17];
  tile[t / 16][t % 16] = in[t];  // with this
  if (!kBug) SYNCTHREADS();
  out[t] = tile[t % 16][t / 16];  // finds lds-race
}

// The waves' dwords lie among each other's, and in the bug one of them is taken twice.
PLANTED(scatter_in_lds, 1, 256) {
  __shared__ int s[256];
  s[in[t] * 37 % (kBug ? 255 : 256)] = t;  // finds lds-race
  SYNCTHREADS();
  out[t] = s[t % 255];
}

// The twin's waves write different bytes of the same dwords.
PLANTED(bytes_of_one_dword, 1, 128) {
  __shared__ unsigned char bytes[128];
  bytes[t % 64 * 2 + (kBug ? zero : t / 64)] = t;  // finds lds-race
  SYNCTHREADS();
  out[t] = bytes[t & ~1];
}

PLANTED(wide_read_of_narrow_writes, 1, 128) {
  __shared__ __attribute__((aligned(8))) short halves[128];
  halves[t] = in[t];  // with this
  if (!kBug) SYNCTHREADS();
  long both;
  __builtin_memcpy(&both, __builtin_assume_aligned(&halves[(127 - t) & ~3], 8), 8);  // finds lds-race
  out[t] = both ^ both >> 32;
}

PLANTED(lds_through_a_flat_pointer, 1, 128) {
  __shared__ int s[128];
  int* either = zero == 0 ? s : in;
  either[t] = t;  // with this
  if (!kBug) SYNCTHREADS();
  out[t] = either[127 - t];  // finds lds-race
}

// Two buffers need one barrier in each step, and one buffer needs two.
PLANTED(double_buffer_not_swapped, 1, 128) {
  __shared__ int buffers[2][128];
  int value = in[t];
  for (int step = 0; step < 4 + zero; ++step) {
    int* buffer = buffers[kBug ? zero : step % 2];
    buffer[t] = value;  // finds lds-race
    SYNCTHREADS();
    value += buffer[(t + 64) % 128];  // with this
  }
  out[t] = value;
}

// More accesses than are noted before they go into pages.
PLANTED(write_after_many_reads, 1, 128) {
  __shared__ int table[128];
  table[t] = in[t];
  SYNCTHREADS();
  int sum = 0;
#pragma nounroll
  for (int k = 0; k < 3000; ++k) sum += table[k == zero ? t % 4 : 64 + k % 64];  // with this
  if (!kBug) SYNCTHREADS();
  if (t == 127) table[zero] = sum;  // finds lds-race
  SYNCTHREADS();
  out[t] = table[t] + sum;
}

// Between waves, in global memory.

PLANTED(global_exchange_without_barrier, 1, 128) {
  in[t] = 2 * t;  // with this
  if (!kBug) SYNCTHREADS();
  out[t] = in[127 - t + zero];  // finds global-race
}

PLANTED(shift_in_place, 1, 128) {
  const int next = in[t + 1];  // with this
  if (!kBug) SYNCTHREADS();
  in[t] = next;  // finds global-race
}

// Between workgroups.

PLANTED(sum_without_atomics, 8, 64) {
  if (t != 0) return;
  if (kBug) {
    out[0] += group + 1;  // finds global-race
  } else {
    ATOMIC_ADD(out, group + 1);
  }
}

PLANTED(index_without_the_workgroup, 12, 64) {
  out[kBug ? t : i] = i;  // finds global-race
}

PLANTED(barrier_does_not_span_workgroups, 2, 64) {
  out[i] = in[i];  // with this
  SYNCTHREADS();
  in[500 + i] = out[kBug ? 127 - i + zero : i ^ 1];  // finds global-race
}

PLANTED(stencil_in_place, 14, 64) {
  const int sum = in[i + zero] + in[i + 2];  // with this
  (kBug ? in : out)[i + 1] = sum;            // finds global-race
}

// The first of several readers is itself the writer.
PLANTED(scale_changed_while_in_use, 12, 64) {
  out[i] = in[999];                                   // with this
  if (i == 0) (kBug ? in : out)[999 + zero] = 7 + t;  // finds global-race
}

PLANTED(total_read_in_the_same_launch, 8, 64) {
  if (t == 0) ATOMIC_ADD(out, 1);              // with this
  if (i == 511) in[0] = out[kBug ? zero : 1];  // finds global-race
}

PLANTED(scatter_with_repeated_index, 6, 64) {
  out[in[i] * 7 % (kBug ? 383 : 384)] = i;  // finds global-race
}

// Bytes that share a dword do not race, but the fields of one byte do.
PLANTED(bits_of_one_byte, 4, 64) {
  char* bytes = reinterpret_cast<char*>(out);
  if (t == 0) bytes[kBug ? zero : group] |= 1 << group;  // finds global-race
}

// The reads of a loop are kept as one note until something writes to their allocation.
PLANTED(write_after_a_loop_of_reads, 3, 64) {
  int sum = 0;
#pragma nounroll
  for (int k = 0; k < 10 + zero; ++k) sum += in[k * 70 + t];  // with this
  out[i] = sum;
  if (i == 191) in[kBug ? 9 * 70 + 63 : 9 * 70 + 64] = sum;  // finds global-race
}

// Between dispatches.

PLANTED(consumer_on_another_queue, 2, 64, two_queues) {
  if (launch == 0) {
    out[i] = i;  // with this
  } else {
    in[i + 200] = out[127 - i] + 1;  // finds queue-race
  }
}

PLANTED(one_output_for_two_queues, 2, 64, two_queues) {
  out[i] = launch + 1;  // finds queue-race
}

PLANTED(input_reused_on_another_queue, 6, 64, two_queues) {
  if (launch == 0) out[i] = in[t];       // with this
  if (launch == 1 && i == 3) in[3] = 0;  // finds queue-race
}

// What is not a race.

CLEAN(launches_on_one_queue, 4, 64, launches = 20) {
  int *from = launch % 2 == 0 ? in : out, *to = launch % 2 == 0 ? out : in;
  to[i] = from[255 - i] + 1;
}

CLEAN(lanes_of_one_wave, 1, 128) {
  __shared__ int s[128];
  s[t] = in[t];
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "wavefront");
  out[t] = s[t ^ 31];
}

CLEAN(wave_that_ends_before_the_barrier, 1, 128) {
  __shared__ int s[128];
  s[t] = in[t];
  if (t >= 64) return;
  SYNCTHREADS();
  out[t] = s[t + 64];
}

CLEAN(same_value_from_everywhere, 512, 128) {
  __shared__ int found[2];
  found[zero] = 1;
  SYNCTHREADS();
  out[t] = found[zero * t];
}

// The compiler makes these a plain load, and then a loop of compare-and-swap.
CLEAN(atomics_that_the_hardware_lacks, 6, 128) {
  __shared__ int bits[4];
  if (t < 4) bits[t] = 0;
  SYNCTHREADS();
  __atomic_fetch_nand(&bits[t % 4], t, __ATOMIC_RELAXED);
  __atomic_fetch_nand(out + t % 4, t, __ATOMIC_RELAXED);
  __atomic_fetch_nand(out + 8, t, __ATOMIC_RELAXED);
}

CLEAN(slots_from_an_atomic_counter, 6, 128) { out[1 + ATOMIC_ADD(out, 1)] = i; }
