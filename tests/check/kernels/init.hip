#include "planted.h"

// The compiler cannot tell what these do, and keeps them where they are.
#define ACT() asm volatile("s_nop 0")
#define OPAQUE(value) asm volatile("" : "+v"(value))

// Device memory.

PLANTED(branch_on_a_new_allocation, 1, 64) {
  const int value = (kBug ? fresh : in)[t];  // with this
  if (value > 5) out[t] = 1;                 // finds unwritten-branch
}

PLANTED(index_from_a_new_allocation, 1, 64) {
  const int index = (kBug ? fresh : in)[t];  // with this
  out[t] = in[index & 63];                   // finds unwritten-address
}

// This is a scalar load, and a branch of the whole wave.
PLANTED(uniform_branch, 1, 64) {
  if ((kBug ? fresh : in)[zero] == 3) ACT();  // finds unwritten-branch
}

PLANTED(earlier_launch_missed_the_last, 4, 250, launches = 2) {
  if (launch == 0 && i < kCount - kBug) fresh[i] = i;
  if (launch == 1 && fresh[i] == 7) out[i] = 1;  // finds unwritten-branch
}

PLANTED(three_bytes_of_four, 1, 64, launches = 2) {
  char* const bytes = reinterpret_cast<char*>(fresh + t);
  for (int k = 0; launch == 0 && k < zero + (kBug ? 3 : 4); ++k) bytes[k] = 0;
  if (launch == 1 && fresh[t] == 0) out[t] = 1;  // finds unwritten-branch
}

PLANTED(copied_before_use, 1, 64, launches = 2) {
  if (launch == 0) out[t] = (kBug ? fresh : in)[t];
  if (launch == 1 && out[t] == 7) in[t] = 1;  // finds unwritten-branch
}

PLANTED(counter_never_zeroed, 1, 1) {
  in[ATOMIC_ADD((kBug ? fresh : out) + t, 1) & 63] = 1;  // finds unwritten-address
}

PLANTED(through_floating_point, 1, 64) {
  const float value = reinterpret_cast<float*>(kBug ? fresh : in)[t];  // with this
  const double scaled = double(value) * 0.3 + t;
  if (scaled < 20.5) out[t] = 1;  // finds unwritten-branch
}

// LDS.

PLANTED(halo_not_filled, 2, 64) {
  __shared__ int tile[65];
  tile[t] = in[t];
  if (!kBug && t == 0) tile[64] = 0;
  SYNCTHREADS();
  if (tile[t + 1] > 9) out[i] = 1;  // finds unwritten-branch
}

// What an earlier workgroup left there does not count.
PLANTED(only_the_first_workgroup_fills, 2, 64) {
  __shared__ int table[64];
  if (!kBug || group == 0) table[t] = t;
  SYNCTHREADS();
  out[i] = in[table[63 - t] & 63];  // finds unwritten-address
}

PLANTED(shared_counter_never_zeroed, 1, 64) {
  __shared__ int count[2];
  if (t == 0) count[zero + kBug] = 0;
  SYNCTHREADS();
  out[ATOMIC_ADD(count + t / (zero + 64), 1) & 63] = t;  // finds unwritten-address
}

// Private memory and registers.

PLANTED(private_array_filled_in_part, 1, 64) {
  int values[100];
  for (int k = 0; k < zero + (kBug ? 63 : 64); ++k) values[k] = k;
  if (values[in[t]] == 7) out[t] = 1;  // finds unwritten-branch
}

// The register is one that the kernel has not used before.
PLANTED(register_written_in_some_lanes, 1, 64) {
  int value;
  if (t < zero + (kBug ? 63 : 64)) asm volatile("v_mov_b32 v20, 1" : : : "v20");
  asm volatile("v_mov_b32 %0, v20" : "=v"(value) : : "v20");
  if (value != 0) out[t] = 1;  // finds unwritten-branch
}

PLANTED(scalar_register_never_written, 1, 64) {
  int index;
  if (!kBug) asm volatile("s_mov_b32 s60, 1" : : : "s60");
  asm volatile("s_mov_b32 %0, s60" : "=s"(index) : : "s60");
  out[index & 63] = t;  // finds unwritten-address
}

// M0 picks the register.
PLANTED(array_in_registers, 1, 64) {
  using Sixteen = int __attribute__((ext_vector_type(16)));
  Sixteen values = *reinterpret_cast<Sixteen*>(fresh + t / 8 * 16);  // with this
  values[zero + 5] = t;
  OPAQUE(values);
  if (values[zero + (kBug ? 6 : 5)] == 7) out[t] = 1;  // finds unwritten-branch
}

// What is discarded does not count. In each of these the bug differs by one lane or one bit.

PLANTED(selected_away, 1, 64) {
  int value = fresh[t];  // with this
  OPAQUE(value);
  value = t < zero + kBug ? value : t;
  OPAQUE(value);
  if (value == 7) out[t] = 1;  // finds unwritten-branch
}

PLANTED(and_of_conditions, 1, 64) {
  int value = fresh[t];  // with this
  OPAQUE(value);
  if ((t < zero + kBug) & (value == 7)) out[t] = 1;  // finds unwritten-branch
}

PLANTED(or_of_conditions, 1, 64) {
  int value = fresh[t];  // with this
  OPAQUE(value);
  if ((t >= zero + kBug) | (value == 7)) out[t] = 1;  // finds unwritten-branch
}

PLANTED(packed_beside_padding, 1, 64) {
  unsigned both = unsigned(fresh[t]) << 16 | t;  // with this
  OPAQUE(both);
  out[(kBug ? both >> 11 : both >> 10) & 63] = 1;  // finds unwritten-address
}

PLANTED(sixteen_bit_comparison, 1, 64) {
  unsigned both = unsigned(fresh[t]) << 16 | t;  // with this
  OPAQUE(both);
  const _Float16 half = __builtin_bit_cast(_Float16, short(kBug ? both >> 16 : both));
  if (half > _Float16(1)) out[t] = 1;  // finds unwritten-branch
}

// The high half of a sum does not reach its low half.
PLANTED(wide_sum_with_a_junk_half, 1, 64) {
  unsigned long sum = static_cast<unsigned long>(fresh[t]) << 32 | t;  // with this
  OPAQUE(sum);
  sum += static_cast<unsigned long>(unsigned(t)) * unsigned(in[t]);
  OPAQUE(sum);
  out[(kBug ? sum >> 32 : sum) & 63] = 1;  // finds unwritten-address
}

// As when scalar registers are spilled.
PLANTED(one_lane_written, 1, 32) {
  int row = fresh[t];  // with this
  asm volatile("v_writelane_b32 %0, 9, 3" : "+v"(row));
  out[__builtin_amdgcn_readlane(row, kBug ? 4 : 3) & 63] = t;  // finds unwritten-address
}

PLANTED(shuffled_from_the_wrong_lane, 1, 32) {
  int value = fresh[t];  // with this
  OPAQUE(value);
  value = t % 2 == 0 ? t : value;
  if (SHUFFLE(value, t & (kBug ? 31 : 30)) == 4) out[t] = 1;  // finds unwritten-branch
}

PLANTED(moved_by_dpp, 1, 32) {
  constexpr int kEvenLanes = 0b10'10'00'00, kOddLanes = 0b11'11'01'01;
  int value = fresh[t];  // with this
  OPAQUE(value);
  value = t % 2 == 0 ? t : value;
  value = __builtin_amdgcn_update_dpp(0, value, kBug ? kOddLanes : kEvenLanes, 15, 15, false);
  if (value == 4) out[t] = 1;  // finds unwritten-branch
}

#ifdef __GFX9__
#define SUBREV "v_subrev_u32_dpp"
#else
#define SUBREV "v_subrev_nc_u32_dpp"
#endif

PLANTED(moved_by_dpp_as_the_second_source, 1, 32) {
  int value = fresh[t];  // with this
  OPAQUE(value);
  value = t % 2 == 0 ? t : value;
  asm volatile(SUBREV " %0, %1, %0 quad_perm:[%2,%2,%2,%2]" : "+v"(value) : "v"(t), "n"(int(kBug)));
  if (value == 4) out[t] = 1;  // finds unwritten-branch
}

// The padding travels through LDS, a shuffle and memory.
CLEAN(padding_is_copied, 1, 32, launches = 2) {
  __shared__ int tile[32];
  if (launch == 0) {
    *reinterpret_cast<volatile char*>(fresh + t) = t;
    tile[t] = static_cast<volatile int*>(fresh)[t];
    SYNCTHREADS();
    out[t] = SHUFFLE(tile[31 - t], t ^ 1);
  } else if (char(out[t]) == 3) {
    in[t] = 1;
  }
}

// The pattern that a new allocation holds is an ordinary value once it has been stored.
CLEAN(pattern_is_stored, 1, 64, launches = 2) {
  if (launch == 0) fresh[t] = 0x8b8b8b8b;
  if (launch == 1 && fresh[t] == 7) out[t] = 1;
}
