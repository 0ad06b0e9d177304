// When an access was made, and whether another wave is bound to come after it.
//
// Time has two measures. A wave's phase is the number of the workgroup's barriers at which it has arrived, and that is
// all that most kernels need. Its tick moves on whenever it does something that another wave might wait for.
#pragma once

#include <memory>

#include "check/host_order.h"
#include "check/race/clock.h"

namespace wavetank::race {

// What outlasts a dispatch, for as long as any of its accesses is remembered.
struct LaunchRecord {
  u64 serial_number = 0;
  Task task;
  const Kernel* kernel = nullptr;
  Dim3 grid{}, workgroup{};

  bool follows(const LaunchRecord& other) const { return task.follows.has(other.task.id); }
  // Whether nothing can race with the other any more.
  bool is_settled(const LaunchRecord& other) const { return task.settled.has(other.task.id); }
};

struct Moment {
  u32 workgroup = 0, phase = 0, tick = 0, wave = 0;

  bool operator==(const Moment&) const = default;
};

// A Clock counts the phases of a workgroup and the ticks of a wave that lie in the past, and the tasks of a chain.
constexpr u64 ticks_key(u32 workgroup, u32 wave) { return u64{workgroup} << 6 | wave; }
constexpr u64 phases_key(u32 workgroup) { return ticks_key(workgroup, 63); }
constexpr u64 tasks_key(u32 chain) { return u64{1} << 63 | chain; }

// A running wave's.
struct Viewpoint {
  const std::shared_ptr<const LaunchRecord>* launch = nullptr;
  Moment now;
  u32 barriers_passed = 0;
  Clock known;  // What it has learnt in other ways.

  // For a moment of its own launch.
  bool is_after(const Moment& then) const {
    if (then.workgroup == now.workgroup && (then.wave == now.wave || then.phase < barriers_passed)) return true;
    return !known.empty() && (then.phase < known.at(phases_key(then.workgroup)) ||
                              then.tick < known.at(ticks_key(then.workgroup, then.wave)));
  }

  // For another launch.
  bool is_after(const LaunchRecord& other) const {
    return (*launch)->follows(other) ||
           (!known.empty() && other.task.id.number <= known.at(tasks_key(other.task.id.chain)));
  }
};

}  // namespace wavetank::race
