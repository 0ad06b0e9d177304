// Kernels that write a packet into a queue and ring its doorbell.
#include <fmt/core.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include "hsa/session.h"

namespace wavetank::test {
namespace {

using Packet = hsa_kernel_dispatch_packet_t;

// How a kernel rings.
enum class Ring : u8 { kDeviceLibrary, kStoreToRegister, kExchangeOnRegister, kNotAtAll };

constexpr std::string_view kKernels = R"(
  #define FIELD(type, record, offset) ((global type*)((ulong)(record) + (offset)))
  #define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
  void __ockl_hsa_signal_store(ulong signal, long value, int order);

  static void enqueue(ulong queue, global const uint* packet, ulong ring) {
    ulong index = __atomic_fetch_add(FIELD(ulong, queue, WRITE_INDEX), 1, __ATOMIC_RELAXED);
    uint size = *FIELD(uint, queue, SIZE);
    while (index - LOAD(FIELD(ulong, queue, READ_INDEX)) >= size) __builtin_amdgcn_s_sleep(1);
    global uint* slot = FIELD(uint, *FIELD(ulong, queue, RING), (index & (size - 1)) * 64);
    for (int word = 1; word < 16; ++word) slot[word] = packet[word];
    __atomic_store_n(slot, packet[0], __ATOMIC_RELEASE);

    ulong doorbell = *FIELD(ulong, queue, DOORBELL);
    global ulong* hardware = FIELD(ulong, *FIELD(ulong, doorbell, REGISTER), 0);
    if (ring == 0) __ockl_hsa_signal_store(doorbell, index, __ATOMIC_RELEASE);
    if (ring == 1) __atomic_store_n(hardware, index, __ATOMIC_RELEASE);
    if (ring == 2) __atomic_exchange_n(hardware, index, __ATOMIC_RELEASE);
  }

  kernel void count(global int* total) { __atomic_fetch_add(total, 1, __ATOMIC_RELAXED); }
  kernel void spawn(ulong queue, global const uint* packet, ulong ring) { enqueue(queue, packet, ring); }
  kernel void spawn_and_wait(ulong queue, global const uint* packet, ulong ring, global int* total) {
    enqueue(queue, packet, ring);
    while (LOAD(FIELD(long, *FIELD(ulong, packet, COMPLETION), VALUE)) != 0);
    *total *= 10;
  }
  kernel void count_down(ulong queue, global const uint* packet, global int* left) {
    if (--*left > 0) enqueue(queue, packet, 0);
  })";

std::string kernels(const std::string& target) {
  const std::pair<const char*, size_t> offsets[] = {{"WRITE_INDEX", offsetof(amd_queue_t, write_dispatch_id)},
                                                    {"READ_INDEX", offsetof(amd_queue_t, read_dispatch_id)},
                                                    {"SIZE", offsetof(hsa_queue_t, size)},
                                                    {"RING", offsetof(hsa_queue_t, base_address)},
                                                    {"DOORBELL", offsetof(hsa_queue_t, doorbell_signal)},
                                                    {"REGISTER", offsetof(amd_signal_t, hardware_doorbell_ptr)},
                                                    {"VALUE", offsetof(amd_signal_t, value)},
                                                    {"COMPLETION", offsetof(Packet, completion_signal)}};
  std::vector<std::string> flags = {"-Wno-atomic-alignment"};
  for (const auto& [name, offset] : offsets) flags.push_back(fmt::format("-D{}={}", name, offset));
  // The library asks for the processor only to tell gfx8's doorbells from those of all later ones.
  for (const char* library : {"ockl", target == "gfx803" ? "oclc_isa_version_803" : "oclc_isa_version_900"})
    flags.insert(flags.end(),
                 {"-Xclang", "-mlink-builtin-bitcode", "-Xclang", fmt::format(DEVICE_LIBRARIES "/{}.bc", library)});
  return compile(kKernels, target, flags);
}

class Workers {
 public:
  explicit Workers(const char* count) { setenv("WAVETANK_THREADS", count, 1); }
  ~Workers() { unsetenv("WAVETANK_THREADS"); }
};

const void* argument(Ring ring) { return reinterpret_cast<const void*>(uintptr_t(ring)); }

const Packet* for_kernels(const Session& session, const Packet& packet) {
  return &(*session.shared<Packet>() = packet);
}

class DeviceDispatch : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Targets, DeviceDispatch,
                         testing::Values("gfx803", "gfx900", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100",
                                         "gfx1201", "gfx1250"),
                         [](const auto& target) { return target.param; });

TEST_P(DeviceDispatch, RunsTheChildWhileItsParentWaits) {
  const std::string object = kernels(GetParam());
  for (const char* threads : {"1", "3"}) {
    const Workers workers(threads);
    const Session session(GetParam());
    const hsa_executable_t code = session.load(object);
    hsa_queue_t* own = session.queue();
    for (hsa_queue_t* queue : {session.queue(), own}) {
      for (const Ring ring : {Ring::kDeviceLibrary, Ring::kStoreToRegister, Ring::kExchangeOnRegister}) {
        SCOPED_TRACE(fmt::format("{} threads, {} queue, way {}", threads, queue == own ? "own" : "another", int(ring)));
        int* total = session.shared<int>();
        Packet child = session.dispatch(code, "count", {total});
        child.header = header(HSA_PACKET_TYPE_KERNEL_DISPATCH, Barrier::kClear);
        child.workgroup_size_x = 100;
        child.grid_size_x = 700;
        const Packet parent =
            session.dispatch(code, "spawn_and_wait", {queue, for_kernels(session, child), argument(ring), total});
        submit(own, parent);
        ASSERT_TRUE(becomes(parent.completion_signal, 0));
        EXPECT_EQ(*total, 7000);
      }
    }
  }
}

TEST(DeviceDispatch, GoesOnWithNoHelpFromTheHost) {
  constexpr int kGenerations = 1000;  // Many times round the ring.
  const Session session;
  hsa_queue_t* queue = session.queue(64);
  int* left = &(*session.shared<int>() = kGenerations);
  auto* packet = session.shared<Packet>();
  *packet = session.dispatch(session.load(kernels("gfx90a")), "count_down", {queue, packet, left});
  hsa_signal_store_screlease(packet->completion_signal, kGenerations);
  submit(queue, *packet);
  ASSERT_TRUE(becomes(packet->completion_signal, 0));
  EXPECT_EQ(*left, 0);
}

TEST(DeviceDispatch, TakesMoreChildrenThanTheRingHolds) {
  constexpr int kParents = 300;
  const std::string object = kernels("gfx90a");
  for (const char* threads : {"1", "3"}) {
    const Workers workers(threads);
    const Session session;
    const hsa_executable_t code = session.load(object);
    int* total = session.shared<int>();
    const Packet child = session.dispatch(code, "count", {total});
    hsa_signal_store_screlease(child.completion_signal, kParents);
    Packet parents = session.dispatch(
        code, "spawn", {session.queue(64), for_kernels(session, child), argument(Ring::kStoreToRegister)});
    parents.grid_size_x = kParents;
    session.run(parents);
    ASSERT_TRUE(becomes(child.completion_signal, 0));
    EXPECT_EQ(*total, kParents);
  }
}

TEST(DeviceDispatch, WaitsForTheDoorbell) {
  const Session session;
  const hsa_executable_t code = session.load(kernels("gfx90a"));
  hsa_queue_t* queue = session.queue();
  const Packet child = session.dispatch(code, "count", {session.shared<int>()});
  session.run(session.dispatch(code, "spawn", {queue, for_kernels(session, child), argument(Ring::kNotAtAll)}));
  EXPECT_TRUE(stays(child.completion_signal, 1));
  hsa_signal_store_screlease(queue->doorbell_signal, 0);
  EXPECT_TRUE(becomes(child.completion_signal, 0));
}

TEST(DeviceDispatchDeathTest, RefusesAChildAsItWouldTheHostsPacket) {
  const std::string object = kernels("gfx90a");
  const auto spawn_spoiled = [&] {
    const Session session;
    const hsa_executable_t code = session.load(object);
    Packet child = session.dispatch(code, "count", {});
    child.workgroup_size_x = 2048;
    session.run(session.dispatch(code, "spawn",
                                 {session.queue(), for_kernels(session, child), argument(Ring::kDeviceLibrary)}));
  };
  EXPECT_EXIT(spawn_spoiled(), testing::ExitedWithCode(1), "refused.*2048");
}

}  // namespace
}  // namespace wavetank::test
