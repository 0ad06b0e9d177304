// Hardware only counts arrivals at a barrier. Waves that have come to different barrier instructions let each other go
// on, and a wave that has ended is not waited for.
#include <fmt/core.h>

#include "check/barrier_steps.h"
#include "check/checker.h"
#include "exec/lower/flow_graph.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

constexpr Mistake kDifferentBarriers{"sync", "different-barriers"};
constexpr Mistake kEarlyExit{"sync", "early-exit", true};

// The first wave to arrive at one of the workgroup's barriers.
struct FirstArrival {
  u64 pc = 0;
  std::vector<u64> return_addresses;
  u32 workitem = 0;
};

struct Meetings {
  u32 begun = 0;
  FirstArrival latest;                             // No wave can be further behind than that.
  std::array<u32, kMaxWorkgroupWaves> arrivals{};  // By wave.
  u32 ended_unremarked = 0;                        // A set of waves.
};

class BarrierChecker : public Checker {
 public:
  explicit BarrierChecker(const CheckContext& context)
      : sightings_(context.sightings), warns_of_exits_(context.options.warns_of(kEarlyExit.kind)) {}

  std::unique_ptr<Weaver> weaver(Kernel& /*kernel*/, const FlowGraph& code) override {
    return std::make_unique<BarrierWeaver>(*this, code);
  }

  void workgroup_starts(Workgroup& workgroup) override {
    Meetings& meetings = workgroup.attached.get<Meetings>();
    if (std::exchange(meetings.begun, 0) != 0) meetings.arrivals = {};
    meetings.ended_unremarked = 0;
  }

  void wave_ends(Wave& wave) override {
    if (!warns_of_exits_) return;
    Meetings& meetings = wave.workgroup->attached.get<Meetings>();
    meetings.ended_unremarked |= 1u << wave.index;
    if (meetings.arrivals[wave.index] < meetings.begun) warn_of_exits(wave, meetings, 1u << wave.index);
  }

 private:
  class BarrierWeaver : public Weaver {
   public:
    BarrierWeaver(BarrierChecker& checker, const FlowGraph& code) : checker_(checker), code_(code) {}

    void before(Emitter& out, size_t site) override {
      emit_if_signal<BarrierChecker, &BarrierChecker::signal>(out, *code_.sites[site].instruction, checker_);
    }

   private:
    BarrierChecker& checker_;
    const FlowGraph& code_;
  };

  static Witness first_witness(const Wave& wave, const FirstArrival& first, std::string action) {
    const Launch& launch = wave.workgroup->dispatch().launch;
    Witness found = past_witness(*launch.kernel, launch.grid, launch.workgroup, first.pc, wave.workgroup_index,
                                 first.workitem, std::move(action));
    found.where.return_addresses.assign(first.return_addresses.rbegin(), first.return_addresses.rend());
    return found;
  }

  void signal(Wave& wave, const Step* step) {
    if (signalled_barrier(wave, step) != Barriers::kWorkgroup) return;
    Meetings& meetings = wave.workgroup->attached.get<Meetings>();
    FirstArrival& first = meetings.latest;
    if (++meetings.arrivals[wave.index] > meetings.begun) {
      ++meetings.begun;
      first.pc = step->pc;
      first.return_addresses = wave.return_addresses;
      first.workitem = wave.index * wave.lanes + wave.first_active_lane();
      if (meetings.ended_unremarked != 0) warn_of_exits(wave, meetings, meetings.ended_unremarked);
    } else if (step->pc != first.pc || wave.return_addresses != first.return_addresses) {
      sightings_.report({kDifferentBarriers, wave, step->pc, 1, first.pc}, [&] {
        return Sighting{.message = "waves of a workgroup meet at different barriers",
                        .accesses = {first_witness(wave, first, "one wave waits here"),
                                     witness(wave, step->pc, {}, "and another here")},
                        .notes = {"The hardware lets both go on, so neither barrier orders what it seems to."}};
      });
    }
  }

  void warn_of_exits(const Wave& wave, Meetings& meetings, u32 waves) {
    meetings.ended_unremarked &= ~waves;
    const u32 lowest = std::countr_zero(waves);
    sightings_.report({kEarlyExit, wave, meetings.latest.pc, waves, 0, {{wave.workgroup_index, lowest}}}, [&] {
      return Sighting{.message = "a wave ends without coming to a barrier at which others wait",
                      .accesses = {first_witness(wave, meetings.latest, "")},
                      .notes = {fmt::format("Wave {} of the workgroup has ended. AMD's hardware does not wait for it, "
                                            "but other devices may.",
                                            lowest)}};
    });
  }

  Sightings& sightings_;
  const bool warns_of_exits_;
};

}  // namespace

std::unique_ptr<Checker> make_barrier_checker(const CheckContext& context) {
  return std::make_unique<BarrierChecker>(context);
}

}  // namespace wavetank
