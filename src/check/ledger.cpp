#include "check/ledger.h"

#include <algorithm>
#include <mutex>

namespace wavetank {
namespace {

constexpr size_t kMostFreed = 1024, kMostRetired = 1 << 16;

// The last entry whose key is at most `key`, or the end.
template <typename Map>
auto at_or_before(const Map& map, u64 key) {
  const auto after = map.upper_bound(key);
  return after == map.begin() ? map.end() : std::prev(after);
}

bool is_made_by_program(const Region& region) {
  return region.kind != Region::Kind::kRuntime && region.kind != Region::Kind::kCode &&
         region.kind != Region::Kind::kVariable;
}

Ledger::Entry new_entry(const Region& region) {
  return std::make_shared<LedgerEntry>(region, is_made_by_program(region) ? this_host_stack() : HostStack());
}

}  // namespace

void Ledger::add(const Region& region) {
  Entry entry = new_entry(region);
  const std::unique_lock lock(mutex_);
  if (region.kind == Region::Kind::kLocked) largest_lock_ = std::max(largest_lock_, region.size);
  regions_.emplace(region.begin, std::move(entry));
}

void Ledger::note_freed(const LedgerEntry& entry) {
  if (!is_made_by_program(entry.region)) return;
  freed_.push_front(std::make_shared<LedgerEntry>(entry.region, entry.made_at, this_host_stack()));
  if (freed_.size() > kMostFreed) freed_.pop_back();
}

void Ledger::remove(const Region& region) {
  if (region.kind != Region::Kind::kLocked) join({region.begin, region.begin + region.size});
  const std::unique_lock lock(mutex_);
  const auto [first, last] = regions_.equal_range(region.begin);
  const auto found = std::find_if(first, last, [&](const auto& at) { return at.second->region.size == region.size; });
  note_freed(*regions_.extract(found).mapped());
}

// Others may hold the entry, so it is replaced.
void Ledger::change(u64 begin, void (*edit)(LedgerEntry&)) {
  const std::unique_lock lock(mutex_);
  const auto found = regions_.find(begin);
  if (found == regions_.end()) return;
  auto changed = std::make_shared<LedgerEntry>(*found->second);
  edit(*changed);
  found->second = std::move(changed);
}

void Ledger::protect(u64 begin) {
  change(begin, [](LedgerEntry& entry) { entry.region.writable = false; });
}

void Ledger::claim(u64 begin) {
  change(begin, [](LedgerEntry& entry) { entry.is_claimed = true; });
}

void Ledger::retire(Extent bytes) {
  retired_.emplace_front(bytes, Clock::now());
  if (retired_.size() > kMostRetired) retired_.pop_back();
}

bool Ledger::was_whole_since(Extent bytes, Clock::time_point time) const {
  const std::shared_lock lock(mutex_);
  for (auto at = retired_.begin(); at != retired_.end() && at->second > time; ++at)
    if (at->first.holds(bytes.begin, bytes.end - bytes.begin)) return true;
  return false;
}

void Ledger::divide(Extent area, Region::Kind of_parts) {
  const std::unique_lock lock(mutex_);
  if (of_parts == Region::Kind::kPoolBlock) {
    retire(area);
    has_had_pools_ = true;
  }
  area_ends_[area.begin] = area.end;
}

void Ledger::join(Extent range) {
  const std::unique_lock lock(mutex_);
  for (auto area = area_ends_.lower_bound(range.begin); area != area_ends_.end() && area->first < range.end;) {
    parts_.erase(parts_.lower_bound(area->first), parts_.lower_bound(area->second));
    area = area_ends_.erase(area);
  }
}

bool Ledger::add_part(const Region& part) {
  Entry entry = new_entry(part);
  const std::unique_lock lock(mutex_);
  const std::optional<Extent> area = area_at(part.begin);
  if (part.size == 0 || !area || !area->holds(part.begin, part.size)) return false;
  const auto last = at_or_before(parts_, part.begin + part.size - 1);
  if (last != parts_.end() && last->second->end() > part.begin) return false;
  if (last != parts_.end() && last->second->end() == part.begin && last->second->region.size > sizeof(u64) &&
      part.writable)
    has_touching_arrays_ = true;
  parts_.emplace(part.begin, std::move(entry));
  return true;
}

Ledger::Entry Ledger::remove_part(u64 begin) {
  const std::unique_lock lock(mutex_);
  const auto removed = parts_.extract(begin);
  if (!removed) return nullptr;
  retire({begin, removed.mapped()->end()});
  note_freed(*removed.mapped());
  return removed.mapped();
}

std::optional<Extent> Ledger::area_at(u64 address) const {
  const auto area = at_or_before(area_ends_, address);
  if (area == area_ends_.end() || address >= area->second) return std::nullopt;
  return Extent{area->first, area->second};
}

Ledger::Entry Ledger::part_at(u64 address) const {
  const auto part = at_or_before(parts_, address);
  return part != parts_.end() && part->second->holds(address) ? part->second : nullptr;
}

// Of several, the one that reaches furthest.
Ledger::Entry Ledger::find_region(u64 address) const {
  Entry best;
  for (auto at = std::reverse_iterator(regions_.upper_bound(address)); at != regions_.rend(); ++at) {
    if (at->second->holds(address) && (!best || at->second->end() > best->end())) best = at->second;
    if (address - at->first >= largest_lock_) break;
  }
  return best;
}

Ledger::Entry Ledger::owner_of(u64 address) const {
  const std::shared_lock lock(mutex_);
  return area_at(address) ? part_at(address) : find_region(address);
}

Ledger::Entry Ledger::region_at(u64 address) const {
  const std::shared_lock lock(mutex_);
  return find_region(address);
}

std::pair<Extent, Ledger::Entry> Ledger::bounds_around(u64 address) const {
  const std::shared_lock lock(mutex_);
  const bool is_divided = area_at(address).has_value();
  const Entry owner = is_divided ? part_at(address) : find_region(address);
  if (!owner) return {};
  Extent bounds{owner->region.begin, owner->end()};
  if (is_divided) return {bounds, owner};
  const auto after = area_ends_.upper_bound(address);
  if (after != area_ends_.end()) bounds.end = std::min(bounds.end, after->first);
  if (after != area_ends_.begin()) bounds.begin = std::max(bounds.begin, std::prev(after)->second);
  return {bounds, owner};
}

Ledger::Entry Ledger::nearest(u64 address) const {
  if (Entry owner = owner_of(address)) return owner;
  const std::shared_lock lock(mutex_);
  const std::optional<Extent> area = area_at(address);
  const Entry around = find_region(address);
  Entry best;
  u64 least = ~u64{0};
  const auto consider = [&](const Entry& entry) {
    // In a divided area only its parts count, and not what had these addresses before.
    if (area && (!area->holds(entry->region.begin, entry->region.size) || entry->region.kind < Region::Kind::kVariable))
      return;
    const u64 distance = entry->holds(address)           ? 0
                         : address < entry->region.begin ? entry->region.begin - address + 1
                                                         : address - entry->end() + 1;
    if (distance >= least) return;
    least = distance;
    best = entry;
  };
  const auto consider_neighbours = [&](const auto& entries) {
    const auto after = entries.upper_bound(address);
    if (after != entries.begin()) consider(std::prev(after)->second);
    if (after != entries.end()) consider(after->second);
  };
  consider_neighbours(parts_);
  consider_neighbours(regions_);
  for (const Entry& entry : freed_)
    if (entry->holds(address)) consider(entry);
  return best ? best : around;
}

std::vector<Ledger::Entry> Ledger::live_regions() const {
  const std::shared_lock lock(mutex_);
  std::vector<Entry> entries;
  entries.reserve(regions_.size());
  for (const auto& [begin, entry] : regions_) entries.push_back(entry);
  return entries;
}

}  // namespace wavetank
