#include "runtime/runtime.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <iostream>

#include "base/exit_status.h"
#include "base/unix_signals.h"
#include "runtime/clock.h"
#include "runtime/cores.h"
#include "runtime/fault_report.h"
#include "runtime/journal.h"

namespace wavetank {
namespace {

// A timeout can find waves at hundreds of places. The report file has them all.
constexpr size_t kMostFindingsShown = 12;

std::string to_text(const std::vector<Finding>& findings) {
  const bool colour = messages_have_colour();
  std::string text;
  for (size_t index = 0; index < std::min(findings.size(), kMostFindingsShown); ++index) {
    text += (index == 0 ? "" : "\n") + to_text(findings[index], colour);
  }
  if (findings.size() > kMostFindingsShown) {
    text += fmt::format("\nwavetank: {} more places are not shown; --report lists them all\n",
                        findings.size() - kMostFindingsShown);
  }
  return text;
}

HostShare host_share(const Settings& settings) {
  const KernelCores cores = KernelCores::of_this_process();
  return {settings.threads.value_or(cores.threads), cores.threads, [cores] { cores.enter(); }};
}

}  // namespace

std::unique_ptr<Runtime> Runtime::create(const Settings& settings) {
  const UnixSignalsBlocked for_all_threads_started_here;
  return std::unique_ptr<Runtime>(new Runtime(settings));
}

Runtime::Runtime(const Settings& settings)
    : engine(settings.engine, memory, host_share(settings)),
      checking(Checking::create(*this, settings)),
      journal_(settings.journal) {
  agents.emplace_back(0, std::nullopt);
  for (const DeviceDescription& device : settings.devices) agents.emplace_back(agents.size(), device);
  if (std::ranges::any_of(agents, [](const Agent& agent) { return agent.is_gpu() && agent.reaches_host_memory(); })) {
    ordinary_host_memory_.emplace(0, kAliasBit, Grain::kFine);
  }

  const HostShare host = host_share(settings);
  scheduler_ = std::make_unique<Scheduler>(
      memory, SchedulerOptions{.threads = host.workers,
                               .on_fault =
                                   [this](const Fault& fault) {
                                     Finding finding = checking ? checking->describe(fault)
                                                                : describe_fault(fault, code, memory, allocator);
                                     if (explain_fault) explain_fault(fault, finding);
                                     if (take_fault) return take_fault(std::move(finding));
                                     end_run({finding});
                                   },
                               .on_interrupt = [this] { signals.interrupt(); },
                               .after_waves = [this] { signals.waves_have_run(); },
                               .on_worker_start = host.enter});
  if (settings.deadline) time_out_at(*settings.deadline);
}

Runtime::~Runtime() { stop(); }

void Runtime::stop() {
  if (!scheduler_) return;
  watchdog_ = {};
  for (const std::shared_ptr<Queue>& queue : queues.all()) queue->inactivate();
  handler_thread.stop();
  copies.stop();
  signals.stop();
  engine.stop();
  scheduler_->halt();
  scheduler_.reset();
  for (const std::shared_ptr<Queue>& queue : queues.all()) queue->abandon_kernels();
  if (checking) checking->finish();
}

void Runtime::time_out_at(u64 deadline) {
  watchdog_ = std::jthread(
      [this, deadline, member = std::make_unique<JournalMembership>(journal_)](const std::stop_token& stopped) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_until(lock, stopped, time_of(deadline), [] { return false; });
        if (stopped.stop_requested()) return;
        engine.stop();
        end_run(describe_timeout(scheduler_->halt(), code));
      });
}

hsa_queue_t* Runtime::create_queue(const Agent& agent, u32 packets, hsa_queue_type32_t type) {
  const std::shared_ptr<Queue> queue = Queue::create(*this, agent, packets, type);
  hsa_queue_t* handle = &queue->record().hsa_queue;
  queues.add(queue, reinterpret_cast<u64>(handle));
  return handle;
}

void Runtime::destroy_executable(u64 handle) {
  // HIP unloads a program's code as the program exits, whether or not it waited for its kernels.
  for (const std::shared_ptr<LoadedCode>& loaded : executables.take(handle)->code()) {
    for (const std::shared_ptr<Queue>& queue : queues.all()) queue->keep_for_submitted_packets(loaded);
  }
}

std::shared_ptr<Kernel> Runtime::prepared(const std::shared_ptr<LoadedCode>& loaded, const KernelCode& kernel) {
  if (checking) return checking->prepared(loaded, kernel);
  return loaded->prepared(kernel, [&](Kernel& ready) { engine.adopt(ready, kernel.name, kernel.code.size()); });
}

void Runtime::add_handler(const Condition& condition, hsa_amd_signal_handler handler, void* argument) {
  signals.when_any({&condition, 1}, [=, this](Met met) {
    handler_thread.post([=, this] {
      if (checking) checking->order.host_read(condition.signal.handle);
      if (handler(met.value, argument) && signals.is_live(condition.signal)) add_handler(condition, handler, argument);
    });
  });
}

void Runtime::end_run(std::vector<Finding> findings) const {
  // Never released: a second thread with something to report waits here for the end.
  static std::mutex reporting;
  reporting.lock();
  if (checking) checking->finish_early();
  for (Finding& finding : findings) {
    finding.ended_process = true;
    finding.ranks = own_ranks();
  }
  // `wavetank run` shows the checkers' findings itself.
  if (append_to_journal(journal_, findings))
    std::erase_if(findings, [](const Finding& one) { return !one.is_fault(); });
  // Whoever read the program's output may have gone, which must not cost the report.
  std::signal(SIGPIPE, SIG_IGN);
  // What the program has printed comes first. A failed device assert's message is among it.
  std::cout.flush();
  std::fflush(stdout);
  std::fputs(to_text(findings).c_str(), stderr);
  std::fflush(stderr);
  _exit(kExitFinding);
}

}  // namespace wavetank
