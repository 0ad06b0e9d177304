// Waves check each access against the extent that it is in, with or without a checker. This one narrows those extents
// from pages to bytes, and so costs nothing until an access strays from one.
//
// An access outside the device's pages would end the program on hardware. Here it reads zero or is dropped, and the
// process ends with its dispatch, so that the report has every place and does not depend on which worker came first.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/numbers_text.h"
#include "check/checker.h"
#include "check/load_widths.h"
#include "exec/lane_access.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

using Kind = Region::Kind;

constexpr Mistake kOutOfBounds{"memory", "out-of-bounds"};
constexpr Mistake kUnreachable{"memory", "out-of-bounds"};  // The runtime gives it a kind that says why.
constexpr Mistake kLdsOutOfBounds{"memory", "lds-out-of-bounds"};
constexpr Mistake kScratchOverflow{"memory", "scratch-overflow"};
constexpr Mistake kMisalignedAtomic{"memory", "misaligned-atomic"};
constexpr Mistake kUseAfterFree{"memory", "use-after-free"};
constexpr Mistake kReadOnly{"memory", "read-only"};
constexpr Mistake kDoubleFree{"memory", "double-free"};
constexpr Mistake kInvalidFree{"memory", "invalid-free"};
constexpr Mistake kBadCopy{"memory", "bad-copy"};
constexpr Mistake kLeak{"memory", kLeakKind};

// What a dispatch reads after a fault is wrong, so it may never end.
constexpr auto kTimeAfterFault = std::chrono::seconds(1);

bool is_part(const Ledger::Entry& entry) { return entry && entry->region.kind >= Kind::kVariable; }

bool is_programs_to_free(const LedgerEntry& entry) {
  return entry.is_claimed || (entry.region.kind == Kind::kDeviceAllocation && !ProgramStack(entry.made_at).is_in_hip);
}

// One lane's stray access, to be judged.
class Suspect {
 public:
  Suspect(Wave& wave, const Step* step, const Stray& stray)
      : wave(wave), step(step), stray(stray), address(stray.address & ~kAliasBit) {}

  const Dispatch& dispatch() const { return wave.workgroup->dispatch(); }

  u32 used_bytes() const {
    if (stray.access != Access::kRead) return stray.size;
    return dispatch().kernel().attached.find<LoadWidths>()->used_bytes(step->pc, stray.size);
  }

  Occurrence occurrence(const Mistake& mistake) const {
    return {mistake, wave, step->pc, u64{1} << stray.lane.value_or(wave.first_active_lane())};
  }

  Sighting sighting(std::string_view what_is_wrong) const {
    return {.message = fmt::format("{} {}", describe(stray.access, used_bytes()), what_is_wrong),
            .accesses = {witness(wave, step->pc, stray.lane)},
            .address = stray.space == MemorySpace::kGlobal ? std::optional(stray.address) : std::nullopt};
  }

  Wave& wave;
  const Step* const step;
  const Stray stray;
  const u64 address;
};

// A Wave is reused, so this says which of its lives is meant.
struct Overflowed {
  using Name = std::tuple<u64, u64, u32>;
  static Name name_of(const Wave& wave) {
    return {wave.workgroup->dispatch().serial_number, wave.workgroup_index, wave.index};
  }

  Name wave;
};

class GlobalAccessWeaver : public Weaver {
 public:
  explicit GlobalAccessWeaver(AccessListener& listener) : listener_(listener) {}

  AccessListener* listener_for(Emitter& /*out*/, size_t /*site*/, const AccessSite& access) override {
    return access.is_scalar() || access.space == Space::kLds || access.space == Space::kScratch ? nullptr : &listener_;
  }

 private:
  AccessListener& listener_;
};

bool may_name_a_variable(const FlowGraph& code) {
  return std::ranges::any_of(code.sites, [](const Site& site) {
    return site.instruction && site.instruction->opcode->operation == "s_getpc_b64";
  });
}

class MemoryChecker : public Checker, private AccessListener {
 public:
  explicit MemoryChecker(const CheckContext& context)
      : options_(context.options), sightings_(context.sightings), ledger_(context.ledger) {}

  Needs needs() const override { return {.exact_bounds = true, .single_waves = false}; }

  void kernel_prepared(Kernel& kernel) override { kernel.attached.get<LoadWidths>(); }

  std::unique_ptr<Weaver> weaver(Kernel& kernel, const FlowGraph& code) override {
    kernel.attached.get<LoadWidths>().add(code);
    const bool may_cross = ledger_.has_had_pools() || (ledger_.has_touching_arrays() && may_name_a_variable(code));
    return may_cross ? std::make_unique<GlobalAccessWeaver>(static_cast<AccessListener&>(*this)) : nullptr;
  }

  Extent narrowed(Extent pages, u64 address, Access access) const override {
    const u64 alias = address & kAliasBit;
    const auto [bytes, owner] = ledger_.bounds_around(address - alias);
    if (!owner || (access == Access::kWrite && !owner->region.writable)) return {};
    return {std::max(pages.begin, bytes.begin + alias), std::min(pages.end, bytes.end + alias)};
  }

  void strayed(Wave& wave, const Step* step, const Stray& stray) override {
    // A wave whose stack has overflowed has lost its saved registers, so where it goes next says nothing.
    if (stray.space != MemorySpace::kScratch && wave.attached.get<Overflowed>().wave == Overflowed::name_of(wave))
      return end_run_if_overdue();
    const Suspect suspect(wave, step, stray);
    if (stray.is_misaligned_atomic) return report_misaligned(suspect);
    if (stray.space == MemorySpace::kLds) return judge_in_lds(suspect);
    if (stray.space == MemorySpace::kScratch) return judge_in_scratch(suspect);
    stray.would_fault ? report_unreachable(suspect) : judge_in_pages(suspect);
  }

  bool has_seen_fault() const override { return faulting_dispatch_ != nullptr; }

  void workgroup_rests(Workgroup& /*workgroup*/) override { end_run_if_overdue(); }

  void dispatch_ends(Dispatch& dispatch) override {
    if (faulting_dispatch_ == &dispatch) sightings_.end_run();
  }

  void transfer_asked(std::string_view what, Access access, u64 address, u64 size) override {
    const auto [bytes, owner] = ledger_.bounds_around(address);
    if (size == 0 || bytes.holds(address, size)) return;
    const Ledger::Entry nearest = owner ? owner : ledger_.nearest(address);
    const bool is_freed = nearest && nearest->freed_at && nearest->holds(address);
    Sighting sighting{.message = fmt::format("{} of {} that {} {}", what, bytes_text(size),
                                             access == Access::kRead ? "reads" : "writes",
                                             is_freed ? "freed memory" : "out of bounds"),
                      .address = address,
                      .owner = nearest};
    if (owner)
      sighting.notes = {fmt::format("The {} goes {} too far.", what, bytes_text(size - (bytes.end - address)))};
    sightings_.report_from_host(is_freed ? kUseAfterFree : kBadCopy, std::move(sighting));
  }

  void free_asked(u64 address, bool of_pool_block) override {
    const Ledger::Entry live = of_pool_block ? ledger_.owner_of(address) : ledger_.region_at(address);
    const auto starts_here = [&](const Ledger::Entry& entry) {
      if (!entry || entry->region.begin != address) return false;
      const Kind kind = entry->region.kind;
      return of_pool_block ? kind == Kind::kPoolBlock
                           : kind == Kind::kDeviceAllocation || kind == Kind::kHostAllocation;
    };
    if (address == 0 || starts_here(live)) return;
    const Ledger::Entry nearest = live ? live : ledger_.nearest(address);
    if (starts_here(nearest) && nearest->freed_at)
      return sightings_.report_from_host(kDoubleFree, {.message = "double free", .address = address, .owner = nearest});
    Sighting sighting{.message = "free of an address at which no allocation starts"};
    if (nearest && nearest->holds(address)) {
      sighting.address = address;
      sighting.owner = nearest;
    }
    sightings_.report_from_host(kInvalidFree, std::move(sighting));
  }

  void run_ends(bool cut_short) override {
    if (options_.leaks && !cut_short) report_leaks();
  }

 private:
  // Where blocks or variables touch, an overrun lands in bounds. It shows only as a row of lanes that runs on from one
  // into the next.
  void accessed(Wave& wave, const WaveAccess& access) override {
    if (access.space != MemorySpace::kGlobal) return;
    const Access direction = access.site.kind == AccessKind::kRead ? Access::kRead : Access::kWrite;
    for (const LaneRun& run : access.runs) {
      if (run.lanes == 1 || !access.is_contiguous(run)) continue;
      const Extent* first = wave.extents->find(&access.step, run.address, access.bytes, direction);
      if (first == nullptr || first->end > run.address_of(run.lanes - 1)) continue;
      const u32 lane = run.first_lane + (first->end - run.address) / access.bytes;
      judge_crossing({wave, &access.step, {MemorySpace::kGlobal, first->end, access.bytes, direction, lane}});
    }
  }

  void judge_crossing(const Suspect& suspect) {
    const Ledger::Entry left = ledger_.owner_of(suspect.address - 1), entered = ledger_.owner_of(suspect.address);
    if (!is_part(left) || !is_part(entered) || left == entered || left->region.size <= suspect.stray.size ||
        was_in_bounds_at_launch(suspect, {suspect.address - 1, suspect.address + 1}))
      return;
    sightings_.report(suspect.occurrence(kOutOfBounds), [&] {
      Sighting sighting = suspect.sighting("out of bounds");
      sighting.owner = left;
      sighting.notes = {fmt::format("The wave's lanes run on from there into the {} of {} that follows it.",
                                    entered->region.what, bytes_text(entered->region.size))};
      return sighting;
    });
  }

  void judge_in_lds(const Suspect& suspect) {
    const u32 size = suspect.wave.lds_bytes;
    if (suspect.stray.address + suspect.used_bytes() <= size) return;
    sightings_.report(suspect.occurrence(kLdsOutOfBounds), [&] {
      Sighting sighting = suspect.sighting("out of bounds of LDS");
      sighting.notes = {fmt::format("The offset is {}, and the workgroup has {} of LDS.", i32(suspect.stray.address),
                                    bytes_text(size))};
      return sighting;
    });
  }

  bool was_in_bounds_at_launch(const Suspect& suspect, Extent bytes) const {
    return ledger_.was_whole_since(bytes, suspect.dispatch().launch.attached.find<Task>()->submitted);
  }

  // Bytes beside the runtime's own records, and on an xnack+ device those beside locked memory, are not the program's
  // mistake to reach.
  bool is_excused(const Suspect& suspect, const Ledger::Entry& nearest, u64 last) const {
    if (!nearest || nearest->region.kind == Kind::kRuntime) return true;
    if (nearest->region.kind != Kind::kLocked) return false;
    return suspect.dispatch().kernel().device.arch.xnack == Feature::kOn ||
           (ledger_.owner_of(suspect.address) && ledger_.owner_of(last));
  }

  void judge_in_pages(const Suspect& suspect) {
    u64 first = suspect.address, last = first + suspect.used_bytes() - 1;
    // Most generations have no scalar load of less than a dword, so only whole ones count.
    if (!suspect.stray.lane && suspect.stray.size >= 4) {
      last -= 3;
      if (!ledger_.owner_of(first)) last = std::max(last, first += 3);
    }
    const auto [bytes, owner] = ledger_.bounds_around(first);
    if (bytes.holds(first, last - first + 1)) {
      if (suspect.stray.access == Access::kWrite && !owner->region.writable) judge_constant(suspect);
      return;
    }
    const Ledger::Entry nearest = ledger_.nearest(suspect.address);
    if (is_excused(suspect, nearest, last) || was_in_bounds_at_launch(suspect, {first, last + 1})) return;
    const bool is_freed = nearest->freed_at && nearest->holds(suspect.address);
    sightings_.report(suspect.occurrence(is_freed ? kUseAfterFree : kOutOfBounds), [&] {
      Sighting sighting = suspect.sighting(is_freed ? "after free" : "out of bounds");
      sighting.owner = nearest;
      return sighting;
    });
  }

  // HIP sets a __constant__ variable with a kernel, but with one from a code object of its own.
  void judge_constant(const Suspect& suspect) {
    if (ledger_.region_at(suspect.address) != ledger_.region_at(suspect.dispatch().kernel().descriptor_address)) return;
    sightings_.report(suspect.occurrence(kReadOnly), [&] { return suspect.sighting("to read-only data"); });
  }

  void judge_in_scratch(const Suspect& suspect) {
    const i64 offset = i64(suspect.stray.address), size = i64(suspect.wave.scratch_bytes / suspect.wave.lanes);
    if (offset >= 0 && offset + suspect.used_bytes() <= size) return;
    suspect.wave.attached.get<Overflowed>().wave = Overflowed::name_of(suspect.wave);
    report_fault(suspect, kScratchOverflow, [&] {
      Sighting sighting = suspect.sighting("out of bounds of private memory");
      sighting.notes = {fmt::format("The offset is {}, and the work-item has {}.", offset, bytes_text(size))};
      return sighting;
    });
  }

  void report_misaligned(const Suspect& suspect) {
    report_fault(suspect, kMisalignedAtomic,
                 [&] { return suspect.sighting("by an atomic that is not aligned to its size"); });
  }

  void report_unreachable(const Suspect& suspect) {
    report_fault(suspect, kUnreachable, [&] {
      Sighting sighting = suspect.sighting("that would fault on a GPU");
      sighting.faulting_access = suspect.stray.access;
      return sighting;
    });
  }

  void report_fault(const Suspect& suspect, const Mistake& mistake, const auto& describe_it) {
    sightings_.report(suspect.occurrence(mistake), [&] {
      Sighting sighting = describe_it();
      sighting.ends_process = true;
      return sighting;
    });
    std::call_once(first_fault_, [&] {
      deadline_ = Ledger::Clock::now() + kTimeAfterFault;
      faulting_dispatch_ = &suspect.dispatch();
    });
    end_run_if_overdue();
  }

  void end_run_if_overdue() const {
    if (faulting_dispatch_ != nullptr && Ledger::Clock::now() > deadline_) sightings_.end_run();
  }

  void report_leaks() {
    std::map<HostStack, std::vector<Ledger::Entry>> by_stack;
    for (const Ledger::Entry& entry : ledger_.live_regions())
      if (is_programs_to_free(*entry)) by_stack[entry->made_at].push_back(entry);
    for (const auto& [stack, leaked] : by_stack) {
      const auto size_of = [](const Ledger::Entry& entry) { return entry->region.size; };
      const Ledger::Entry largest = std::ranges::max(leaked, {}, size_of);
      const bool sizes_differ = size_of(std::ranges::min(leaked, {}, size_of)) != size_of(largest);
      sightings_.report_from_host(kLeak,
                                  {.message = fmt::format("leak of a {} of {}{}", largest->region.what,
                                                          sizes_differ ? "up to " : "", bytes_text(size_of(largest))),
                                   .owner = largest},
                                  leaked.size());
    }
  }

  const CheckOptions& options_;
  Sightings& sightings_;
  Ledger& ledger_;

  std::once_flag first_fault_;
  std::atomic<const Dispatch*> faulting_dispatch_ = nullptr;
  Ledger::Clock::time_point deadline_;
};

}  // namespace

std::unique_ptr<Checker> make_memory_checker(const CheckContext& context) {
  return std::make_unique<MemoryChecker>(context);
}

}  // namespace wavetank
