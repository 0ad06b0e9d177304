#pragma once

#include <hsa/hsa_ext_amd.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "exec/scheduler.h"
#include "runtime/agent.h"
#include "runtime/allocator.h"
#include "runtime/checking.h"
#include "runtime/copy_engine.h"
#include "runtime/executable.h"
#include "runtime/fork.h"
#include "runtime/handle_table.h"
#include "runtime/queue.h"
#include "runtime/settings.h"
#include "runtime/shared_memory.h"
#include "runtime/signals.h"
#include "runtime/soft_queue.h"
#include "runtime/threads.h"

namespace wavetank {

// The bytes of a code object, on their way to the loader.
struct CodeSource {
  std::string owned;  // Empty if the bytes are the client's.
  ByteView bytes;
};

// All that exists between hsa_init and hsa_shut_down. Its parts are public, and each is safe to use from any thread.
class Runtime {
 public:
  // Throws an Error.
  static std::unique_ptr<Runtime> create(const Settings& settings);
  ~Runtime();

  // Abandons running kernels and waits for the runtime's threads, which may be calling the client.
  void stop();

  hsa_queue_t* create_queue(const Agent& agent, u32 packets, hsa_queue_type32_t type);
  void destroy_executable(u64 handle);
  // As LoadedCode::prepared, with the checkers and the engine.
  std::shared_ptr<Kernel> prepared(const std::shared_ptr<LoadedCode>& loaded, const KernelCode& kernel);
  void submit(Launch launch) { scheduler_->submit(std::move(launch)); }
  void abort_kernels_of(u64 queue_address) { scheduler_->abort(queue_address); }

  // Calls `handler` on the handler thread once `condition` holds, and again for as long as it returns true.
  void add_handler(const Condition& condition, hsa_amd_signal_handler handler, void* argument);

  // Reports the findings and ends the process with status 1. The program is not given the chance to go on, as it
  // would compute with the results of a kernel that did not finish.
  [[noreturn]] void end_run(std::vector<Finding> findings) const;

  // Lets a client that knows more about a fault reword its finding. Set it before the first launch.
  std::function<void(const Fault&, Finding&)> explain_fault;
  // Takes a kernel's fault, on a worker thread, in place of `end_run`. No kernel runs afterwards. Set it likewise.
  std::function<void(Finding)> take_fault;

  // In the order in which they are built: each needs only those above it.
  const ForkWatch forks;
  std::deque<Agent> agents;  // The host comes first.
  MemoryMap memory;
  Engine engine;
  std::unique_ptr<Checking> checking;  // Null unless kernels are observed.
  Allocator allocator{memory};
  SharedMemory shared{memory, allocator};
  Signals signals{memory};
  CopyEngine copies{memory, allocator, signals, checking.get(),
                    [this](const std::vector<Finding>& findings) { end_run(findings); }};
  TaskThread handler_thread{"wavetank-events"};
  CodeRegistry code;
  HandleTable<CodeSource> readers{HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER};
  HandleTable<CodeSource> code_objects{HSA_STATUS_ERROR_INVALID_CODE_OBJECT};
  HandleTable<ExecutableSymbol> symbols{HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL};
  HandleTable<Executable> executables{HSA_STATUS_ERROR_INVALID_EXECUTABLE};
  HandleTable<std::vector<hsa_signal_t>> signal_groups{HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP};
  HandleTable<Queue> queues{HSA_STATUS_ERROR_INVALID_QUEUE};  // By the address of the hsa_queue_t.
  SoftQueues soft_queues{allocator, copies};

 private:
  explicit Runtime(const Settings& settings);
  void time_out_at(u64 deadline);

  const std::string journal_;
  std::optional<GrainMark> ordinary_host_memory_;
  std::unique_ptr<Scheduler> scheduler_;
  std::jthread watchdog_;
};

}  // namespace wavetank
