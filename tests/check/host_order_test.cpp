#include "check/host_order.h"

#include <gtest/gtest.h>

namespace wavetank {
namespace {

constexpr u64 kQueue = 0, kOtherQueue = 1, kSignal = 0x40, kOtherSignal = 0x80;

class Order : public testing::Test {
 protected:
  // Submits a kernel, and runs it to its end.
  Task kernel(u64 queue, bool has_barrier_bit, u64 completion = 0) {
    order.submitted(queue, next[queue] + 1);
    order.packet_starts(queue, next[queue], has_barrier_bit);
    Task task = order.kernel_starts(queue);
    order.packet_ends(queue, next[queue]++, completion);
    return task;
  }

  void barrier(u64 queue, u64 dependency, u64 completion = 0) {
    order.packet_starts(queue, next[queue], true);
    if (dependency != 0) order.barrier_waits_for(queue, dependency);
    order.packet_ends(queue, next[queue]++, completion);
  }

  HostOrder order;
  std::array<u64, 2> next{};
};

TEST_F(Order, OneQueueOrdersOnlyByTheBarrierBit) {
  const Task first = kernel(kQueue, true), beside = kernel(kQueue, false), after = kernel(kQueue, true);
  EXPECT_FALSE(beside.follows.has(first.id)) << "though it happened to start later";
  EXPECT_TRUE(after.follows.has(first.id) && after.follows.has(beside.id));
  EXPECT_TRUE(kernel(kQueue, false).follows.has(first.id)) << "packets start in order";
}

TEST_F(Order, ABarrierPacketCarriesItToAnotherQueue) {
  const Task first = kernel(kQueue, true);
  barrier(kQueue, 0, kSignal);
  EXPECT_FALSE(kernel(kOtherQueue, true).follows.has(first.id));
  barrier(kOtherQueue, kSignal);
  EXPECT_TRUE(kernel(kOtherQueue, false).follows.has(first.id));
}

TEST_F(Order, SoDoesAPacketsOwnDependency) {
  const Task first = kernel(kQueue, true, kSignal);
  order.packet_follows(kOtherQueue, kSignal);
  EXPECT_TRUE(kernel(kOtherQueue, false).follows.has(first.id));
}

TEST_F(Order, TheHostsWaitCountsOnlyForWhatItSubmitsAfterwards) {
  const Task first = kernel(kQueue, true, kSignal);
  order.submitted(kOtherQueue, 1);
  order.host_read(kSignal);
  EXPECT_FALSE(kernel(kOtherQueue, true).follows.has(first.id));
  EXPECT_TRUE(kernel(kOtherQueue, true).follows.has(first.id));
}

TEST_F(Order, ACopyPassesOnWhatItWaitedFor) {
  const Task first = kernel(kQueue, true, kSignal);
  const Task copy = order.transfer_starts(order.known_to_host(), std::array{kSignal});
  order.transfer_ends(copy, kOtherSignal);
  barrier(kOtherQueue, kOtherSignal);
  const Task last = kernel(kOtherQueue, false);
  EXPECT_TRUE(last.follows.has(copy.id) && last.follows.has(first.id));
}

TEST_F(Order, OrderedWorkStaysOnOneChain) {
  for (u64 i = 0; i < 100; ++i) {
    EXPECT_EQ(kernel(i % 2, true, kSignal).id.chain, 0U);
    order.host_read(kSignal);
  }
}

}  // namespace
}  // namespace wavetank
