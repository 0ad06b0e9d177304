#include "check/race/page.h"

#include <algorithm>
#include <array>

namespace wavetank::race {
namespace {

// A launch on another queue may yet turn out to race with those that have ended, so their layers are kept until they
// are settled, or there are more than this.
constexpr u32 kMostPastLayers = 8;
constexpr size_t kFirstRecords = 16, kMostRecords = 1 << 15;

// Element n has the granules that were counted more than n times.
template <size_t kMost>
void count(std::array<u64, kMost>& counts, u64 mask) {
  for (size_t n = kMost - 1; n > 0; --n) counts[n] |= counts[n - 1] & mask;
  counts[0] |= mask;
}

}  // namespace

u64 Page::bytes() const {
  u64 bytes = layers_.capacity() * sizeof(Layer);
  for (const Layer& layer : layers_)
    bytes += layer.lines.capacity() * sizeof(Line) + layer.records.capacity() * sizeof(Record);
  return bytes;
}

u64 Page::polled(const LaunchRecord& launch, u64 line) const {
  u64 all = 0;
  for_each_concurrent(launch, line, [&](Role role, const LaunchRecord&, u64 bytes) { all |= polls(role) ? bytes : 0; });
  return all;
}

bool Page::Layer::covers(const Layer& other) const {
  const auto line_covers = [](const Line& ours, const Line& theirs) { return (theirs.touched & ~ours.touched) == 0; };
  return accessor == other.accessor && launch->follows(*other.launch) &&
         std::ranges::equal(lines, other.lines, line_covers);
}

void Page::view_from(const LaunchRecord& launch) {
  viewer_ = launch.serial_number;
  first_concurrent_ = 0;
  while (first_concurrent_ < live_ && launch.follows(*layers_[first_concurrent_].launch)) ++first_concurrent_;
}

// Whatever races with a layer races at the same place with a later one that covers it.
void Page::retire_layers(const LaunchRecord& launch, const Accessor& accessor, bool is_short_of_memory) {
  u32 past = 0;
  for (u32 index = live_; index-- > 0;) {
    const auto layer = layers_.begin() + index, end = layers_.begin() + live_;
    if (!launch.follows(*layer->launch)) continue;
    const bool is_covered = layer->accessor == &accessor &&
                            std::any_of(layer + 1, end, [&](const Layer& later) { return later.covers(*layer); });
    if (!is_covered && !is_short_of_memory && !launch.is_settled(*layer->launch) && ++past <= kMostPastLayers) continue;
    std::rotate(layer, layer + 1, end);
    --live_;
  }
  view_from(launch);
}

void Page::Visit::add_layer() {
  std::vector<Layer>& layers = page_->layers_;
  const size_t lines = kPageBytes / line_bytes(granule_);
  const u64 needed = lines * sizeof(Line) + kFirstRecords * sizeof(Record) + (layers.size() + 1) * sizeof(Layer);
  u64 before = 0;
  if (budget_ != nullptr) {
    if (page_->is_unused()) budget_->add_pages(Budget::kInPages, 1);
    before = page_->bytes();
    page_->retire_layers(launch_, accessor_, !budget_->allows(needed, Budget::kWanted));
    if (page_->live_ == layers.size() && !layers.empty() && !budget_->allows(needed, Budget::kEssential)) {
      has_left_out = true;
      return;
    }
    layers.resize(page_->live_ + 1);
  } else if (page_->live_ == layers.size()) {
    layers.emplace_back();
  }

  own_ = &layers[page_->live_++];
  if (budget_ != nullptr && own_->accessor != &accessor_ && own_->records.capacity() > kFirstRecords) *own_ = {};
  if (own_->launch.get() != &launch_) own_->launch = *view_.launch;
  own_->accessor = &accessor_;
  own_->role = accessor_.role;
  own_->granule = granule_;
  own_->access_bytes = bytes_;
  own_->first_free = kNoRecord;
  own_->lines.assign(lines, {});
  own_->records.clear();
  own_->records.reserve(kFirstRecords);
  if (budget_ == nullptr) return;
  if (const u64 after = page_->bytes(); after != before) budget_->add_bytes(i64(after - before));
}

bool Page::Visit::grow(Line& line, u64 mask) {
  std::vector<Record>& records = own_->records;
  const u64 more = records.size() * sizeof(Record);
  const bool is_repeat = (mask & ~line.touched) == 0;
  if (records.size() == kMostRecords ||
      (budget_ != nullptr && !budget_->allows(more, is_repeat ? Budget::kWanted : Budget::kEssential))) {
    if (is_repeat) line.crowded |= mask;
    has_left_out = true;
    return false;
  }
  if (budget_ != nullptr) budget_->add_bytes(i64(more));
  records.reserve(2 * records.size());
  return true;
}

void Page::Visit::check_rivals(const Footprint& footprint, const LaneRun& run) {
  for (const Layer& layer : concurrent()) {
    if (&layer == own_ || !conflict(accessor_.role, layer.role)) continue;
    if (layer.granule == granule_ && (layer.lines[layer.index_of(footprint.line)].touched & footprint.mask) == 0)
      continue;
    if (layer.launch.get() != &launch_ && view_.is_after(*layer.launch)) continue;
    const u64 size = line_bytes(layer.granule);
    for (u64 line = footprint.line & -size; line < footprint.end(); line += size)
      check(layer, line, footprint.mask_in(line, layer.granule), footprint, run);
  }
}

void Page::Visit::check(const Layer& layer, u64 line, u64 mask, const Footprint& footprint, const LaneRun& run) {
  const Line& state = layer.lines[layer.index_of(line)];
  u64 unseen = mask & state.touched;
  for (u16 index = state.newest; unseen != 0 && index != kNoRecord; index = layer.records[index].next) {
    const Record& record = layer.records[index];
    if ((record.mask & unseen) == 0) continue;
    unseen &= ~record.mask | state.shared;
    if (layer.launch.get() == &launch_ && view_.is_after(record.moment)) continue;
    const Footprint theirs{line, record.mask, record.lanes, layer.granule};
    conflicts_.push_back({{layer.accessor, layer.access_bytes, layer.launch, record.moment, theirs}, footprint, &run});
  }
}

// A record replaces those that it follows. Of the rest, two waves of a workgroup are enough, since any other access is
// by another wave than one of them. Three records of lower workgroups must then be from two, which is enough likewise.
u64 Page::Visit::revisit(Line& line, const Footprint& footprint, const LaneRun& run) {
  const u64 mask = footprint.mask;
  if (conflict(accessor_.role, accessor_.role)) check(*own_, footprint.line, mask, footprint, run);
  if ((mask & ~line.crowded) == 0 && view_.now.workgroup > line.highest && view_.known.empty()) {
    crowded = line.crowded;
    crowded_above = line.highest;
    return 0;
  }

  u64 own = 0;
  std::array<u64, 2> peers{};
  std::array<u64, 3> lower{};
  line.highest = 0;
  for (u16* link = &line.newest; *link != kNoRecord;) {
    Record& record = own_->records[*link];
    if (record.moment == view_.now) {
      own |= record.mask;
    } else if ((record.mask & mask) != 0 && view_.is_after(record.moment)) {
      record.mask &= ~mask;
    } else if (record.moment.workgroup == view_.now.workgroup) {
      count(peers, record.mask);
    } else if (record.moment.workgroup < view_.now.workgroup) {
      count(lower, record.mask);
      line.highest = std::max(line.highest, record.moment.workgroup);
    }
    if (record.mask != 0) {
      link = &record.next;
    } else {
      const u16 index = std::exchange(*link, record.next);
      record.next = std::exchange(own_->first_free, index);
    }
  }
  line.crowded = lower.back();
  return mask & ~(own | peers.back() | lower.back());
}

}  // namespace wavetank::race
