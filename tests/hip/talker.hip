// The program whose output and exit status talker_test.cpp checks. Its argument chooses a kernel.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string_view>

__global__ void formats(const char* name) {
  printf("no arguments\n");
  printf("%d %u %x %c %%\n", -7, 4000000000u, 255, 'w');
  printf("%lld %llx\n", -(1ll << 40), ~0ull);
  printf("%.3f %e %g\n", 2.5f, -1e-300, 1.0 / 3);
  printf("[%6s] [%-5d] [%*d]\n", name, 42, 4, 7);
  printf("%d %d %d %d %d %d %d %d %d %d\n", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  printf("%s\n", "a string that is too long for one packet, whose payload is only fifty-six bytes a lane");
}

__global__ void crowd() {
  if (threadIdx.x % 3 == 0) printf("block %u item %u\n", unsigned{blockIdx.x}, unsigned{threadIdx.x});
}

__global__ void check_index(unsigned limit) { assert(blockIdx.x * blockDim.x + threadIdx.x < limit); }

__device__ char name[] = "wave";

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  void* name_address = nullptr;
  if (hipGetSymbolAddress(&name_address, name) != hipSuccess) return 3;

  if (mode == "formats") formats<<<1, 1>>>(static_cast<char*>(name_address));
  if (mode == "crowd") crowd<<<20, 200>>>();
  if (mode == "true-assertion") check_index<<<3, 100>>>(300);
  if (mode == "false-assertion") check_index<<<3, 100>>>(299);
  if (mode == "fork") {
    check_index<<<3, 100>>>(300);
    if (fork() == 0) {
      std::puts("child");
      std::exit(7);
    }
    int status = 0;
    wait(&status);
    std::printf("status %d\n", WEXITSTATUS(status));
  }
  if (hipDeviceSynchronize() != hipSuccess) return 3;
  std::puts("finished");
}
