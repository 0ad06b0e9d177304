#include "check/host_order.h"

#include <algorithm>

namespace wavetank {

void TaskSet::add(TaskId task) {
  if (numbers_.size() <= task.chain) numbers_.resize(task.chain + 1);
  numbers_[task.chain] = std::max(numbers_[task.chain], task.number);
}

void TaskSet::add(const TaskSet& other) {
  for (u32 chain = other.numbers_.size(); chain-- > 0;) add({chain, other.numbers_[chain]});
}

bool TaskSet::has_all(const TaskSet& other) const {
  for (u32 chain = 0; const u64 number : other.numbers_)
    if (!has({chain++, number}) && number != 0) return false;
  return true;
}

void TaskSet::keep_only(const TaskSet& other) {
  numbers_.resize(std::min(numbers_.size(), other.numbers_.size()));
  for (size_t chain = 0; chain < numbers_.size(); ++chain)
    numbers_[chain] = std::min(numbers_[chain], other.numbers_[chain]);
}

// What is yet to be submitted will follow all that the host knows now.
TaskSet HostOrder::settled() const {
  TaskSet common = host_;
  for (const auto& [id, queue] : queues_) {
    if (!queue.running.empty()) common.keep_only(queue.running.begin()->second.when_ended);
    const auto waiting = std::ranges::upper_bound(queue.submissions, queue.next_index, {}, &Submission::write_index);
    if (waiting != queue.submissions.end()) common.keep_only(waiting->known_to_host);
  }
  return common;
}

Task HostOrder::new_task(TaskSet follows) {
  u32 chain = 0;
  while (chain < chain_lengths_.size() && !follows.has({chain, chain_lengths_[chain]})) ++chain;
  if (chain == chain_lengths_.size()) chain_lengths_.push_back(0);
  return {{chain, ++chain_lengths_[chain]}, std::move(follows)};
}

void HostOrder::submitted(u64 queue, u64 write_index) {
  const std::scoped_lock lock(mutex_);
  auto& submissions = queues_[queue].submissions;
  if (submissions.empty() || submissions.back().write_index < write_index) submissions.push_back({write_index, host_});
}

void HostOrder::packet_follows(u64 queue, u64 signal) {
  const std::scoped_lock lock(mutex_);
  queues_[queue].floor.add(signals_[signal]);
}

void HostOrder::packet_starts(u64 queue, u64 index, bool has_barrier_bit) {
  const std::scoped_lock lock(mutex_);
  QueueState& state = queues_[queue];
  // What the host has learnt since it submitted the packet is luck of the schedule.
  while (!state.submissions.empty() && state.submissions.front().write_index <= index) state.submissions.pop_front();
  if (state.submissions.empty()) state.submissions.push_back({index + 1, host_});
  state.floor.add(state.submissions.front().known_to_host);
  if (has_barrier_bit) state.floor.add(state.all);
  state.running[index].when_ended = state.floor;
  state.next_index = index + 1;
}

Task HostOrder::kernel_starts(u64 queue) {
  const std::scoped_lock lock(mutex_);
  QueueState& state = queues_[queue];
  Task task = new_task(state.floor);
  task.submitted = state.submissions.front().time;
  task.settled = settled();
  state.running.rbegin()->second.when_ended.add(task.id);
  state.all.add(task.id);
  return task;
}

void HostOrder::barrier_waits_for(u64 queue, u64 signal) {
  const std::scoped_lock lock(mutex_);
  queues_[queue].running.rbegin()->second.dependencies.push_back(signal);
}

void HostOrder::packet_ends(u64 queue, u64 index, u64 completion) {
  const std::scoped_lock lock(mutex_);
  QueueState& state = queues_[queue];
  Packet packet = std::move(state.running.extract(index).mapped());
  for (const u64 signal : packet.dependencies) {
    packet.when_ended.add(signals_[signal]);
    state.floor.add(signals_[signal]);
  }
  if (completion != 0) signals_[completion].add(packet.when_ended);
}

TaskSet HostOrder::known_to_host() const {
  const std::scoped_lock lock(mutex_);
  return host_;
}

Task HostOrder::transfer_starts(TaskSet follows, std::span<const u64> dependencies) {
  const std::scoped_lock lock(mutex_);
  for (const u64 signal : dependencies) follows.add(signals_[signal]);
  return new_task(std::move(follows));
}

void HostOrder::transfer_ends(const Task& task, u64 completion) {
  const std::scoped_lock lock(mutex_);
  TaskSet& told = completion != 0 ? signals_[completion] : host_;
  told.add(task.follows);
  told.add(task.id);
}

void HostOrder::host_read(u64 signal) {
  const std::scoped_lock lock(mutex_);
  host_.add(signals_[signal]);
}

void HostOrder::host_writes(u64 signal) {
  const std::scoped_lock lock(mutex_);
  signals_[signal].add(host_);
}

}  // namespace wavetank
