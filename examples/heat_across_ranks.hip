// Heat spreads through a plate that is cut into strips, one for each MPI rank and its GPU. After every step the ranks
// exchange the rows along their edges, straight from device memory. The first rank then checks that the whole plate
// equals, in every bit, what one process computes on the CPU.
//
//   mpi=$(pkg-config --cflags --libs mpi-cxx)
//   hipcc -std=c++17 --offload-arch=gfx90a -ffp-contract=off heat_across_ranks.hip $mpi -o heat_across_ranks
//   mpirun -np 2 wavetank run --check all -- ./heat_across_ranks
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

// A row is long enough that MPI copies it between the processes directly, and not through its buffers.
constexpr int kWidth = 1200, kHeight = 50, kSteps = 30, kBlock = 256;

#define HIP_CHECK(call)                                                        \
  if (const hipError_t status = (call); status != hipSuccess) {                \
    std::fprintf(stderr, "%s failed: %s\n", #call, hipGetErrorString(status)); \
    MPI_Abort(MPI_COMM_WORLD, 1);                                              \
  }

// The physics, shared by both solvers. The plate wraps round in both directions.

__host__ __device__ double first_heat(int x, int y) { return (x * x + 31 * y * y + 7 * x * y) % 101; }

__host__ __device__ double next_heat(const double* above, const double* row, const double* below, int x) {
  const double around = above[x] + below[x] + row[(x + 1) % kWidth] + row[(x + kWidth - 1) % kWidth];
  // The material takes up heat more readily than it gives it off.
  return around > 4 * row[x] ? row[x] + 0.2 * (around - 4 * row[x]) : row[x] + 0.1 * (around - 4 * row[x]);
}

std::vector<double> solve_on_cpu() {
  std::vector<double> now(kWidth * kHeight), next(now.size());
  for (size_t i = 0; i < now.size(); ++i) now[i] = first_heat(i % kWidth, i / kWidth);
  for (int step = 0; step < kSteps; ++step) {
    const auto row = [&](int y) { return &now[(y + kHeight) % kHeight * kWidth]; };
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x) next[y * kWidth + x] = next_heat(row(y - 1), row(y), row(y + 1), x);
    }
    now.swap(next);
  }
  return now;
}

// The GPUs' solver. A strip has one more row above and below its own, the halo, which holds its neighbours' edges.

__global__ void fill(double* strip, int first_row) {
  const int x = blockIdx.x * kBlock + threadIdx.x;
  if (x < kWidth) strip[(blockIdx.y + 1) * kWidth + x] = first_heat(x, first_row + blockIdx.y);
}

__global__ void advance(const double* now, double* next) {
  const int x = blockIdx.x * kBlock + threadIdx.x, row = (blockIdx.y + 1) * kWidth;
  if (x < kWidth) next[row + x] = next_heat(now + row - kWidth, now + row, now + row + kWidth, x);
}

void exchange_halos(double* strip, int rows, int rank, int ranks) {
  const int up = (rank + ranks - 1) % ranks, down = (rank + 1) % ranks;
  const auto shift = [&](int row_sent, int to, int row_received, int from) {
    MPI_Sendrecv(strip + row_sent * kWidth, kWidth, MPI_DOUBLE, to, 0, strip + row_received * kWidth, kWidth,
                 MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  // MPI knows nothing of streams.
  HIP_CHECK(hipDeviceSynchronize());
  shift(1, up, rows + 1, down);
  shift(rows, down, 0, up);
}

// Only the first rank gets the plate.
std::vector<double> solve_on_gpus(int rank, int ranks) {
  const auto first_row = [&](int of) { return of * kHeight / ranks; };
  const int rows = first_row(rank + 1) - first_row(rank);
  double *now, *next;
  for (double** strip : {&now, &next}) HIP_CHECK(hipMalloc(strip, (rows + 2) * kWidth * sizeof(double)));

  const dim3 grid((kWidth + kBlock - 1) / kBlock, rows);
  fill<<<grid, kBlock>>>(now, first_row(rank));
  for (int step = 0; step < kSteps; ++step) {
    exchange_halos(now, rows, rank, ranks);
    advance<<<grid, kBlock>>>(now, next);
    HIP_CHECK(hipGetLastError());
    std::swap(now, next);
  }
  HIP_CHECK(hipDeviceSynchronize());

  std::vector<int> counts, starts;
  for (int other = 0; other < ranks; ++other) {
    starts.push_back(first_row(other) * kWidth);
    counts.push_back(first_row(other + 1) * kWidth - starts.back());
  }
  std::vector<double> plate(rank == 0 ? kWidth * kHeight : 0);
  MPI_Gatherv(now + kWidth, rows * kWidth, MPI_DOUBLE, plate.data(), counts.data(), starts.data(), MPI_DOUBLE, 0,
              MPI_COMM_WORLD);
  for (double* strip : {now, next}) HIP_CHECK(hipFree(strip));
  return plate;
}

void take_own_gpu() {
  MPI_Comm machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0, gpus = 0;
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  HIP_CHECK(hipGetDeviceCount(&gpus));
  HIP_CHECK(hipSetDevice(local_rank % gpus));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  take_own_gpu();
  const std::vector<double> gpu = solve_on_gpus(rank, ranks);
  MPI_Finalize();
  if (rank != 0) return 0;

  const std::vector<double> cpu = solve_on_cpu();
  for (size_t i = 0; i < cpu.size(); ++i) {
    if (std::memcmp(&gpu[i], &cpu[i], sizeof(double)) != 0) {
      std::printf("Cell (%zu, %zu) is %a on the GPUs but %a on the CPU.\n", i % kWidth, i / kWidth, gpu[i], cpu[i]);
      return 1;
    }
  }
  std::printf("After %d steps on %d ranks, all %zu cells equal the CPU's, bit for bit.\n", kSteps, ranks, cpu.size());
}
