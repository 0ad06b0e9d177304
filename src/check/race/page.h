// What the race checker remembers of one page of memory.
//
// The usual shadow keeps the last write and a read or two of each byte. Which those are depends on the order in which
// the workgroups happened to run, and so would the lines in a report. A page therefore has a layer for each instruction
// of each launch, and a layer keeps, for each byte, the accesses of the lowest workgroups to make one. Whichever of two
// racing instructions runs later, the lowest pair of workgroups that race there is then found.
//
// Layers are also quick. A read passes over the layers of other reads, anything passes over the launches that it
// follows, and bytes that a layer has not seen yet need no search.
#pragma once

#include <utility>
#include <vector>

#include "check/race/budget.h"
#include "check/race/footprint.h"
#include "check/race/memory_model.h"
#include "check/race/viewpoint.h"

namespace wavetank::race {

// One side of a race.
struct Party {
  const Accessor* accessor = nullptr;
  u32 bytes = 0;
  std::shared_ptr<const LaunchRecord> launch;
  Moment moment;
  Footprint footprint;
};

// An earlier access that the present one conflicts with, and does not follow.
struct Conflict {
  Party earlier;
  Footprint footprint;
  const LaneRun* run = nullptr;
};

class Page {
 public:
  class Visit;

  bool is_unused() const { return layers_.empty(); }
  u64 bytes() const;
  // Keeps the memory for reuse.
  void clear() { live_ = first_concurrent_ = 0; }

  // Calls `visit(role, launch, bytes)` for each layer that `launch` does not follow, with what it has touched of the 64
  // bytes at `line`.
  template <typename Visitor>
  void for_each_concurrent(const LaunchRecord& launch, u64 line, Visitor visit) const {
    for (const Layer& layer : std::span(layers_).first(live_)) {
      if (launch.follows(*layer.launch)) continue;
      const u64 start = line & -line_bytes(layer.granule);
      const Footprint touched{
          .line = start, .mask = layer.lines[layer.index_of(start)].touched, .granule = layer.granule};
      visit(layer.role, *layer.launch, touched.mask_in(line, kByte));
    }
  }

  // Which of the 64 bytes at `line` are synchronisation variables while `launch` runs.
  u64 polled(const LaunchRecord& launch, u64 line) const;

 private:
  static constexpr u16 kNoRecord = 0xffff;

  struct Record {
    u64 mask;
    Moment moment;
    LaneMap lanes;
    u16 next;
  };

  struct Line {
    u64 touched = 0;
    u64 shared = 0;   // These may be in more than one record.
    u64 crowded = 0;  // No workgroup above `highest` need add a record of these.
    u32 highest = 0;
    u16 newest = kNoRecord;
  };

  struct Layer {
    const Accessor* accessor = nullptr;
    std::shared_ptr<const LaunchRecord> launch;
    Role role = Role::kRead;
    Granule granule = kByte;
    u16 first_free = kNoRecord;
    u32 access_bytes = 0;
    std::vector<Line> lines;
    std::vector<Record> records;

    size_t index_of(u64 line) const { return line % kPageBytes / 64 >> granule; }
    bool covers(const Layer& other) const;
  };

  void view_from(const LaunchRecord& launch);
  void retire_layers(const LaunchRecord& launch, const Accessor& accessor, bool is_short_of_memory);

  std::vector<Layer> layers_;  // The oldest first. Those from `live_` on are spare.
  u32 live_ = 0;
  u32 first_concurrent_ = 0;  // The launch `viewer_` follows all the layers before it.
  u64 viewer_ = 0;
};

// Checks and records one access of a wave, a page at a time.
class Page::Visit {
 public:
  // Without a budget there is no limit. Conflicts are added to `conflicts`.
  Visit(const Accessor& accessor, u32 bytes, Granule granule, const Viewpoint& view, Budget* budget,
        std::vector<Conflict>& conflicts)
      : accessor_(accessor),
        bytes_(bytes),
        granule_(granule),
        view_(view),
        launch_(**view.launch),
        budget_(budget),
        conflicts_(conflicts) {}

  [[gnu::always_inline]] void enter(Page& page) {
    page_ = &page;
    if (page.viewer_ != launch_.serial_number) page.view_from(launch_);
    own_ = nullptr;
    has_rivals_ = false;
    for (Layer& layer : concurrent()) {
      if (layer.accessor == &accessor_ && layer.launch.get() == &launch_ && layer.granule == granule_) {
        own_ = &layer;
      } else {
        has_rivals_ |= conflict(accessor_.role, layer.role);
      }
    }
    if (own_ == nullptr) add_layer();
  }

  // `footprint` is of `run`, and in the page.
  [[gnu::always_inline]] void touch(const Footprint& footprint, const LaneRun& run) {
    if (has_rivals_) check_rivals(footprint, run);
    if (own_ == nullptr) return;
    Line& line = own_->lines[own_->index_of(footprint.line)];
    if (accessor_.role == Role::kPoll) {
      line.touched |= footprint.mask;
    } else if (const u64 mask = (line.touched & footprint.mask) == 0 ? footprint.mask : revisit(line, footprint, run)) {
      record(line, mask, footprint.lanes);
    }
  }

  // If the last footprint needed no record because lower workgroups have enough: for which granules of its line that
  // holds, and above which workgroup.
  u64 crowded = 0;
  u32 crowded_above = 0;
  // The budget has kept something from being recorded.
  bool has_left_out = false;

 private:
  std::span<Layer> concurrent() const {
    return {page_->layers_.data() + page_->first_concurrent_, page_->layers_.data() + page_->live_};
  }

  [[gnu::always_inline]] void record(Line& line, u64 mask, const LaneMap& lanes) {
    std::vector<Record>& records = own_->records;
    if (line.newest != kNoRecord && records[line.newest].moment == view_.now && records[line.newest].lanes == lanes) {
      records[line.newest].mask |= mask;
    } else if (own_->first_free != kNoRecord) {
      const u16 index = std::exchange(own_->first_free, records[own_->first_free].next);
      records[index] = {mask, view_.now, lanes, std::exchange(line.newest, index)};
    } else if (records.size() < records.capacity() || grow(line, mask)) {
      records.emplace_back(mask, view_.now, lanes, std::exchange(line.newest, u16(records.size())));
    } else {
      return;
    }
    line.shared |= line.touched & mask;
    line.touched |= mask;
  }

  void add_layer();
  bool grow(Line& line, u64 mask);
  void check_rivals(const Footprint& footprint, const LaneRun& run);
  void check(const Layer& layer, u64 line, u64 mask, const Footprint& footprint, const LaneRun& run);
  // For granules that the layer has seen before. Returns those that need a record.
  u64 revisit(Line& line, const Footprint& footprint, const LaneRun& run);

  const Accessor& accessor_;
  const u32 bytes_;
  const Granule granule_;
  const Viewpoint& view_;
  const LaunchRecord& launch_;
  Budget* const budget_;
  std::vector<Conflict>& conflicts_;

  Page* page_ = nullptr;
  Layer* own_ = nullptr;
  bool has_rivals_ = false;
};

// Neighbouring rows of a workgroup often read the same bytes, and the first stands for all.
inline bool repeats_read(const Accessor& accessor, std::span<const LaneRun> runs, const LaneRun& run) {
  if (&run == runs.data() || writes(accessor.role)) return false;
  const LaneRun& before = (&run)[-1];
  return run.address == before.address && run.stride == before.stride && run.lanes == before.lanes;
}

}  // namespace wavetank::race
