// Here every load is complete when its step ends, so code that lacks a wait runs as if it had one. This checker keeps
// the counters that hardware would.
//
// A kernel in which no path can overtake a load gets no steps at all, as is usual for compiled ones. In any other
// code each wave's loads are followed, so that a path which is never taken is not reported.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "check/checker.h"
#include "check/wait/counters.h"
#include "check/whole_kernel.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

constexpr Mistake kEarlyUse{"wait", "early-use"};
constexpr Mistake kEarlyOverwrite{"wait", "early-overwrite"};
constexpr Mistake kEarlyLdsAccess{"wait", "early-lds-access"};

struct WaveLoads {
  PendingLoads pending;
  // What the instruction that is running has been heard to do.
  CounterSet reached = 0;
  std::vector<CopiedLds> copied;
};

struct WorkgroupCopies {
  bool any = false;
};

std::string register_name(const CodeTraits& traits, u32 index) {
  if (index >= kMaxVectorRegisters) {
    const u32 scalar = index - kMaxVectorRegisters;
    return scalar < kVcc ? fmt::format("s{}", scalar) : scalar < kTtmp0 ? "vcc" : "a special register";
  }
  const bool is_agpr = traits.processor->has_agprs() && index >= traits.first_agpr;
  return is_agpr ? fmt::format("a{}", index - traits.first_agpr) : fmt::format("v{}", index);
}

// One instruction, as its steps see it.
class WatchedSite : public AccessListener {
 public:
  WatchedSite(Sightings& sightings, const CodeTraits& traits, const CounterUse& use)
      : sightings_(sightings), traits_(traits), use_(use) {}

  void check_registers(Wave& wave, const Step* /*step*/) {
    std::erase_if(wave.attached.get<WaveLoads>().pending.all, [&](const PendingLoad& pending) {
      const bool is_scalar = pending.counter == Counter::kScalar;
      const u64 lanes = use_.uses_all_lanes && !is_scalar ? pending.lanes : pending.lanes & wave.exec();
      const std::optional<u32> index = lanes != 0 ? pending.clash_with(use_) : std::nullopt;
      if (index) report_register(wave, pending, *index, lanes);
      return index.has_value();
    });
  }

  void wait(Wave& wave, const Step* /*step*/) { wave.attached.get<WaveLoads>().pending.wait(use_.limits); }

  void start(Wave& wave, const Step* /*step*/) {
    WaveLoads& loads = wave.attached.get<WaveLoads>();
    const CounterSet reached = std::exchange(loads.reached, 0);
    // Before gfx10, the counter of a space that a flat instruction does not reach may fall at any time.
    const bool counts_in_all = !use_.is_flat || reached == 0 || traits_.gfx() >= Gfx::k10;
    for (const Counter counter : kCounters) {
      if ((use_.counts_in & only(counter)) == 0) continue;
      const bool matters = !use_.is_flat || (reached & only(counter)) != 0;
      if (matters || counts_in_all) loads.pending.count(counter);
      const u64 lanes = counter == Counter::kScalar ? ~u64{0} : wave.exec();
      if (matters) loads.pending.add({&use_, counter, 0, lanes, std::exchange(loads.copied, {})});
    }
  }

  void accessed(Wave& wave, const WaveAccess& access) override {
    WaveLoads& loads = wave.attached.get<WaveLoads>();
    const bool is_in_lds = access.space == MemorySpace::kLds;
    if (use_.is_flat) loads.reached |= only(is_in_lds ? Counter::kLds : Counter::kVector);
    if (!is_in_lds) return;
    bool& any_copies = wave.workgroup->attached.get<WorkgroupCopies>().any;
    if (!use_.copies_lds) {
      if (any_copies) check_lds(wave, access);
    } else if (access.site.kind == AccessKind::kAtomic) {
      // The copy tells a barrier in LDS when it is done.
      loads.copied.clear();
    } else {
      any_copies = true;
      access.for_each_lane([&](u32 /*lane*/, u64 address) {
        if (loads.copied.empty() || loads.copied.back().end != address)
          loads.copied.push_back({u32(address), u32(address), access.site.kind == AccessKind::kWrite});
        loads.copied.back().end += access.bytes;
      });
    }
  }

 private:
  std::string advice(const PendingLoad& pending, std::string_view when) const {
    return fmt::format("It takes `{}` {}.", wait_text(traits_.gfx(), pending.counter, pending.younger), when);
  }

  void report_register(const Wave& wave, const PendingLoad& pending, u32 index, u64 lanes) const {
    const bool is_read = use_.reads[index];
    sightings_.report({is_read ? kEarlyUse : kEarlyOverwrite, wave, use_.pc, lanes}, [&] {
      const u32 lane = std::countr_zero(lanes);
      return Sighting{.message = fmt::format("{} of {} before the wait for its load", is_read ? "use" : "overwrite",
                                             register_name(traits_, index)),
                      .accesses = {witness(wave, use_.pc, lane, is_read ? "use" : "overwrite"),
                                   witness(wave, pending.load->pc, lane, "load")},
                      .notes = {advice(pending, "before this instruction")}};
    });
  }

  static u64 lanes_in(const std::vector<CopiedLds>& copied, const WaveAccess& access) {
    u64 lanes = 0;
    for (const CopiedLds& bytes : copied) {
      if (bytes.end <= access.lowest || bytes.begin >= access.end) continue;
      if (!bytes.is_written && access.site.kind == AccessKind::kRead) continue;
      access.for_each_lane([&](u32 lane, u64 address) {
        lanes |= u64{address < bytes.end && bytes.begin < address + access.bytes} << lane;
      });
    }
    return lanes;
  }

  void check_lds(const Wave& wave, const WaveAccess& access) const {
    for (u32 index = 0; index < wave.workgroup->wave_count(); ++index) {
      Wave* const copier = wave.workgroup->wave(index);
      if (copier == nullptr) continue;
      for (const PendingLoad& pending : copier->attached.get<WaveLoads>().pending.all) {
        const u64 lanes = lanes_in(pending.lds, access);
        if (lanes == 0) continue;
        sightings_.report({kEarlyLdsAccess, wave, use_.pc, lanes}, [&] {
          const std::string what = access.site.kind == AccessKind::kRead ? "read" : "write";
          return Sighting{
              .message = fmt::format("{} of LDS before the wait for a copy {} it", what,
                                     pending.lds.front().is_written ? "into" : "from"),
              .accesses = {witness(wave, use_.pc, std::countr_zero(lanes), what),
                           witness(*copier, pending.load->pc, std::countr_zero(pending.lanes) % wave.lanes, "copy")},
              .notes = {advice(pending, copier == &wave ? "before this instruction"
                                                        : "in the wave that copies, and then a barrier")}};
        });
      }
    }
  }

  Sightings& sightings_;
  const CodeTraits& traits_;
  const CounterUse use_;
};

class WaitWeaver : public Weaver {
 public:
  WaitWeaver(Sightings& sightings, const Kernel& kernel, const FlowGraph& code)
      : sightings_(sightings), traits_(kernel.program.traits()), is_open_(!is_whole_kernel(kernel, code)) {
    uses_.reserve(code.sites.size());
    for (size_t site = 0; site < code.sites.size(); ++site)
      uses_.emplace_back(traits_, code.sites[site], code.uses[site]);
    may_clash_ = find_possible_clashes(code, uses_, is_open_);
    may_copy_ = is_open_ || std::ranges::any_of(uses_, &CounterUse::copies_lds);
  }

  bool has_work() const { return may_copy_ || std::ranges::find(may_clash_, true) != may_clash_.end(); }

  void before(Emitter& out, size_t site) override {
    const CounterUse& use = uses_[site];
    if (!may_clash_[site] && !use.waits() && use.counts_in == 0) return;
    watched_ = out.make<WatchedSite>(sightings_, traits_, use);
    if (may_clash_[site]) out.emit(call_member<WatchedSite, &WatchedSite::check_registers>).set_pointer(watched_);
    if (use.waits()) out.emit(call_member<WatchedSite, &WatchedSite::wait>).set_pointer(watched_);
  }

  void after(Emitter& out, size_t site) override {
    if (uses_[site].counts_in != 0) out.emit(call_member<WatchedSite, &WatchedSite::start>).set_pointer(watched_);
  }

  AccessListener* listener_for(Emitter& /*out*/, size_t site, const AccessSite& access) override {
    const bool matters = access.space == Space::kFlat || (access.space == Space::kLds && may_copy_);
    return matters && uses_[site].counts_in != 0 ? watched_ : nullptr;
  }

 private:
  Sightings& sightings_;
  const CodeTraits& traits_;
  const bool is_open_;
  bool may_copy_ = false;
  std::vector<CounterUse> uses_;  // By site, as is the next.
  std::vector<bool> may_clash_;
  WatchedSite* watched_ = nullptr;  // Of the site being emitted.
};

class WaitChecker : public Checker {
 public:
  explicit WaitChecker(const CheckContext& context) : sightings_(context.sightings) {}

  std::unique_ptr<Weaver> weaver(Kernel& kernel, const FlowGraph& code) override {
    auto weaver = std::make_unique<WaitWeaver>(sightings_, kernel, code);
    return weaver->has_work() ? std::move(weaver) : nullptr;
  }

  void workgroup_starts(Workgroup& workgroup) override { workgroup.attached.get<WorkgroupCopies>().any = false; }
  void wave_starts(Wave& wave) override { wave.attached.get<WaveLoads>().pending.all.clear(); }

 private:
  Sightings& sightings_;
};

}  // namespace

std::unique_ptr<Checker> make_wait_checker(const CheckContext& context) {
  return std::make_unique<WaitChecker>(context);
}

}  // namespace wavetank
