// One workgroup's accesses to LDS since the last barrier that all of its waves passed.
//
// Accesses are only noted in a list, which is usually thrown away unread. It is put into pages when a race is possible,
// and two sieves tell when that is. The first cuts LDS into 64 parts, which is enough where waves either all read or
// each write to a stretch of their own. The second knows which wave has used each dword.
#pragma once

#include <array>

#include "check/race/page.h"
#include "device/occupancy.h"

namespace wavetank::race {

class LdsHistory {
 public:
  void start(u32 lds_bytes, u32 waves);
  void clear();

  void add(const Accessor& accessor, const WaveAccess& access, const Viewpoint& view, std::vector<Conflict>& conflicts);

  u64 polled(const LaunchRecord& launch, u64 line) const { return pages_[line / kPageBytes].polled(launch, line); }

 private:
  // The parts that waves have used in one way.
  struct Parts {
    std::array<u64, kMaxWorkgroupWaves> by_wave{};
    u64 by_any = 0, by_several = 0;

    u64 by_others_than(u32 wave) const { return by_several | (by_any & ~by_wave[wave]); }
    void add(u32 wave, u64 parts);
  };

  struct Note {
    const Accessor* accessor;
    Moment moment;
    u32 barriers_passed;
    u16 bytes, runs;
  };

  // Returns whether a dword is now both written and shared.
  bool claim_dwords(const Accessor& accessor, std::span<const LaneRun> runs, u32 bytes, u32 wave);
  void claim_for_notes();
  void add_to_pages(const Accessor& accessor, std::span<const LaneRun> runs, u32 bytes, const Viewpoint& view,
                    std::vector<Conflict>& conflicts);
  void add_notes_to_pages(const Viewpoint& view, std::vector<Conflict>& conflicts);

  static constexpr size_t kMostNotes = 2048, kMostRuns = 16384;

  u32 waves_ = 0, part_shift_ = 0;
  Parts used_, written_;
  size_t note_count_ = 0, run_count_ = 0;
  size_t notes_claimed_ = 0, runs_claimed_ = 0;
  std::unique_ptr<Note[]> notes_ = std::make_unique_for_overwrite<Note[]>(kMostNotes);
  std::unique_ptr<LaneRun[]> runs_ = std::make_unique_for_overwrite<LaneRun[]>(kMostRuns);
  std::vector<u8> claims_;  // By dword.
  std::vector<Page> pages_;
  bool claims_in_use_ = false, pages_in_use_ = false;
};

}  // namespace wavetank::race
