// C = A × B for f16 matrices, with the ordinary tiling. A and C are stored by rows, and B by columns.
// A workgroup computes 128 × 128 elements of C from tiles that it brings into LDS, and each wave a part of those.
// It needs no HIP headers.

// The instruction's depth, and how much of it each lane holds.
#if defined(__gfx950__)
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x32_f16(a, b, c, 0, 0, 0)
constexpr int kLanes = 64, kDepth = 32, kInLane = 8;
#elif defined(__GFX9__)
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
constexpr int kLanes = 64, kDepth = 16, kInLane = 4;
#elif defined(__GFX11__)
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c)
constexpr int kLanes = 32, kDepth = 16, kInLane = 16;
#elif defined(__gfx1250__)
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, 0, 0)
constexpr int kLanes = 32, kDepth = 32, kInLane = 16;
#else
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c)
constexpr int kLanes = 32, kDepth = 16, kInLane = 8;
#endif

constexpr int kWorkitems = 256, kTile = 128, kTileDepth = 32, kPaddedDepth = kTileDepth + 8,
              kResultsInLane = 256 / kLanes;
// A wave's part, in blocks of 16 × 16.
constexpr int kWaveRows = 4, kWaveColumns = kLanes / 16, kWavesAcross = kTile / 16 / kWaveColumns;

using Eight = _Float16 __attribute__((ext_vector_type(8)));
using Factor = _Float16 __attribute__((ext_vector_type(kInLane), aligned(8)));
using Sums = float __attribute__((ext_vector_type(kResultsInLane)));

__attribute__((device)) static int row_in_block(int lane, int result) {
#ifdef __GFX11__
  return 2 * result + lane / 16;
#else
  return lane / 16 * kResultsInLane + result;
#endif
}

__attribute__((device)) static void meet() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(kWorkitems, kWorkitems))) void product(
    const _Float16* a, const _Float16* b, float* c, int columns, int depth) {
  __attribute__((shared, aligned(16))) _Float16 a_tile[kTile][kPaddedDepth];
  __attribute__((shared, aligned(16))) _Float16 b_tile[kTile][kPaddedDepth];

  const int id = __builtin_amdgcn_workitem_id_x(), lane = id % kLanes, wave = id / kLanes;
  const int top = __builtin_amdgcn_workgroup_id_y() * kTile, left = __builtin_amdgcn_workgroup_id_x() * kTile;
  const int wave_top = wave / kWavesAcross * kWaveRows * 16, wave_left = wave % kWavesAcross * kWaveColumns * 16;
  Sums sums[kWaveRows][kWaveColumns] = {};

  for (int start = 0; start < depth; start += kTileDepth) {
#pragma unroll
    for (int round = 0; round < kTile * kTileDepth / 8 / kWorkitems; ++round) {
      const int at = (round * kWorkitems + id) * 8, line = at / kTileDepth, k = at % kTileDepth;
      *(Eight*)&a_tile[line][k] = *(const Eight*)&a[(top + line) * depth + start + k];
      *(Eight*)&b_tile[line][k] = *(const Eight*)&b[(left + line) * depth + start + k];
    }
    meet();

#pragma unroll
    for (int step = 0; step < kTileDepth; step += kDepth) {
      const int k = step + lane / 16 * kInLane % kDepth;
#pragma unroll
      for (int i = 0; i < kWaveRows; ++i)
#pragma unroll
        for (int j = 0; j < kWaveColumns; ++j)
          sums[i][j] = MULTIPLY(*(Factor*)&a_tile[wave_top + i * 16 + lane % 16][k],
                                *(Factor*)&b_tile[wave_left + j * 16 + lane % 16][k], sums[i][j]);
    }
    meet();
  }

#pragma unroll
  for (int i = 0; i < kWaveRows; ++i)
#pragma unroll
    for (int j = 0; j < kWaveColumns; ++j)
#pragma unroll
      for (int result = 0; result < kResultsInLane; ++result)
        c[(top + wave_top + i * 16 + row_in_block(lane, result)) * columns + left + wave_left + j * 16 + lane % 16] =
            sums[i][j][result];
}
