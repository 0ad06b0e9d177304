#include "launch/launcher.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/bits.h"
#include "binary/demangle.h"
#include "exec/dispatch.h"
#include "exec/global_wave_sync.h"
#include "launch/hidden_arguments.h"
#include "runtime/runtime.h"

namespace wavetank {
namespace {

// Compilers read arguments in blocks of up to this size, which may reach past the last one.
constexpr u64 kKernargGranule = 64;

// A barrier, with fences for the whole system on both sides.
constexpr u16 kDispatchHeader = HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE |
                                1 << HSA_PACKET_HEADER_BARRIER |
                                HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;

Settings settings_for(std::string_view device) {
  Settings settings = Settings::from_environment();
  settings.devices = {as_runnable(find_devices(device).front())};
  return settings;
}

u16 block_extent(u32 extent) {
  if (extent > std::numeric_limits<u16>::max()) throw Error("a block of {} work-items is too large", extent);
  return extent;
}

}  // namespace

struct Launcher::Module {
  std::shared_ptr<LoadedCode> code;
  Metadata metadata;
};

struct Launcher::State {
  State(const Settings& settings, OnFailure on_failure)
      : throws(on_failure == OnFailure::kThrow), runtime(Runtime::create(settings)) {
    runtime->explain_fault = [this](const Fault& fault, Finding& finding) {
      const std::string_view service = fault.access ? hidden.service_at(fault.access->address) : "";
      if (service.empty()) return;
      finding.kind = "missing-service";
      finding.message = fmt::format("the kernel needs {}, which only its own runtime provides", service);
      finding.notes = {"Start the kernel from a program, under wavetank run."};
    };
    if (!throws) return;
    runtime->take_fault = [this](Finding finding) {
      taken_fault = std::move(finding);
      Signals::value(done) = 0;
      runtime->signals.changed(done);
    };
  }

  // A queue that refuses a packet ends the process, so the scheduler's own test is made first.
  void try_out(const std::shared_ptr<LoadedCode>& code, const KernelCode& kernel, Launch launch) const {
    try {
      launch.kernel = runtime->prepared(code, kernel);
      GlobalWaveSync unused;
      const Dispatch accepted(std::move(launch), unused, {});
    } catch (const Error& error) {
      throw Error("cannot launch {}: {}", demangle(kernel.name), error.what());
    }
  }

  void dispatch(const hsa_kernel_dispatch_packet_t& packet) const {
    Signals& signals = runtime->signals;
    Checking* const checking = runtime->checking.get();
    if (checking != nullptr) checking->order.host_writes(done.handle);
    Signals::value(done) = 1;
    const u64 index = Queue::write_index(queue);
    static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address)[index % queue->size] = packet;
    Queue::write_index(queue) = index + 1;
    Signals::value(queue->doorbell_signal) = i64(index);
    signals.changed(queue->doorbell_signal);
    const Condition ended{done, HSA_SIGNAL_CONDITION_EQ, 0};
    while (!signals.wait_any({&ended, 1}, std::numeric_limits<u64>::max())) {
    }
    if (checking != nullptr) checking->order.host_read(done.handle);
  }

  const bool throws;
  std::optional<Finding> taken_fault;  // Written by a worker before it ends the wait for `done`.
  const HiddenArguments hidden;
  const std::unique_ptr<Runtime> runtime;
  const Agent &host = runtime->agents.at(0), &gpu = runtime->agents.at(1);
  hsa_queue_t* const queue = runtime->create_queue(gpu, kFewestQueuePackets, HSA_QUEUE_TYPE_SINGLE);
  const hsa_signal_t done = runtime->signals.create(0);

  std::shared_ptr<const Module> last_loaded;
};

Launcher::Launcher(const Settings& settings, OnFailure on_failure)
    : state_(std::make_unique<State>(settings, on_failure)) {}

Launcher::Launcher(std::string_view device) : Launcher(settings_for(device)) {}

Launcher::~Launcher() { state_->runtime->stop(); }

std::shared_ptr<const Launcher::Module> Launcher::load(ByteView code_object) {
  Runtime& runtime = *state_->runtime;
  Executable executable(runtime.symbols, HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT);
  const std::shared_ptr<LoadedCode> code = executable.load(runtime.memory, state_->gpu, code_object);
  runtime.code.add(code);
  executable.freeze();
  state_->last_loaded = std::make_shared<const Module>(Module{code, read_metadata(code->object())});
  for (const KernelMetadata& kernel : state_->last_loaded->metadata.kernels) {
    if (kernel.kind == "init") launch(kernel.name, {}, {});
  }
  return state_->last_loaded;
}

u64 Launcher::allocate(u64 bytes) {
  const Pool& pool = state_->gpu.pool(Pool::Kind::kCoarseGrained);
  u64 address = 0;
  try {
    // An empty array still needs an address.
    address = state_->runtime->allocator.allocate(pool, std::max<u64>(bytes, 1));
  } catch (const HsaError& error) {
    if (*error.what() != '\0') throw;
    throw Error("cannot allocate {} bytes: the device has {}, of which {} are in use", bytes, pool.size(),
                state_->gpu.allocated_bytes.load());
  }
  // The memory is zero already, but a checker must see it written.
  const u32 zero = 0;
  state_->runtime->copies.fill(address, zero, bytes / sizeof zero);
  write(address + round_down(bytes, sizeof zero), &zero, bytes % sizeof zero);
  return address;
}

void Launcher::free(u64 address) { state_->runtime->allocator.free(address); }

void Launcher::write(u64 address, const void* from, u64 bytes) {
  state_->runtime->copies.copy(
      {.to = {address}, .from = {reinterpret_cast<u64>(from)}, .row_bytes = bytes, .reaches_host_memory = true});
}

void Launcher::read(u64 address, void* to, u64 bytes) const {
  state_->runtime->copies.copy(
      {.to = {reinterpret_cast<u64>(to)}, .from = {address}, .row_bytes = bytes, .reaches_host_memory = true});
}

void Launcher::launch(std::string_view kernel, const LaunchShape& shape, const std::vector<Argument>& arguments) {
  if (!state_->last_loaded) throw Error("cannot launch {}: no code is loaded", kernel);
  launch(*state_->last_loaded, kernel, shape, arguments);
}

void Launcher::launch(const Module& module, std::string_view kernel, const LaunchShape& shape,
                      const std::vector<Argument>& arguments) {
  if (state_->taken_fault) {
    throw Error("cannot launch {}: the GPU was stopped by a fault, {}", demangle(kernel), state_->taken_fault->message);
  }
  const LoadedCode& code = *module.code;
  const auto found = std::ranges::find(code.kernels(), kernel, &KernelCode::name);
  if (found == code.kernels().end()) throw Error("the loaded code has no kernel named {}", kernel);

  const KernelSignature signature(code.object(), *found, module.metadata);
  LaunchLayout layout = signature.lay_out(shape, arguments);
  if (const std::optional<KernelMetadata>& metadata = signature.metadata()) {
    state_->hidden.fill(*metadata, shape, reinterpret_cast<u64>(state_->queue), layout);
  }
  hsa_kernel_dispatch_packet_t packet{.header = kDispatchHeader,
                                      .setup = u16(dimensions_of(shape)),
                                      .workgroup_size_x = block_extent(shape.block[0]),
                                      .workgroup_size_y = block_extent(shape.block[1]),
                                      .workgroup_size_z = block_extent(shape.block[2]),
                                      .grid_size_x = layout.workitems[0],
                                      .grid_size_y = layout.workitems[1],
                                      .grid_size_z = layout.workitems[2],
                                      .private_segment_size = layout.scratch_bytes,
                                      .group_segment_size = layout.lds_bytes,
                                      .kernel_object = code.base() + found->descriptor_address,
                                      .completion_signal = state_->done};

  layout.kernarg.resize(round_up(layout.kernarg.size() + 1, kKernargGranule));
  const u64 kernarg =
      state_->runtime->allocator.allocate(state_->host.pool(Pool::Kind::kKernarg), layout.kernarg.size());
  const std::shared_ptr<void> frees_kernarg(nullptr, [&](void*) { free(kernarg); });
  write(kernarg, layout.kernarg.data(), layout.kernarg.size());
  packet.kernarg_address = host_pointer(kernarg);
  if (state_->throws) {
    state_->try_out(module.code, *found,
                    {.grid = layout.workitems,
                     .workgroup = shape.block,
                     .lds_bytes = layout.lds_bytes,
                     .scratch_bytes = layout.scratch_bytes,
                     .kernarg_address = kernarg});
  }
  state_->dispatch(packet);
  if (!state_->taken_fault) return;
  // Other workers may still be in the middle of a turn.
  state_->runtime->stop();
  throw KernelFault(*state_->taken_fault);
}

}  // namespace wavetank
