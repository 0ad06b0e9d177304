// What orders dispatches and copies: barrier bits, barrier packets, signals and the host's waits.
//
// Tasks are put on chains, on which each follows the one before. A task is then named by its chain and its number, and
// all that it follows by one number for each chain. A program that uses one queue has one chain, however long it runs.
//
// The host counts as one thread, since the ways in which its threads wait for each other cannot be seen from here.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "exec/launch.h"

namespace wavetank {

struct TaskId {
  u32 chain = 0;
  u64 number = 0;  // From 1.

  bool operator==(const TaskId&) const = default;
};

// A set of tasks that holds all that they follow.
class TaskSet {
 public:
  bool has(TaskId task) const { return task.chain < numbers_.size() && task.number <= numbers_[task.chain]; }
  bool has_all(const TaskSet& other) const;
  void add(TaskId task);
  void add(const TaskSet& other);
  void keep_only(const TaskSet& other);
  std::span<const u64> by_chain() const { return numbers_; }

 private:
  std::vector<u64> numbers_;  // By chain.
};

// A dispatch, a copy or a fill. A dispatch has its own in `launch.attached`.
struct Task {
  TaskId id;
  TaskSet follows;                                  // What is bound to have ended before it starts, on any schedule.
  std::chrono::steady_clock::time_point submitted;  // Of a dispatch.
  TaskSet settled;  // Of a dispatch: what it and all dispatches that run beside it or after it follow.
};

// All members are safe to call from any thread. Queues are named by their IDs and signals by their handles.
class HostOrder {
 public:
  // The host has rung a doorbell for the packets before `write_index`.
  void submitted(u64 queue, u64 write_index);
  // The next packet has waited for a signal of its own.
  void packet_follows(u64 queue, u64 signal);
  // For every packet in turn, and then one of the next two.
  void packet_starts(u64 queue, u64 index, bool has_barrier_bit);
  Task kernel_starts(u64 queue);
  void barrier_waits_for(u64 queue, u64 signal);
  // Before its completion signal changes.
  void packet_ends(u64 queue, u64 index, u64 completion);

  // A copy follows what the host has waited for when it asks for it, and its dependencies once they are met.
  TaskSet known_to_host() const;
  Task transfer_starts(TaskSet follows, std::span<const u64> dependencies);
  // With no signal, the host has waited for it.
  void transfer_ends(const Task& task, u64 completion);

  void host_read(u64 signal);
  void host_writes(u64 signal);

 private:
  struct Packet {
    TaskSet when_ended;
    std::vector<u64> dependencies;
  };

  struct Submission {
    u64 write_index = 0;
    TaskSet known_to_host;
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  };

  struct QueueState {
    std::deque<Submission> submissions;  // The first is of the packet that started last.
    TaskSet floor;                       // What every later packet follows.
    TaskSet all;                         // What one with a barrier bit follows.
    std::map<u64, Packet> running;       // By index.
    u64 next_index = 0;
  };

  Task new_task(TaskSet follows);
  TaskSet settled() const;

  mutable std::mutex mutex_;
  std::vector<u64> chain_lengths_;
  TaskSet host_;
  std::unordered_map<u64, QueueState> queues_;
  std::unordered_map<u64, TaskSet> signals_;
};

}  // namespace wavetank
