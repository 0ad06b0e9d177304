// What HIP's newest source needs to start and to launch, beyond HIP 6.3. Debian's headers have none of it, so numbers
// and byte offsets are written here as AMD's hsa_ext_amd.h of interface version 1.39 gives them.
#include <dlfcn.h>

#include <array>
#include <cstring>

#include "hsa/session.h"

extern "C" hsa_status_t hsa_amd_queue_create(hsa_agent_t agent, void* descriptors, uint32_t count);
extern "C" hsa_status_t hsa_amd_queue_get_info(hsa_queue_t* queue, uint32_t attribute, void* value);
extern "C" hsa_status_t hsa_amd_agent_set_async_scratch_limit(hsa_agent_t agent, size_t threshold);

namespace wavetank::test {
namespace {

template <size_t kSize>
struct alignas(8) Record {
  template <typename T>
  void put(size_t offset, T value) {
    std::memcpy(&bytes.at(offset), static_cast<const void*>(&value), sizeof(T));
  }
  template <typename T>
  T get(size_t offset) const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bytes.at(offset), sizeof(T));
    return value;
  }

  std::array<u8, kSize> bytes{};
};

constexpr std::string_view kCount = "kernel void count(global int* total) { __sync_fetch_and_add(total, 1); }";

TEST(NewestHip, FindsEveryFunctionThatItImports) {
  for (const char* name :
       {"hsa_amd_ais_file_read", "hsa_amd_ais_file_write", "hsa_amd_image_create_v2",
        "hsa_amd_interop_map_buffer_with_size", "hsa_amd_memory_async_batch_copy",
        "hsa_amd_memory_get_preferred_copy_engine", "hsa_amd_portable_export_dmabuf_v2",
        "hsa_amd_svm_discard_batch_async", "hsa_amd_vmem_export_fabric_handle", "hsa_amd_vmem_import_fabric_handle",
        "hsa_ext_image_create_v2", "hsa_ext_image_data_get_info_v2", "hsa_ext_image_destroy_v2",
        "hsa_ext_image_mipmap_array_get_level", "hsa_ext_sampler_create_v2", "hsa_ext_sampler_create_v3"})
    EXPECT_NE(dlvsym(RTLD_DEFAULT, name, "ROCR_1"), nullptr) << name;
}

TEST(NewestHip, GetsAnAnswerOfTheRightSizeToEachQuestionAtStartUp) {
  const struct {
    const char* name;
    u32 attribute;
    size_t size;
  } cases[] = {{"SCRATCH_LIMIT_MAX", 0xA116, 8},
               {"PM4_EMULATION", 0xA119, 1},
               {"LUID", 0xA11A, 8},
               {"HAS_EXPERT_SCHED_MODE", 0xA11B, 1},
               {"CUID", 0xA11C, 16},
               {"CLUSTER_MAX_SIZE", 0xA121, 8},
               {"MAX_DATA_PREFETCH_REGIONS", 0xA123, 4},
               {"MAX_PERSISTING_L2_CACHE_SIZE", 0xA126, 8},
               {"PCIE_STORES_NEED_FLUSH", 0xA127, 1}};
  const Session session;
  for (const auto& c : cases) {
    std::string value(64, 'Z');
    EXPECT_OK(hsa_agent_get_info(session.gpu, hsa_agent_info_t(c.attribute), value.data())) << c.name;
    EXPECT_EQ(value.find_last_not_of('Z') + 1, c.size) << c.name;
  }
}

TEST(NewestHip, ReadsBackTheScratchLimitThatItSet) {
  constexpr u32 kMost = 0xA116, kCurrent = 0xA117;
  const Session session;
  EXPECT_OK(hsa_amd_agent_set_async_scratch_limit(session.gpu, 12345));
  EXPECT_EQ(hsa_amd_agent_set_async_scratch_limit(session.gpu, agent_info<u64>(session.gpu, kMost) + 1),
            HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(agent_info<u64>(session.gpu, kCurrent), 12345U);
}

TEST(NewestHip, CreatesQueuesFromDescriptors) {
  constexpr size_t kVersion = 0, kEngine = 4, kRingBytes = 8, kQueue = 32, kMask = 40, kMaskBits = 56;
  const Session session;
  const u32 mask = 0b110;
  Record<96> descriptors[3];
  for (auto& descriptor : descriptors) {
    descriptor.put<u16>(kVersion, 1);
    descriptor.put<u32>(kRingBytes, 128 * 64);
  }
  descriptors[1].put<u8>(kEngine, 1);  // For copies.
  descriptors[2].put(kMask, &mask);
  descriptors[2].put<u32>(kMaskBits, 32);
  EXPECT_EQ(hsa_amd_queue_create(session.gpu, descriptors, 3), HSA_STATUS_ERROR_INVALID_QUEUE_CREATION);
  EXPECT_EQ(descriptors[1].get<hsa_queue_t*>(kQueue), nullptr);

  u32 applied = 0;
  must(hsa_amd_queue_cu_get_mask(descriptors[2].get<hsa_queue_t*>(kQueue), 32, &applied));
  EXPECT_EQ(applied, mask);

  auto* queue = descriptors[0].get<hsa_queue_t*>(kQueue);
  EXPECT_EQ(query<hsa_agent_t>(hsa_amd_queue_get_info, queue, 0).handle, session.gpu.handle);
  EXPECT_EQ(queue->size, 128U);
  const auto packet = session.dispatch(session.load(compile(kCount)), "count", {session.shared<int>()});
  submit(queue, packet);
  EXPECT_TRUE(becomes(packet.completion_signal, 0));
}

constexpr size_t kClusterSize = 20, kDependency = 48, kCompletion = 56;

// Of 5 by 3 by 2 workgroups, each of 7 work-items.
Record<64> extended_dispatch(const Session& session, const std::string& code, int* total) {
  Record<64> packet;
  packet.put(0, session.dispatch(session.load(code), "count", {total}));
  packet.put(0, header(HSA_PACKET_TYPE_VENDOR_SPECIFIC));
  packet.put(2, std::array<u8, 2>{/*format=*/3, /*dimensions=*/3});
  packet.put<u16>(4, 7);
  packet.put<u32>(12, 5);
  packet.put(16, std::array<u16, 2>{3, 2});
  packet.put(kClusterSize, std::array<u8, 3>{1, 1, 1});
  return packet;
}

TEST(NewestHip, LaunchesOnGfx1250WithAnExtendedPacket) {
  const Session session("gfx1250");
  const std::string code = compile(kCount, "gfx1250");
  hsa_queue_t* queue = session.queue();
  for (const i64 dependency : {-1, 0, 1, 1}) {  // None, one that is met, and two that are not yet.
    int* total = session.shared<int>();
    Record<64> packet = extended_dispatch(session, code, total);
    const auto completion = packet.get<hsa_signal_t>(kCompletion);
    if (dependency >= 0) packet.put(kDependency, make_signal(dependency));
    submit(queue, packet);
    if (dependency > 0) {
      EXPECT_TRUE(stays(completion, 1));
      hsa_signal_store_screlease(packet.get<hsa_signal_t>(kDependency), 0);
    }
    ASSERT_TRUE(becomes(completion, 0));
    EXPECT_EQ(*total, 5 * 3 * 2 * 7);
  }
}

TEST(NewestHipDeathTest, IsToldWhyAnExtendedPacketIsRefused) {
  const auto launch = [](const char* target, u8 cluster) {
    const Session session(target);
    Record<64> packet = extended_dispatch(session, compile(kCount, target), session.shared<int>());
    packet.put(kClusterSize, cluster);
    submit(session.queue(), packet);
  };
  EXPECT_EXIT(launch("gfx1250", 2), testing::ExitedWithCode(1), "2 by 1 by 1 workgroups");
  EXPECT_EXIT(launch("gfx1201", 1), testing::ExitedWithCode(1), "gfx1201 does not take");
}

}  // namespace
}  // namespace wavetank::test
