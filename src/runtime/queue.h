// A queue is a ring of 64-byte packets that the client fills and announces with a doorbell.
//
// No thread belongs to a queue. It is advanced by whoever gives it something to do: the thread that rings its doorbell,
// the worker whose kernel did that or has ended, or the one that changes a signal for which it waits. Advancing never
// blocks, so a launch costs no wake-up but the worker's, and kernels that follow each other cost none at all.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/agent.h"
#include "runtime/extended_dispatch.h"
#include "runtime/mapping.h"
#include "runtime/signals.h"

namespace wavetank {

class LoadedCode;
class Runtime;

constexpr u32 kFewestQueuePackets = 64, kMostQueuePackets = 1 << 17;

// What any queue's record starts as: `visible` with an ID of its own, and indices of 0.
amd_queue_t empty_queue_record(const hsa_queue_t& visible);

class Queue : public Doorbell, public std::enable_shared_from_this<Queue> {
 public:
  static std::shared_ptr<Queue> create(Runtime& runtime, const Agent& agent, u32 packets, hsa_queue_type32_t type);
  Queue(Runtime& runtime, const Agent& agent, u32 packets, hsa_queue_type32_t type);
  ~Queue() override;

  // What the client and its kernels see.
  amd_queue_t& record() const { return *reinterpret_cast<amd_queue_t*>(record_.data()); }
  static std::atomic_ref<u64> read_index(const hsa_queue_t* queue);
  static std::atomic_ref<u64> write_index(const hsa_queue_t* queue);

  const Agent& agent() const { return agent_; }

  void ring() override;
  // No packet starts from now on. Those that have started run to their end.
  void inactivate() { inactive_ = true; }
  // Also stops its running kernels, unless they are observed, and waits for that. Their signals stay as they are.
  void abort();
  // Lets go of what its running kernels hold. Only for when the scheduler is gone, so that they will never end.
  void abandon_kernels() { started_.clear(); }
  // Keeps `resource` alive until the packets that have been submitted so far are done.
  void keep_for_submitted_packets(std::shared_ptr<void> resource);

  // With no model of time, which compute units a queue may use changes nothing.
  std::vector<u32> compute_unit_mask() const;
  void set_compute_unit_mask(std::span<const u32> mask);

 private:
  union Packet {
    u16 header;
    hsa_kernel_dispatch_packet_t dispatch;
    ExtendedDispatchPacket extended;
    hsa_barrier_and_packet_t barrier;
    hsa_amd_barrier_value_packet_t barrier_value;
  };

  // A packet that has started. It keeps its place in the ring until it is done, as its kernel reads it there.
  struct Started {
    hsa_signal_t completion{};
    u64 index = 0;
    u64 start = 0;
    bool is_barrier = false;
    std::atomic<bool> ended{false};  // Set by any thread.
    bool completed = false;
    // What a kernel needs while it runs, whatever the client destroys.
    std::shared_ptr<Queue> owner;
    std::shared_ptr<LoadedCode> code;
  };

  Packet& slot(u64 index) const { return reinterpret_cast<Packet*>(ring_.data())[index & (packets_ - 1)]; }

  void advance();
  void complete_ended_packets();
  void release_kept_resources();
  bool start_next_packet();
  bool has_seen_zero(hsa_signal_t dependency);
  void start(const Packet& packet, Started& started);
  void start_kernel(const hsa_kernel_dispatch_packet_t& packet, Started& started);
  void start_barrier(const Packet& packet, u32 type, Started& started);
  hsa_signal_t checked(hsa_signal_t signal, const char* role) const;

  Runtime& runtime_;
  const Agent& agent_;
  const u32 packets_;
  Mapping record_, ring_;
  Grant record_grant_, ring_grant_;
  const hsa_signal_t doorbell_;

  std::atomic<bool> inactive_{false};
  std::atomic<u32> requests_{0};  // To advance. Whoever raises it from 0 serves them all.
  std::atomic<bool> dependency_met_{false};

  // Only for the thread that advances.
  u64 next_ = 0;
  std::deque<Started> started_;  // The packets just before `next_`.
  u32 incomplete_ = 0;
  u64 watched_up_to_ = 0;  // The packets before this one have had a watch put on their dependency, if they have one.
  std::vector<std::pair<hsa_signal_t, u64>> completing_;  // Kept to save an allocation for each packet.

  mutable std::mutex mutex_;
  std::deque<std::pair<u64, std::shared_ptr<void>>> kept_;  // Each until the read index reaches its number.
  std::vector<u32> compute_unit_mask_;
};

}  // namespace wavetank
