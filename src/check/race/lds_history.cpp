#include "check/race/lds_history.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"

namespace wavetank::race {

namespace {

// A claim is zero, or one more than the only wave to use the dword, or this. The top bit is set once it is written.
constexpr u8 kSeveralWaves = 0x7f, kWritten = 0x80;

}  // namespace

void LdsHistory::Parts::add(u32 wave, u64 parts) {
  by_several |= parts & by_others_than(wave);
  by_wave[wave] |= parts;
  by_any |= parts;
}

void LdsHistory::start(u32 lds_bytes, u32 waves) {
  clear();
  waves_ = waves;
  part_shift_ = std::bit_width((std::max(lds_bytes, 1u) - 1) / 64);
  claims_.resize(divide_up(lds_bytes, 4));
  pages_.resize(divide_up(lds_bytes, kPageBytes));
}

void LdsHistory::clear() {
  for (Parts* parts : {&used_, &written_}) {
    if (parts->by_any != 0) std::fill_n(parts->by_wave.begin(), waves_, 0);
    parts->by_any = parts->by_several = 0;
  }
  note_count_ = run_count_ = notes_claimed_ = runs_claimed_ = 0;
  if (std::exchange(claims_in_use_, false)) std::ranges::fill(claims_, 0);
  if (std::exchange(pages_in_use_, false))
    for (Page& page : pages_) page.clear();
}

void LdsHistory::add(const Accessor& accessor, const WaveAccess& access, const Viewpoint& view,
                     std::vector<Conflict>& conflicts) {
  const u32 wave = view.now.wave;
  const u64 parts = (~u64{0} << (access.lowest >> part_shift_)) & (~u64{0} >> (63 - ((access.end - 1) >> part_shift_)));
  const bool shares_part = (parts & (writes(accessor.role) ? used_ : written_).by_others_than(wave)) != 0;
  used_.add(wave, parts);
  if (writes(accessor.role)) written_.add(wave, parts);

  const bool is_full = note_count_ == kMostNotes || run_count_ + access.runs.size() > kMostRuns;
  if (shares_part || is_full) [[unlikely]] {
    claim_for_notes();
    if (claim_dwords(accessor, access.runs, access.bytes, wave) || is_full) {
      add_notes_to_pages(view, conflicts);
      return add_to_pages(accessor, access.runs, access.bytes, view, conflicts);
    }
    ++notes_claimed_;
    runs_claimed_ += access.runs.size();
  }
  notes_[note_count_++] = {&accessor, view.now, view.barriers_passed, u16(access.bytes), u16(access.runs.size())};
  for (const LaneRun& run : access.runs) runs_[run_count_++] = run;
}

bool LdsHistory::claim_dwords(const Accessor& accessor, std::span<const LaneRun> runs, u32 bytes, u32 wave) {
  claims_in_use_ = true;
  const u8 own = wave + 1, written = writes(accessor.role) ? kWritten : 0;
  u8* const claims = claims_.data();
  bool is_contested = false;
  for (const LaneRun run : runs) {
    const bool is_one_piece = run.stride == 0 || run.stride == i32(bytes);
    const u32 length = is_one_piece ? bytes + run.stride * (run.lanes - 1) : bytes;
    for (u32 nth = 0; nth < (is_one_piece ? 1 : run.lanes); ++nth) {
      const u32 address = run.address_of(nth);
      for (u32 dword = address / 4; dword * 4 < address + length; ++dword) {
        const u8 user = claims[dword] & kSeveralWaves;
        const u8 claim = (claims[dword] & kWritten) | written | (user == 0 || user == own ? own : kSeveralWaves);
        claims[dword] = claim;
        is_contested |= claim == (kWritten | kSeveralWaves);
      }
    }
  }
  return is_contested;
}

void LdsHistory::claim_for_notes() {
  for (; notes_claimed_ < note_count_; ++notes_claimed_) {
    const Note& note = notes_[notes_claimed_];
    claim_dwords(*note.accessor, {&runs_[runs_claimed_], note.runs}, note.bytes, note.moment.wave);
    runs_claimed_ += note.runs;
  }
}

// None of them can race with anything before it.
void LdsHistory::add_notes_to_pages(const Viewpoint& view, std::vector<Conflict>& conflicts) {
  const LaneRun* runs = runs_.get();
  for (const Note& note : std::span(notes_.get(), note_count_)) {
    add_to_pages(*note.accessor, {runs, note.runs}, note.bytes, {view.launch, note.moment, note.barriers_passed},
                 conflicts);
    runs += note.runs;
  }
  note_count_ = run_count_ = notes_claimed_ = runs_claimed_ = 0;
}

void LdsHistory::add_to_pages(const Accessor& accessor, std::span<const LaneRun> runs, u32 bytes, const Viewpoint& view,
                              std::vector<Conflict>& conflicts) {
  pages_in_use_ = true;
  const Granule granule = granule_of(runs, bytes);
  Page::Visit visit(accessor, bytes, granule, view, nullptr, conflicts);
  const Page* entered = nullptr;
  for (const LaneRun& run : runs) {
    if (repeats_read(accessor, runs, run)) continue;
    for_each_footprint(run, bytes, granule, [&](const Footprint& footprint) {
      Page& page = pages_[footprint.line / kPageBytes];
      if (std::exchange(entered, &page) != &page) visit.enter(page);
      visit.touch(footprint, run);
    });
  }
}

}  // namespace wavetank::race
