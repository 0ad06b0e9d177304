#include "check/race/race_log.h"

#include <fmt/core.h>

#include <bit>

#include "base/bits.h"
#include "base/numbers_text.h"
#include "exec/prepared_kernel.h"

namespace wavetank::race {
namespace {

constexpr Mistake kLdsRace{"race", "lds-race"};
constexpr Mistake kGlobalRace{"race", "global-race"};
constexpr Mistake kQueueRace{"race", "queue-race"};
constexpr Mistake kSameValue{"race", "same-value", true};
constexpr Mistake kHistoryFull{"race", "history-full", true};

constexpr u64 kBetweenLaunches = 0;

u64 address_of(const Race& race) { return race.line + std::countr_zero(race.bytes); }

u32 lane_of(const Party& party, u64 address) {
  return party.footprint.lanes.lane_at(address - party.footprint.line, party.bytes);
}

// A wave's later access replaces its earlier one in the history, so only the latest is sure to be seen.
auto rank_of(const Party& party) {
  const Moment& moment = party.moment;
  // Code is loaded at another page on each run.
  return std::tuple(moment.workgroup, ~moment.phase, moment.wave, ~moment.tick, party.accessor->role,
                    party.accessor->pc % kPageBytes, party.accessor->pc);
}

// For a race whose parties are in the order of their ranks.
auto rank_of(const Race& race) {
  const auto& [first, second] = race.parties;
  return std::tuple(first.moment.workgroup, second.moment.workgroup, address_of(race), rank_of(first), rank_of(second));
}

std::string_view noun_of(Role role) { return is_atomic(role) ? "atomic" : writes(role) ? "write" : "read"; }

Witness witness_of(const Party& party, u64 address) {
  const LaunchRecord& launch = *party.launch;
  const u32 workitem = party.moment.wave * launch.kernel->program.traits().lanes + lane_of(party, address);
  return past_witness(*launch.kernel, launch.grid, launch.workgroup, party.accessor->pc, party.moment.workgroup,
                      workitem, fmt::format("{} of {}", noun_of(party.accessor->role), bytes_text(party.bytes)));
}

Sighting describe(const Race& race, MemorySpace space, bool has_same_values) {
  const bool swaps = race.parties[1].accessor->role == Role::kWrite ? race.parties[0].accessor->role != Role::kWrite
                                                                    : !writes(race.parties[0].accessor->role);
  const Party &first = race.parties[swaps ? 1 : 0], &second = race.parties[swaps ? 0 : 1];
  const bool in_one_launch = first.launch == second.launch;
  const bool in_one_workgroup = in_one_launch && first.moment.workgroup == second.moment.workgroup;
  const std::string_view memory = space == MemorySpace::kLds ? "LDS" : "global memory";
  const std::string_view who = in_one_workgroup ? "two waves of a workgroup"
                               : in_one_launch  ? "two workgroups"
                                                : "two dispatches";
  const u64 address = address_of(race);

  Sighting sighting{.accesses = {witness_of(first, address), witness_of(second, address)}};
  sighting.message = has_same_values ? fmt::format("{} write the same value to {}, in no fixed order", who, memory)
                                     : fmt::format("{}-{} race in {} between {}", noun_of(first.accessor->role),
                                                   noun_of(second.accessor->role), memory, who);
  if (space == MemorySpace::kLds) {
    sighting.notes.push_back(fmt::format("The address is {} into LDS.", bytes_text(address)));
  } else {
    sighting.address = address;
  }
  if (has_same_values) return sighting;
  sighting.notes.emplace_back(
      in_one_workgroup ? "No barrier lies between the two. A fence alone makes no wave wait for another."
      : in_one_launch
          ? "A barrier does not order workgroups. A flag does, if it is read by an atomic or a volatile load, "
            "with a device-wide fence before it is set and another after it is read."
          : "Nothing makes either dispatch wait for the other: they need one stream, an event, or a "
            "synchronisation by the host.");
  return sighting;
}

}  // namespace

RaceLog::RaceLog(const CheckContext& context, const GlobalHistory& history)
    : sightings_(context.sightings),
      history_(history),
      warns_of_same_values_(context.options.warns_of(kSameValue.kind)),
      warns_of_full_history_(context.options.warns_of(kHistoryFull.kind)) {}

void RaceLog::add_in_lds(const Wave& wave, const Race& race) {
  const bool has_same_values = race.harmful == 0;
  if (has_same_values && !warns_of_same_values_) return;
  const auto& [earlier, own] = race.parties;
  const u64 bytes = has_same_values ? race.bytes : race.harmful;
  u64 lanes = 0;
  for (const u32 byte : LanesOf(bytes)) lanes |= u64{1} << lane_of(own, race.line + byte);
  sightings_.report({has_same_values ? kSameValue : kLdsRace, wave, own.accessor->pc, lanes, earlier.accessor->pc},
                    [&] { return describe({race.parties, race.line, bytes}, MemorySpace::kLds, has_same_values); });
}

void RaceLog::add_in_global_memory(Race race) {
  auto& [first, second] = race.parties;
  if (rank_of(second) < rank_of(first)) std::swap(first, second);
  const auto [low, high] = std::minmax(first.accessor, second.accessor);
  const u64 group = first.launch == second.launch ? first.launch->serial_number : kBetweenLaunches;

  const std::scoped_lock lock(mutex_);
  const auto [found, is_new] = groups_[group].try_emplace({low, high, race.line});
  Entry& entry = found->second;
  entry.bytes |= race.bytes;
  entry.harmful |= race.harmful;
  if (is_new || rank_of(race) < rank_of(entry.lowest)) entry.lowest = std::move(race);
}

void RaceLog::history_is_full(const Wave& wave, u64 pc) {
  if (!warns_of_full_history_) return;
  sightings_.report({kHistoryFull, wave, pc}, [&] {
    return Sighting{.message = "the race checker has no room to remember this access, and may miss a race with it",
                    .accesses = {witness(wave, pc, {})}};
  });
}

void RaceLog::launch_starts() {
  const std::scoped_lock lock(mutex_);
  ++running_;
}

void RaceLog::launch_ends(u64 serial_number) {
  const std::scoped_lock lock(mutex_);
  publish(serial_number);
  // While two launches overlap, each notices a part of their races.
  if (--running_ == 0) publish(kBetweenLaunches);
}

void RaceLog::publish_all() {
  const std::scoped_lock lock(mutex_);
  while (!groups_.empty()) publish(groups_.begin()->first);
}

void RaceLog::publish(u64 group) {
  struct Total {
    u64 bytes = 0;
    const Race* lowest = nullptr;
  };
  const auto entries = groups_.extract(group);
  if (!entries) return;
  std::map<std::tuple<bool, const Accessor*, const Accessor*>, Total> totals;
  for (const auto& [key, entry] : entries.mapped()) {
    const auto [low, high, line] = key;
    const Race& race = entry.lowest;
    if (race.is_first_guess_against_atomic()) continue;
    u64 bytes = entry.harmful != 0 ? entry.harmful : warns_of_same_values_ ? entry.bytes : 0;
    if (bytes != 0 && race.is_between_writes()) bytes &= ~history_.polled(*race.parties[0].launch, line);
    if (bytes != 0 && group == kBetweenLaunches) {
      u64& counted = counted_between_launches_[key];
      bytes &= ~std::exchange(counted, counted | bytes);
    }
    if (bytes == 0) continue;
    Total& total = totals[{entry.harmful == 0, low, high}];
    total.bytes += std::popcount(bytes);
    if (total.lowest == nullptr || rank_of(race) < rank_of(*total.lowest)) total.lowest = &race;
  }

  for (const auto& [key, total] : totals) {
    const bool has_same_values = std::get<bool>(key);
    const auto& [first, second] = total.lowest->parties;
    sightings_.report_finished(has_same_values             ? kSameValue
                               : group == kBetweenLaunches ? kQueueRace
                                                           : kGlobalRace,
                               describe(*total.lowest, MemorySpace::kGlobal, has_same_values),
                               divide_up(total.bytes, std::min(first.bytes, second.bytes)));
  }
}

}  // namespace wavetank::race
