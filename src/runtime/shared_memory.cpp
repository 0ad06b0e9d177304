#include "runtime/shared_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/bits.h"
#include "runtime/status.h"

namespace wavetank {
namespace {

Extent pages_of(u64 address, u64 size) {
  return {round_down(address, kPageBytes), round_up(address + size, kPageBytes)};
}

// A GPU with xnack+ needs no grant to reach the process's pages.
bool needs_grant(const PageAdvice& advice) {
  return std::ranges::any_of(advice.reach, [](const auto& entry) {
    return !entry.first->reaches_host_memory() && entry.second != PageAdvice::Reach::kNone;
  });
}

}  // namespace

PageAdvice::Reach PageAdvice::reach_of(const Agent& agent) const {
  const auto named = reach.find(&agent);
  if (named != reach.end()) return named->second;
  return agent.reaches_host_memory() ? Reach::kByMigration : Reach::kNone;
}

bool SharedMemory::is_shareable(u64 address, u64 size) const {
  if (size == 0 || address >= kAliasBit || size > kAliasBit - address) return false;
  const Extent pages = pages_of(address, size);
  if (const std::optional<Extent> managed = allocator_.managed_pages(address)) return pages.end <= managed->end;
  // Of the calls that fail on a hole, this one commits no memory.
  return !allocator_.reserves(address) && msync(host_pointer(pages.begin), pages.end - pages.begin, MS_ASYNC) == 0;
}

SharedMemory::Run SharedMemory::make_run(Extent pages, PageAdvice advice) const {
  const u64 size = pages.end - pages.begin;
  Run run{pages.end, std::move(advice)};
  if (needs_grant(run.advice) && !allocator_.reserves(pages.begin)) {
    const bool writable = !run.advice.read_only && find_in_process(pages.begin, Access::kWrite);
    run.grant = std::make_unique<Grant>(
        memory_, Region{pages.begin, size, "shared host memory", writable, false, Region::Kind::kLocked},
        run.advice.grain);
  } else {
    run.mark = std::make_unique<GrainMark>(pages.begin, size, run.advice.grain);
  }
  return run;
}

// A run's successors are made before it ends, so that a kernel that is using the pages never loses them.
void SharedMemory::split_at(u64 address) {
  const auto after = runs_.lower_bound(address);
  if (after == runs_.begin()) return;
  auto& [begin, run] = *std::prev(after);
  if (run.end <= address) return;
  runs_.emplace_hint(after, address, make_run({address, run.end}, run.advice));
  run = make_run({begin, address}, run.advice);
}

void SharedMemory::advise(u64 address, u64 size, const std::function<void(PageAdvice&)>& change) {
  const std::scoped_lock lock(mutex_);
  require(is_shareable(address, size), HSA_STATUS_ERROR);
  allocator_.grant_managed(address, size);
  const Extent pages = pages_of(address, size);
  split_at(pages.begin);
  split_at(pages.end);
  for (u64 at = pages.begin; at < pages.end;) {
    const auto next = runs_.lower_bound(at);
    const u64 gap_end = next == runs_.end() ? pages.end : std::min(pages.end, next->first);
    Run& run = runs_.try_emplace(at, gap_end).first->second;
    change(run.advice);
    run = make_run({at, run.end}, run.advice);
    at = run.end;
  }
}

std::vector<PageAdvice> SharedMemory::advice(u64 address, u64 size) const {
  const std::scoped_lock lock(mutex_);
  require(is_shareable(address, size), HSA_STATUS_ERROR);
  const Extent pages = pages_of(address, size);
  std::vector<PageAdvice> all;
  for (auto run = std::reverse_iterator(runs_.lower_bound(pages.end));
       run != runs_.rend() && run->second.end > pages.begin; ++run) {
    all.push_back(run->second.advice);
  }
  if (all.empty()) all.emplace_back();
  return all;
}

void SharedMemory::forget(Extent pages) {
  split_at(pages.begin);
  split_at(pages.end);
  runs_.erase(runs_.lower_bound(pages.begin), runs_.lower_bound(pages.end));
}

u64 SharedMemory::allocate_managed(u64 size) {
  const u64 address = allocator_.allocate_managed(size);
  // The program may have advised on memory of its own here, and unmapped it without our hearing.
  const std::scoped_lock lock(mutex_);
  forget(pages_of(address, size));
  return address;
}

void SharedMemory::free_managed(u64 address) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Extent> pages = allocator_.managed_pages(address);
  if (!pages || pages->begin != address) throw HsaError(HSA_STATUS_ERROR_INVALID_ALLOCATION);
  allocator_.free(address);
  forget(*pages);
}

}  // namespace wavetank
