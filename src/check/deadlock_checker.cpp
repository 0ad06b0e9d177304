// Finds workgroups that spin for ever. The scheduler itself notices one in which every wave waits at a barrier.
//
// A loop that is merely long changes some register. So now and then a workgroup is watched for a few turns, to see
// whether all of its state comes back to what it was. If it has read nothing from outside meanwhile, it can never end.
// If it has read device memory, another workgroup or the host could still release it. That counts as a deadlock only
// when for some seconds every workgroup has been in the same plight, and the host has done nothing but wait.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>

#include "check/checker.h"
#include "check/race/memory_model.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

constexpr Mistake kDeadlock{"sync", "deadlock"};

constexpr std::chrono::seconds kPatience{3};
// Of each so many turns, the last few are watched.
constexpr u64 kTurnsInCycle = 16, kTurnsWatched = 6;

// The furthest that a workgroup has looked or reached.
enum class Reach : u8 { kItself, kDeviceMemory, kAnything };

struct Watch {
  u64 turns = 0;
  bool is_on = false;
  Reach reach = Reach::kItself;
  u64 values_read = 0;   // A hash of those of this turn.
  Extent device_memory;  // The last that it read.
  std::optional<u64> first_state;
  std::array<u64, kMaxWorkgroupWaves> last_read{};  // The program counter, by wave.
  u64 stuck_in_lull = 0;
  // Waves within an instruction that looks outside. At a barrier for the whole grid they stay for many turns.
  u32 looking_outside = 0;
};

void mix(u64& hash, const void* data, size_t bytes) {
  hash = hash * 0x9e37'79b9'7f4a'7c15 + std::hash<std::string_view>()({static_cast<const char*>(data), bytes});
}

u64 state_of(const Workgroup& workgroup, u64 hash) {
  constexpr u32 kFirst = kFirstRegisterRow / kRowBytes;
  const u32 registers = workgroup.dispatch().kernel().program.traits().vector_registers;
  const Wave* any = nullptr;
  for (u32 index = 0; index < workgroup.wave_count(); ++index) {
    Wave* const wave = workgroup.wave(index);
    const std::array<u64, 2> place{wave != nullptr ? reinterpret_cast<u64>(wave->resume) : 0,
                                   wave != nullptr ? u64(wave->state) : 0};
    mix(hash, place.data(), sizeof place);
    if (wave == nullptr) continue;
    mix(hash, wave->scalars.data(), sizeof wave->scalars);
    mix(hash, wave->row(kFirstRegisterRow), registers * kRowBytes);
    mix(hash, &wave->held[kFirst], registers * sizeof(Held));
    mix(hash, &wave->ramps[kFirst], registers * sizeof(Ramp));
    mix(hash, wave->scratch, wave->scratch_bytes);
    any = wave;
  }
  if (any != nullptr) mix(hash, any->lds, any->lds_bytes);
  return hash;
}

// Instructions whose results depend on the time or on other workgroups, and that no listener hears of.
bool looks_outside(const Instruction& instruction) {
  return starts_with_any(instruction.opcode->operation, {"s_memtime", "s_memrealtime", "s_sendmsg", "s_getreg",
                                                         "s_get_shader_cycles", "ds_gws", "tensor_"});
}

class DeadlockChecker : public Checker, private AccessListener {
 public:
  // With --match, a kernel that is not watched might release the others.
  explicit DeadlockChecker(const CheckContext& context)
      : sightings_(context.sightings), ledger_(context.ledger), sees_all_kernels_(context.options.match.empty()) {}

  std::unique_ptr<Weaver> weaver(Kernel& kernel, const FlowGraph& code) override {
    return std::make_unique<DeadlockWeaver>(*this, kernel, code);
  }

  void dispatch_starts(Dispatch& /*dispatch*/) override { note_progress(); }
  void transferred(const HostTransfer& /*transfer*/) override { note_progress(); }
  void host_waits(bool begins) override { waiting_threads_ += begins ? 1 : -1; }

  void workgroup_starts(Workgroup& workgroup) override {
    Watch& watch = workgroup.attached.get<Watch>();
    if (watch.turns != 0) watch = {};
  }

  void workgroup_ends(Workgroup& workgroup) override {
    note_progress();
    if (workgroup.attached.get<Watch>().turns != 0) --resting_;
  }

  void workgroup_rests(Workgroup& workgroup) override {
    Watch& watch = workgroup.attached.get<Watch>();
    if (watch.turns++ == 0) {
      note_progress();
      ++resting_;
    }
    const u64 turn = watch.turns % kTurnsInCycle;
    if (turn == kTurnsInCycle - kTurnsWatched)
      watch = {.turns = watch.turns,
               .is_on = true,
               .reach = watch.looking_outside != 0 ? Reach::kAnything : Reach::kItself,
               .stuck_in_lull = watch.stuck_in_lull,
               .looking_outside = watch.looking_outside};
    if (!watch.is_on || turn == kTurnsInCycle - kTurnsWatched) return;

    bool is_stuck = false;
    if (watch.reach != Reach::kAnything) {
      const u64 state = state_of(workgroup, std::exchange(watch.values_read, 0));
      is_stuck = state == watch.first_state;
      if (!watch.first_state) watch.first_state = state;
      if (!is_stuck && turn != 0) return;
    }
    watch.is_on = false;
    if (!is_stuck) return note_progress();
    if (watch.reach == Reach::kItself || all_are_stuck(workgroup, watch)) report(workgroup, watch);
  }

 private:
  class DeadlockWeaver : public Weaver {
   public:
    DeadlockWeaver(DeadlockChecker& checker, const Kernel& kernel, const FlowGraph& code)
        : checker_(checker),
          code_(code),
          spins_(race::find_spins(code)),
          reads_arguments_(race::find_reads_of_arguments(kernel, code)) {}

    void before(Emitter& out, size_t site) override {
      if (looks_outside(*code_.sites[site].instruction))
        out.emit(call_member<DeadlockChecker, &DeadlockChecker::look_outside>).set_pointer(&checker_);
    }

    void after(Emitter& out, size_t site) override {
      if (looks_outside(*code_.sites[site].instruction))
        out.emit(call_member<DeadlockChecker, &DeadlockChecker::have_looked_outside>).set_pointer(&checker_);
    }

    // LDS is a part of the state. Its loads only tell which line to blame.
    AccessListener* listener_for(Emitter& /*out*/, size_t site, const AccessSite& access) override {
      const bool is_own = access.space == Space::kScratch || access.space == Space::kLds || reads_arguments_[site];
      return !is_own || spins_[site] || access.kind == AccessKind::kAtomic ? &checker_ : nullptr;
    }

   private:
    DeadlockChecker& checker_;
    const FlowGraph& code_;
    const std::vector<bool> spins_, reads_arguments_;
  };

  void note_progress() {
    if (!has_progressed_.load(std::memory_order_relaxed)) has_progressed_ = true;
  }

  void look_outside(Wave& wave, const Step* /*step*/) {
    Watch& watch = wave.workgroup->attached.get<Watch>();
    watch.reach = Reach::kAnything;
    ++watch.looking_outside;
  }

  void have_looked_outside(Wave& wave, const Step* /*step*/) {
    --wave.workgroup->attached.get<Watch>().looking_outside;
  }

  void accessed(Wave& wave, const WaveAccess& access) override {
    Watch& watch = wave.workgroup->attached.get<Watch>();
    if (watch.is_on && watch.reach != Reach::kAnything && access.space != MemorySpace::kScratch) [[unlikely]]
      watch_access(watch, wave, access);
  }

  [[gnu::noinline]] void watch_access(Watch& watch, const Wave& wave, const WaveAccess& access) const {
    const AccessSite& site = access.site;
    const bool reads = site.kind == AccessKind::kRead || (site.kind == AccessKind::kAtomic && site.instruction.dst);
    if (reads) watch.last_read[wave.index] = site.pc;
    if (access.space == MemorySpace::kLds) return;
    if (reads && !watch.device_memory.holds(access.lowest, 1)) {
      const Ledger::Entry owner = ledger_.owner_of(access.lowest);
      if (owner &&
          (owner->region.kind == Region::Kind::kDeviceAllocation || owner->region.kind == Region::Kind::kVariable))
        watch.device_memory = {owner->region.begin, owner->end()};
    }
    const bool is_on_device = reads && watch.device_memory.holds(access.lowest, access.end - access.lowest);
    watch.reach = is_on_device ? Reach::kDeviceMemory : Reach::kAnything;
    // A loop may count in memory, and keep nothing of it.
    access.for_each_lane(
        [&](u32 /*lane*/, u64 address) { mix(watch.values_read, host_pointer(address), access.bytes); });
  }

  // True for the lowest workgroup alone, so that the report is always the same.
  bool all_are_stuck(const Workgroup& workgroup, Watch& watch) {
    const auto now = std::chrono::steady_clock::now();
    const std::pair rank(workgroup.dispatch().serial_number, workgroup.index());
    const std::scoped_lock lock(mutex_);
    if (has_progressed_.exchange(false) || waiting_threads_ == 0) lull_ = {lull_.number + 1, now, 0, rank};
    if (std::exchange(watch.stuck_in_lull, lull_.number) != lull_.number) ++lull_.stuck;
    lull_.lowest = std::min(lull_.lowest, rank);
    return sees_all_kernels_ && lull_.stuck == resting_ && now - lull_.since > kPatience && lull_.lowest == rank;
  }

  void report(const Workgroup& workgroup, const Watch& watch) {
    const Wave *spinning = nullptr, *waiting = nullptr;
    for (u32 index = workgroup.wave_count(); index-- > 0;)
      if (const Wave* wave = workgroup.wave(index))
        (wave->state == Wave::State::kAtBarrier ? waiting : spinning) = wave;
    const u64 pc = watch.last_read[spinning->index] != 0 ? watch.last_read[spinning->index] : spinning->resume->pc;
    const Dispatch& dispatch = workgroup.dispatch();

    Sighting sighting{.message = watch.reach == Reach::kItself
                                     ? "deadlock: a wave spins, and nothing in its workgroup can release it"
                                     : "deadlock: a wave spins on device memory, and nothing that runs can release it",
                      .accesses = {witness(*spinning, pc, {}, waiting != nullptr ? "one wave spins here" : "")},
                      .ends_process = true};
    if (waiting != nullptr)
      sighting.accesses.push_back(witness(*waiting, waiting->resume[-1].pc, {}, "and another waits for it here"));
    if (!spinning->all_active())
      sighting.notes.push_back(
          fmt::format("The loop has {} of the wave's {} lanes. The others cannot go on until it ends, "
                      "even if one of them holds a lock.",
                      std::popcount(spinning->exec()), spinning->lanes));
    if (watch.reach != Reach::kItself && dispatch.claimed < dispatch.workgroup_count)
      sighting.notes.emplace_back(
          "Some workgroups have not started, as the device has no room for more until one ends.");
    sightings_.report({kDeadlock, *spinning, pc}, [&] { return sighting; });
    sightings_.end_run();
  }

  // A time in which nothing is known to have moved.
  struct Lull {
    u64 number = 0;
    std::chrono::steady_clock::time_point since;
    i64 stuck = 0;
    std::pair<u64, u64> lowest;  // The dispatch and the workgroup.
  };

  Sightings& sightings_;
  const Ledger& ledger_;
  const bool sees_all_kernels_;

  std::atomic<bool> has_progressed_ = true;
  std::atomic<i64> resting_ = 0;  // Workgroups that have outlasted a turn, and not ended.
  std::atomic<i64> waiting_threads_ = 0;
  std::mutex mutex_;
  Lull lull_;
};

}  // namespace

std::unique_ptr<Checker> make_deadlock_checker(const CheckContext& context) {
  return std::make_unique<DeadlockChecker>(context);
}

}  // namespace wavetank
