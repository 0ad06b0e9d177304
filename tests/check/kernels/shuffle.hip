#include "planted.h"

PLANTED(shuffle_inside_a_branch, 1, 32) {
  if (t < 16) {
    const int next = SHUFFLE(in[t], kBug ? t + 1 : (t + 1) % 16);  // with this
    out[t] = next;                                                 // finds inactive-shuffle
  }
}

// The wave has lanes that were never started.
PLANTED(reduction_over_a_partial_wave, 1, 24) {
  int sum = in[t];
  for (int by = 16; by > 0; by /= 2) {
    const int other = SHUFFLE(sum, t + by);  // with this
    sum += kBug || t + by < kWorkitems ? other : 0;
  }
  if (t == 0) out[0] = sum;  // finds inactive-shuffle
}

PLANTED(branch_after_an_early_return, 1, 32) {
  if (t == zero + 5) return;
  const int flag = SHUFFLE(in[t], t % 2 + (kBug ? 4 : 6));  // with this
  if (flag == 7) out[t] = 1;                                // finds inactive-shuffle
}

PLANTED(index_from_a_swizzle, 1, 32) {
  constexpr int kFlipBit0 = 0x041f, kFlipBit1 = 0x081f;
  if (t % 2 != 0) return;
  const int index = __builtin_amdgcn_ds_swizzle(in[t], kBug ? kFlipBit0 : kFlipBit1);  // with this
  out[t] = in[index];                                                                  // finds inactive-shuffle
}

// DPP says what a lane gets when its source is inactive.
CLEAN(dpp_from_an_inactive_lane, 1, 32) {
  constexpr int kNeighbour = 0b10'11'00'01;
  if (t % 2 == 0) out[t] = __builtin_amdgcn_update_dpp(3, in[t], kNeighbour, 15, 15, false);
}
