#include "check/sightings.h"

#include <algorithm>

#include "base/bits.h"
#include "exec/workgroup.h"

namespace wavetank {

Witness witness(const Wave& wave, u64 pc, std::optional<u32> lane, std::string action) {
  return {std::move(action), wave.workgroup->position(wave, pc, lane)};
}

Witness past_witness(const Kernel& kernel, const Dim3& grid, const Dim3& workgroup_size, u64 pc, u64 workgroup,
                     u32 workitem, std::string action) {
  Dim3 counts, size;
  for (size_t axis = 0; axis < counts.size(); ++axis) counts[axis] = divide_up(grid[axis], workgroup_size[axis]);
  const Dim3 id = coordinates_of(workgroup, counts);
  for (size_t axis = 0; axis < size.size(); ++axis)
    size[axis] = std::min(workgroup_size[axis], grid[axis] - id[axis] * workgroup_size[axis]);
  return {std::move(action),
          {.descriptor_address = kernel.descriptor_address,
           .pc = pc,
           .instruction = kernel.program.describe(pc),
           .workgroup = id,
           .workitem = coordinates_of(workitem, size),
           .wave = workitem / kernel.program.traits().lanes}};
}

void Sightings::find_owner(Sighting& sighting) const {
  if (sighting.address) *sighting.address &= ~kAliasBit;
  if (sighting.address && !sighting.owner) sighting.owner = ledger_.nearest(*sighting.address);
}

void Sightings::count(const Occurrence& occurrence, const std::function<Sighting()>& describe) {
  const Wave& wave = occurrence.wave;
  const Dispatch& dispatch = wave.workgroup->dispatch();
  const auto [low_pc, high_pc] = std::minmax(occurrence.pc, occurrence.other_pc);
  const Counted::Place place{dispatch.kernel().descriptor_address, &occurrence.mistake, low_pc, high_pc};
  const std::array<u64, 2> rank = occurrence.rank.value_or(
      std::array<u64, 2>{wave.workgroup_index, wave.index * kMaxLanes + std::countr_zero(occurrence.lanes)});

  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = by_dispatch_[dispatch.serial_number].try_emplace(place);
  Counted& counted = entry->second;
  if (is_new || rank < counted.rank) {
    counted = {place, counted.count, rank, describe()};
    find_owner(counted.sighting);
  }
  counted.count += std::popcount(occurrence.lanes);
}

void Sightings::report_finished(const Mistake& mistake, Sighting sighting, u64 times) {
  const WavePosition &first = sighting.accesses.front().where, &last = sighting.accesses.back().where;
  const Counted::Place place{first.descriptor_address, &mistake, std::min(first.pc, last.pc),
                             std::max(first.pc, last.pc)};
  find_owner(sighting);
  const std::scoped_lock lock(mutex_);
  outlet_.publish({{.place = place, .count = times, .sighting = std::move(sighting)}});
}

void Sightings::report_from_host(const Mistake& mistake, Sighting sighting, u64 times) {
  if (sighting.host_stack.empty() && (sighting.address || !sighting.owner)) sighting.host_stack = this_host_stack();
  find_owner(sighting);
  outlet_.publish({{.place = {0, &mistake, 0, 0}, .count = times, .sighting = std::move(sighting)}});
}

void Sightings::publish(u64 first_dispatch, u64 last_dispatch) {
  // Held throughout, so that a thread which ends the run waits for one that is publishing.
  const std::scoped_lock lock(mutex_);
  std::vector<Counted> all;
  auto dispatch = by_dispatch_.lower_bound(first_dispatch);
  for (; dispatch != by_dispatch_.end() && dispatch->first <= last_dispatch; dispatch = by_dispatch_.erase(dispatch))
    for (auto& [place, counted] : dispatch->second) all.push_back(std::move(counted));
  if (!all.empty()) outlet_.publish(all);
}

void Sightings::publish(const Dispatch& dispatch) { publish(dispatch.serial_number, dispatch.serial_number); }

void Sightings::publish_all() { publish(0, ~u64{0}); }

}  // namespace wavetank
