#include "hsa/session.h"

namespace wavetank::test {
namespace {

hsa_region_t host_region(const Session& session) {
  return {Session::pool(session.cpu, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT).handle};
}

TEST(SoftQueues, StartEmptyInTheirRegionAndAreLeftToTheClient) {
  const Session session;
  const hsa_signal_t doorbell = make_signal(-1), done = make_signal(1);
  hsa_queue_t* queue = nullptr;
  must(hsa_soft_queue_create(host_region(session), 2, HSA_QUEUE_TYPE_SINGLE, HSA_QUEUE_FEATURE_AGENT_DISPATCH, doorbell,
                             &queue));
  EXPECT_EQ(queue->size, 2U);
  EXPECT_EQ(queue->type, HSA_QUEUE_TYPE_SINGLE);
  EXPECT_EQ(queue->features, HSA_QUEUE_FEATURE_AGENT_DISPATCH);
  EXPECT_EQ(queue->doorbell_signal.handle, doorbell.handle);
  EXPECT_NE(queue->id, session.queue()->id);
  const auto* ring = static_cast<hsa_barrier_and_packet_t*>(queue->base_address);
  EXPECT_EQ(reinterpret_cast<u64>(ring) % sizeof *ring, 0U);
  for (const int index : {0, 1}) EXPECT_EQ(ring[index].header, HSA_PACKET_TYPE_INVALID);
  const auto owner_of_ring = [&] {
    hsa_amd_pointer_info_t info{.size = sizeof info};
    must(hsa_amd_pointer_info(ring, &info, nullptr, nullptr, nullptr));
    return info.agentOwner.handle;
  };
  EXPECT_EQ(owner_of_ring(), session.cpu.handle);

  submit(queue, barrier(HSA_PACKET_TYPE_BARRIER_AND, {}, done));
  EXPECT_TRUE(becomes(doorbell, 0));
  EXPECT_TRUE(stays(done, 1));
  EXPECT_EQ(hsa_queue_load_write_index_relaxed(queue), 1U);
  EXPECT_EQ(hsa_queue_load_read_index_relaxed(queue), 0U);
  hsa_queue_store_read_index_relaxed(queue, 1);
  EXPECT_EQ(hsa_queue_load_read_index_relaxed(queue), 1U);

  EXPECT_OK(hsa_queue_inactivate(queue));
  EXPECT_OK(hsa_queue_destroy(queue));
  EXPECT_EQ(owner_of_ring(), 0U);
  EXPECT_EQ(hsa_queue_destroy(queue), HSA_STATUS_ERROR_INVALID_QUEUE);
  EXPECT_OK(hsa_signal_destroy(doorbell)) << "it is still the client's";
}

TEST(SoftQueues, RefuseBadRequests) {
  const Session session;
  const hsa_region_t region = host_region(session);
  const hsa_signal_t doorbell = make_signal(0);
  hsa_queue_t* queue = nullptr;
  EXPECT_EQ(hsa_soft_queue_create(region, 0, 0, 0, doorbell, &queue), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_soft_queue_create(region, 3, 0, 0, doorbell, &queue), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_soft_queue_create(region, 4, 9, 0, doorbell, &queue), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_soft_queue_create(region, 4, 0, 0, {}, &queue), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_soft_queue_create(region, 4, 0, 0, doorbell, nullptr), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_soft_queue_create(region, 4, 0, 0, {1}, &queue), HSA_STATUS_ERROR_INVALID_SIGNAL);
  EXPECT_EQ(hsa_soft_queue_create({1}, 4, 0, 0, doorbell, &queue), HSA_STATUS_ERROR_INVALID_REGION);
  const hsa_region_t on_gpu{Session::pool(session.gpu, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED).handle};
  EXPECT_EQ(hsa_soft_queue_create(on_gpu, 1U << 31, 0, 0, doorbell, &queue), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
}

}  // namespace
}  // namespace wavetank::test
