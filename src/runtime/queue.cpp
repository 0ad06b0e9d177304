#include "runtime/queue.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/bits.h"
#include "binary/demangle.h"
#include "binary/kernel_descriptor_fields.h"
#include "runtime/clock.h"
#include "runtime/runtime.h"

namespace wavetank {
namespace {

constexpr u32 type_of(u16 header) { return bit_field(header, HSA_PACKET_HEADER_TYPE, HSA_PACKET_HEADER_WIDTH_TYPE); }
constexpr bool has_barrier_bit(u16 header) { return bit_field(header, HSA_PACKET_HEADER_BARRIER, 1) != 0; }

amd_queue_t& record_of(const hsa_queue_t* queue) {
  return *reinterpret_cast<amd_queue_t*>(const_cast<hsa_queue_t*>(queue));
}

u32 dimensions_of(const hsa_kernel_dispatch_packet_t& packet) {
  return bit_field(packet.setup, HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
                   HSA_KERNEL_DISPATCH_PACKET_SETUP_WIDTH_DIMENSIONS);
}

// The standard also wants every size beyond the packet's dimensions to be 1, but a larger one has only one meaning.
void check_sizes(const hsa_kernel_dispatch_packet_t& packet, const KernelCode& kernel) {
  const u32 dimensions = dimensions_of(packet);
  if (dimensions == 0) throw Error("its grid has 0 dimensions, and must have 1, 2 or 3");
  if ((dimensions < 2 && packet.grid_size_y == 0) || (dimensions < 3 && packet.grid_size_z == 0))
    throw Error("its grid has a size of 0 along a dimension that it does not use, where it must have 1");
  static const unsigned kLdsAt = find_descriptor_field("group_segment_fixed_size", Gfx::k8)->byte;
  if (const u32 needed = kernel.descriptor.read<u32>(kLdsAt, "a kernel descriptor"); packet.group_segment_size < needed)
    throw Error("it asks for {} bytes of LDS, but the kernel's own variables take {}", packet.group_segment_size,
                needed);
}

[[noreturn]] void end_forked_child(const Runtime& runtime) {
  // HIP 6 waits at exit for the kernels that the parent had launched. No thread here will end them, or tell it so.
  if (const std::optional<int> status = ForkWatch::exit_status()) {
    std::fflush(nullptr);
    std::_Exit(*status);
  }
  runtime.end_run({{.kind = "refused-dispatch",
                    .message = "a dispatch is refused: this process was forked from one that already used the GPU",
                    .notes = {"As on hardware, fork before the first HIP call, or call exec in the child."}}});
}

}  // namespace

amd_queue_t empty_queue_record(const hsa_queue_t& visible) {
  static std::atomic<u64> next_id{0};
  amd_queue_t record{.hsa_queue = visible};
  record.hsa_queue.id = next_id++;
  record.read_dispatch_id_field_base_byte_offset = offsetof(amd_queue_t, read_dispatch_id);
  record.queue_properties = AMD_QUEUE_PROPERTIES_IS_PTR64;
  return record;
}

std::atomic_ref<u64> Queue::read_index(const hsa_queue_t* queue) {
  return std::atomic_ref(const_cast<u64&>(record_of(queue).read_dispatch_id));
}

std::atomic_ref<u64> Queue::write_index(const hsa_queue_t* queue) {
  return std::atomic_ref(const_cast<u64&>(record_of(queue).write_dispatch_id));
}

std::shared_ptr<Queue> Queue::create(Runtime& runtime, const Agent& agent, u32 packets, hsa_queue_type32_t type) {
  require(std::has_single_bit(packets) && packets <= kMostQueuePackets && type <= HSA_QUEUE_TYPE_COOPERATIVE);
  require(agent.is_gpu(), HSA_STATUS_ERROR_INVALID_QUEUE_CREATION);
  auto queue = std::make_shared<Queue>(runtime, agent, std::max(packets, kFewestQueuePackets), type);
  runtime.signals.attach(queue->doorbell_, queue->record(), queue);
  return queue;
}

Queue::Queue(Runtime& runtime, const Agent& agent, u32 packets, hsa_queue_type32_t type)
    : runtime_(runtime),
      agent_(agent),
      packets_(packets),
      record_(sizeof(amd_queue_t)),
      ring_(packets * sizeof(Packet)),
      record_grant_(runtime.memory, {record_.address(), sizeof(amd_queue_t), "queue"}),
      ring_grant_(runtime.memory, {ring_.address(), packets * sizeof(Packet), "ring of packets"}),
      doorbell_(runtime.signals.create(0)) {
  static_assert(sizeof(Packet) == 64);
  amd_queue_t& queue = record();
  queue = empty_queue_record({.type = type,
                              .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                              .base_address = ring_.data(),
                              .doorbell_signal = doorbell_,
                              .size = packets});
  queue.group_segment_aperture_base_hi = kSharedAperture;
  queue.private_segment_aperture_base_hi = kPrivateAperture;
  queue.max_cu_id = agent.device->num_cu - 1;
  queue.max_wave_id = agent.waves_per_cu() - 1;
  for (u32 index = 0; index < packets; ++index) slot(index).header = HSA_PACKET_TYPE_INVALID;
  set_compute_unit_mask({});
}

Queue::~Queue() { runtime_.signals.destroy(doorbell_); }

void Queue::ring() {
  if (runtime_.forks.is_in_child()) end_forked_child(runtime_);
  if (runtime_.checking) runtime_.checking->order.submitted(record().hsa_queue.id, write_index(&record().hsa_queue));
  advance();
}

void Queue::abort() {
  inactivate();
  if (runtime_.forks.is_in_child()) return;
  // Whoever is advancing may be about to start one.
  while (requests_ != 0) std::this_thread::yield();
  runtime_.abort_kernels_of(record_.address());
}

void Queue::advance() {
  if (requests_++ != 0) return;
  for (u32 serving = 1; serving != 0; serving = (requests_ -= serving)) {
    do {
      complete_ended_packets();
    } while (start_next_packet());
  }
}

void Queue::complete_ended_packets() {
  // Slots are given back first: a client that sees a packet complete expects to find room in the ring.
  completing_.clear();
  for (Started& started : started_) {
    if (started.completed || !started.ended) continue;
    started.completed = true;
    if (runtime_.checking) {
      runtime_.checking->order.packet_ends(record().hsa_queue.id, started.index, started.completion.handle);
    }
    completing_.emplace_back(started.completion, started.start);
  }
  if (completing_.empty()) return;
  incomplete_ -= completing_.size();
  for (; !started_.empty() && started_.front().completed; started_.pop_front()) {
    std::atomic_ref(slot(next_ - started_.size()).header).store(HSA_PACKET_TYPE_INVALID, std::memory_order_relaxed);
  }
  read_index(&record().hsa_queue) = next_ - started_.size();
  release_kept_resources();
  for (const auto& [signal, start] : completing_) runtime_.signals.complete(signal, start);
}

void Queue::keep_for_submitted_packets(std::shared_ptr<void> resource) {
  {
    const std::scoped_lock lock(mutex_);
    kept_.emplace_back(write_index(&record().hsa_queue), std::move(resource));
  }
  release_kept_resources();
}

void Queue::release_kept_resources() {
  std::vector<std::shared_ptr<void>> released;  // Releasing waits for running waves, so it is done outside the lock.
  const std::scoped_lock lock(mutex_);
  for (; !kept_.empty() && kept_.front().first <= read_index(&record().hsa_queue); kept_.pop_front()) {
    released.push_back(std::move(kept_.front().second));
  }
}

bool Queue::start_next_packet() {
  const bool held_by_barrier = !started_.empty() && started_.back().is_barrier && !started_.back().completed;
  if (inactive_ || held_by_barrier || started_.size() == packets_ || next_ >= write_index(&record().hsa_queue)) {
    return false;
  }
  const u16 header = std::atomic_ref(slot(next_).header);
  if (type_of(header) == HSA_PACKET_TYPE_INVALID || (has_barrier_bit(header) && incomplete_ != 0)) return false;

  // Checks are made on a copy, which neither the client nor a kernel can change afterwards.
  const Packet packet = slot(next_);
  try {
    if (packet.extended.is_one() && !has_seen_zero(checked(packet.extended.dependency, "dependency"))) return false;
    Started& started = started_.emplace_back();
    started.index = next_;
    if (runtime_.checking) {
      HostOrder& order = runtime_.checking->order;
      if (packet.extended.is_one()) order.packet_follows(record().hsa_queue.id, packet.extended.dependency.handle);
      order.packet_starts(record().hsa_queue.id, next_, has_barrier_bit(header));
    }
    start(packet, started);
  } catch (const std::exception& error) {
    runtime_.end_run(
        {{.kind = "malformed-packet",
          .message = fmt::format("packet {} of queue {} is refused: {}", next_, record().hsa_queue.id, error.what())}});
  }
  ++next_;
  ++incomplete_;
  return true;
}

// For the next packet. If the answer is no, the queue advances once it is yes.
bool Queue::has_seen_zero(hsa_signal_t dependency) {
  if (dependency.handle == 0) return true;
  if (std::exchange(watched_up_to_, next_ + 1) <= next_) {
    runtime_.signals.when_all({{dependency, HSA_SIGNAL_CONDITION_EQ, 0}}, [weak = weak_from_this()] {
      if (const std::shared_ptr<Queue> queue = weak.lock()) {
        queue->dependency_met_ = true;
        queue->advance();
      }
    });
  }
  return dependency_met_.exchange(false);
}

hsa_signal_t Queue::checked(hsa_signal_t signal, const char* role) const {
  if (signal.handle != 0 && !runtime_.signals.was_created(signal)) {
    throw Error("its {}, {:#x}, is not a signal", role, signal.handle);
  }
  return signal;
}

void Queue::start(const Packet& packet, Started& started) {
  const u32 type = type_of(packet.header);
  const bool is_barrier_value = type == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
                                packet.barrier_value.header.AmdFormat == HSA_AMD_PACKET_TYPE_BARRIER_VALUE;
  started.is_barrier = type == HSA_PACKET_TYPE_BARRIER_AND || type == HSA_PACKET_TYPE_BARRIER_OR || is_barrier_value;
  if (!started.is_barrier && type != HSA_PACKET_TYPE_KERNEL_DISPATCH && !packet.extended.is_one()) {
    if (type == HSA_PACKET_TYPE_AGENT_DISPATCH) throw Error("it is an agent dispatch, which a GPU does not take");
    if (type != HSA_PACKET_TYPE_VENDOR_SPECIFIC) throw Error("its type, {}, is unknown", type);
    throw Error("it has AMD's format {}, and only the barrier-value ({}) and extended dispatch ({}) are implemented",
                packet.extended.format, int{HSA_AMD_PACKET_TYPE_BARRIER_VALUE}, ExtendedDispatchPacket::kFormat);
  }
  // Every type keeps it in the same place.
  started.completion = checked(packet.dispatch.completion_signal, "completion signal");
  if (started.completion.handle != 0) started.start = timestamp();
  if (started.is_barrier) return start_barrier(packet, type, started);
  start_kernel(packet.extended.is_one() ? packet.extended.as_ordinary(agent_) : packet.dispatch, started);
}

void Queue::start_kernel(const hsa_kernel_dispatch_packet_t& packet, Started& started) {
  const std::shared_ptr<LoadedCode> code = runtime_.code.find(packet.kernel_object);
  const KernelCode* kernel = code ? code->find_kernel(packet.kernel_object) : nullptr;
  try {
    if (kernel == nullptr) throw Error("the kernel object {:#x} is not a loaded kernel", packet.kernel_object);
    if (&code->agent() != &agent_) {
      throw Error("it is loaded on GPU {}, but the queue belongs to GPU {}", code->agent().node - 1, agent_.node - 1);
    }
    check_sizes(packet, *kernel);
    Launch launch{.kernel = runtime_.prepared(code, *kernel),
                  .grid = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
                  .workgroup = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
                  .lds_bytes = packet.group_segment_size,
                  .scratch_bytes = packet.private_segment_size,
                  .kernarg_address = reinterpret_cast<u64>(packet.kernarg_address),
                  .packet_address = reinterpret_cast<u64>(&slot(next_)),
                  .queue_address = record_.address(),
                  .dispatch_id = next_};
    // HIP passes an empty grid on, and hardware runs nothing.
    if (std::ranges::min(launch.grid) == 0) {
      started.ended = true;
      return;
    }
    if (runtime_.checking) launch.attached.get<Task>() = runtime_.checking->order.kernel_starts(record().hsa_queue.id);
    // One pointer, so that std::function allocates nothing.
    launch.on_done = [&started] {
      const std::shared_ptr<Queue> queue = std::move(started.owner);
      const std::shared_ptr<LoadedCode> running = std::move(started.code);
      queue->runtime_.signals.kernel_finished();
      if (queue->inactive_) started.completion = {};
      started.ended = true;
      queue->advance();
    };
    started.owner = shared_from_this();
    started.code = code;
    runtime_.signals.kernel_started();
    runtime_.submit(std::move(launch));
  } catch (const Error& error) {
    runtime_.end_run({{.kind = "refused-dispatch",
                       .message = fmt::format("a dispatch is refused: {}", error.what()),
                       .kernel = kernel != nullptr ? demangle(kernel->name) : ""}});
  }
}

void Queue::start_barrier(const Packet& packet, u32 type, Started& started) {
  std::vector<Condition> conditions;
  if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC) {
    const hsa_amd_barrier_value_packet_t& barrier = packet.barrier_value;
    if (barrier.cond > HSA_SIGNAL_CONDITION_GTE) throw Error("its condition, {}, is unknown", barrier.cond);
    conditions.push_back({barrier.signal, hsa_signal_condition_t(barrier.cond), barrier.value, barrier.mask});
  } else {
    for (const hsa_signal_t signal : packet.barrier.dep_signal) {
      if (signal.handle != 0) conditions.push_back({signal, HSA_SIGNAL_CONDITION_EQ, 0});
    }
  }
  std::erase_if(conditions, [&](const Condition& wait) { return checked(wait.signal, "dependency").handle == 0; });
  if (runtime_.checking) {
    for (const Condition& wait : conditions) {
      runtime_.checking->order.barrier_waits_for(record().hsa_queue.id, wait.signal.handle);
    }
  }

  if (conditions.empty()) {
    if (type == HSA_PACKET_TYPE_BARRIER_OR) throw Error("it is a barrier-OR with no dependency, which can never end");
    started.ended = true;
    return;
  }
  // A barrier may wait for ever, so it does not keep a destroyed queue alive.
  const auto end = [&started, weak = weak_from_this()] {
    if (const std::shared_ptr<Queue> queue = weak.lock()) {
      started.ended = true;
      queue->advance();
    }
  };
  if (type == HSA_PACKET_TYPE_BARRIER_OR) return runtime_.signals.when_any(conditions, [end](Met) { end(); });
  runtime_.signals.when_all(std::move(conditions), end);
}

std::vector<u32> Queue::compute_unit_mask() const {
  const std::scoped_lock lock(mutex_);
  return compute_unit_mask_;
}

// An empty mask means all of them.
void Queue::set_compute_unit_mask(std::span<const u32> mask) {
  const u32 units = agent_.device->num_cu;
  std::vector<u32> words(divide_up(units, 32));
  for (u32 word = 0; word < words.size(); ++word) {
    const u32 wanted = mask.empty() ? ~0U : word < mask.size() ? mask[word] : 0;
    words[word] = wanted & low_bits(units - 32 * word);
  }
  const std::scoped_lock lock(mutex_);
  compute_unit_mask_ = std::move(words);
}

}  // namespace wavetank
