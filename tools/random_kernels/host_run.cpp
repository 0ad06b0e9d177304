// The host build of a kernel is a function of one work-item. Each work-item of a workgroup gets a stack of its own, and
// runs until it needs the others: at a cross-lane operation or a barrier.
//
// Which lanes meet follows from the source alone. Its control flow is structured, and each turn of a loop ends in a
// meeting, so the lanes of a wave that wait on the earliest line are those that a GPU would have active there.
#include "host_run.h"

#include <dlfcn.h>
#include <ucontext.h>

#include <algorithm>
#include <limits>
#include <span>

#include "base/error.h"

namespace wavetank::random_kernels {
namespace {

constexpr u32 kEnded = std::numeric_limits<u32>::max();
constexpr size_t kStackBytes = 256 << 10;

using KernelFunction = void(const u8*, u8*, u32, u16, u64, f32, i8);

struct WorkItem {
  ucontext_t context;
  u32 line, value;  // Where it waits, and what it brought.
  bool at_barrier;
  alignas(16) u8 stack[kStackBytes];
};

// The kernels call back through plain pointers, so this cannot be passed along.
struct {
  KernelFunction* kernel;
  HostGpu* gpu;
  Output* out;
  ucontext_t scheduler;
  Meeting meeting;
  WorkItem items[kMostItems];
} running;

void wait_at(u32 line, u32 value, bool at_barrier) {
  WorkItem& item = running.items[running.gpu->item];
  item.line = line;
  item.value = value;
  item.at_barrier = at_barrier;
  swapcontext(&item.context, &running.scheduler);
}

void run_work_item() {
  const Workload& given = Workload::get();
  running.kernel(given.in.data(), running.out->data(), given.a0, given.a1, given.a2, given.a3, given.a4);
  wait_at(kEnded, 0, true);
}

void resume(WorkItem& item) {
  running.gpu->item = &item - running.items;
  swapcontext(&running.scheduler, &item.context);
}

void run_to_barrier(std::span<WorkItem> wave) {
  for (;;) {
    const WorkItem& earliest = *std::ranges::min_element(wave, {}, &WorkItem::line);
    if (earliest.at_barrier) return;
    Meeting& meeting = running.meeting = {};
    for (size_t lane = 0; lane < wave.size(); ++lane) {
      meeting.active |= u64{wave[lane].line == earliest.line} << lane;
      meeting.values[lane] = wave[lane].value;
    }
    for (size_t lane = 0; lane < wave.size(); ++lane) {
      if ((meeting.active >> lane & 1) != 0) resume(wave[lane]);
    }
  }
}

void run_workgroup(std::span<WorkItem> items, size_t wave_size) {
  for (WorkItem& item : items) {
    getcontext(&item.context);
    item.context.uc_stack = {.ss_sp = item.stack, .ss_size = kStackBytes};
    makecontext(&item.context, run_work_item, 0);
  }
  do {
    for (WorkItem& item : items) resume(item);
    for (size_t first = 0; first < items.size(); first += wave_size) {
      run_to_barrier(items.subspan(first, std::min(wave_size, items.size() - first)));
    }
    const auto [earliest, latest] = std::ranges::minmax_element(items, {}, &WorkItem::line);
    if (earliest->line != latest->line)
      throw Error("not every work-item reaches the barrier on line {}", earliest->line);
  } while (items.front().line != kEnded);
}

template <typename T>
T* find(void* library, const std::string& name) {
  void* address = library != nullptr ? dlsym(library, name.c_str()) : nullptr;
  if (address == nullptr) throw Error("{}", dlerror());
  return reinterpret_cast<T*>(address);
}

}  // namespace

void run_on_host(const std::string& library, const std::string& kernel, u32 wave_size, HostResult& result) {
  void* const loaded = dlopen(library.c_str(), RTLD_NOW);
  running.kernel = find<KernelFunction>(loaded, kernel);
  running.gpu = find<HostGpu>(loaded, "host_gpu");
  running.out = &(result.out = Workload::get().out);
  result.shape = *find<Shape>(loaded, kernel + "_shape");

  HostGpu& gpu = *running.gpu;
  gpu = {.wave_size = wave_size,
         .meet = [](u32 line, u32 value) -> const Meeting& {
           wait_at(line, value, false);
           return running.meeting;
         },
         .barrier = [](u32 line) { wait_at(line, 0, true); }};
  const auto [block, grid] = result.shape;
  for (gpu.group = 0; gpu.group < grid[0] * grid[1] * grid[2]; ++gpu.group) {
    run_workgroup({running.items, block[0] * block[1] * block[2]}, wave_size);
  }
  std::ranges::copy(gpu.slots, result.slots);
}

}  // namespace wavetank::random_kernels
