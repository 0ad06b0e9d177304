#include "exec/memory_map.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/bits.h"

namespace wavetank {

void MemoryMap::add(Region region) {
  if (watcher_ != nullptr) watcher_->added(region);
  const std::unique_lock lock(mutex_);
  count(region, 1);
  regions_.emplace(region.begin, std::move(region));
}

void MemoryMap::remove(u64 begin, u64 size) {
  Region removed;
  {
    const std::unique_lock lock(mutex_);
    const auto [first, last] = regions_.equal_range(begin);
    const auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second.size == size; });
    if (found == last) return;
    count(found->second, -1);
    removed = std::move(regions_.extract(found).mapped());
  }
  wait_for_caches();
  if (watcher_ != nullptr) watcher_->removed(removed);
}

void MemoryMap::wait_for_caches() {
  const u64 generation = ++generation_;
  const std::lock_guard lock(caches_mutex_);
  for (const std::atomic<u64>* cache : cache_generations_)
    while (*cache < generation) std::this_thread::sleep_for(std::chrono::microseconds(20));
}

void MemoryMap::split_run_at(u64 address) {
  const auto after = runs_.lower_bound(address);
  if (after == runs_.begin()) return;
  Run& run = std::prev(after)->second;
  if (run.end <= address) return;
  runs_.emplace_hint(after, address, run);
  run.end = address;
}

void MemoryMap::count(const Region& region, int change) {
  const u64 begin = round_down(region.begin, kPageBytes), end = round_up(region.begin + region.size, kPageBytes);
  split_run_at(begin);
  split_run_at(end);
  const std::array<bool, 3> allowed = {true, region.writable, region.executable};
  auto run = runs_.lower_bound(begin);
  for (u64 at = begin; at < end;) {
    if (run == runs_.end() || run->first > at)
      run = runs_.emplace_hint(run, at, Run{run == runs_.end() ? end : std::min(end, run->first)});
    for (size_t access = 0; access < allowed.size(); ++access)
      if (allowed[access]) run->second.regions_allowing[access] += change;
    at = run->second.end;
    run = run->second.regions_allowing[size_t(Access::kRead)] == 0 ? runs_.erase(run) : std::next(run);
  }
}

std::optional<Extent> MemoryMap::find(u64 address, Access access) const {
  const std::shared_lock lock(mutex_);
  const auto allows = [&](const auto& run) { return run->second.regions_allowing[size_t(access)] != 0; };
  auto after = runs_.upper_bound(address);
  if (after == runs_.begin()) return std::nullopt;
  auto first = std::prev(after);
  if (first->second.end <= address || !allows(first)) return std::nullopt;

  // A few neighbours are enough to rejoin what overlapping regions have cut up, and keep a look-up quick.
  constexpr int kNeighbours = 8;
  u64 end = first->second.end;
  for (int i = 0; i < kNeighbours && after != runs_.end() && after->first == end && allows(after); ++i, ++after)
    end = after->second.end;
  for (int i = 0; i < kNeighbours && first != runs_.begin(); ++i, --first)
    if (std::prev(first)->second.end != first->first || !allows(std::prev(first))) break;
  return Extent{first->first, end};
}

std::optional<Region> MemoryMap::nearest(u64 address) const {
  const std::shared_lock lock(mutex_);
  const auto distance = [&](const auto& entry) -> u64 {
    const Region& region = entry.second;
    if (address < region.begin) return region.begin - address;
    return address - region.begin < region.size ? 0 : address - region.begin - region.size + 1;
  };
  const auto closest = std::ranges::min_element(regions_, {}, distance);
  if (closest == regions_.end()) return std::nullopt;
  return closest->second;
}

std::optional<Extent> find_in_process(u64 address, Access access) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    Extent extent;
    char dash = 0;
    std::string permissions;
    std::istringstream(line) >> std::hex >> extent.begin >> dash >> extent.end >> permissions;
    if (extent.holds(address, 1)) return permissions.at(size_t(access)) == '-' ? std::nullopt : std::optional(extent);
  }
  return std::nullopt;
}

}  // namespace wavetank
