// What programs tell the checkers through include/wavetank/pool.h, and HIP's calls through src/preload.
#include <wavetank/pool.h>

#include "hsa/api.h"

using namespace wavetank;

namespace {

void receive(Runtime& runtime, int event, u64 address, u64 size) {
  Checking& checking = *runtime.checking;
  switch (event) {
    case kWavetankPoolCreated:
      return checking.create_pool(address, size);
    case kWavetankPoolDestroyed:
      return checking.destroy_pool(address);
    case kWavetankBlockAllocated:
      return checking.allocate_block(address, size);
    case kWavetankBlockFreed:
      return checking.free_block(address);
    case kWavetankCopyReads:
      return checking.host_asks_to("copy", Access::kRead, address, size);
    case kWavetankCopyWrites:
      return checking.host_asks_to("copy", Access::kWrite, address, size);
    case kWavetankFillWrites:
      return checking.host_asks_to("fill", Access::kWrite, address, size);
    // HIP may know of memory that the runtime does not, so any other address is judged only once HIP has refused it.
    case kWavetankFreeAsked:
    case kWavetankFreeRefused:
      if (runtime.allocator.reserves(address) == (event == kWavetankFreeAsked)) checking.host_asks_to_free(address);
      return;
    case kWavetankProgramAllocated:
      return checking.hip_allocated_for_program(address);
    default:
      return;
  }
}

}  // namespace

extern "C" hsa_status_t hsa_wavetank_receive(int event, const void* address, size_t size) {
  return with_runtime([&](Runtime& runtime) {
    if (runtime.checking) receive(runtime, event, address_of(address) & ~kAliasBit, size);
  });
}
