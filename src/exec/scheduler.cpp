// Waking a thread takes longer than a small kernel does. So one worker stays awake for a moment after its last
// dispatch, and the others are woken only once there is enough work to share.
#include "exec/scheduler.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <set>
#include <system_error>
#include <thread>

#include "base/bits.h"
#include "base/error.h"
#include "base/unix_signals.h"
#include "exec/global_wave_sync.h"
#include "exec/observer.h"
#include "exec/worker.h"

namespace wavetank {
namespace {

WavePosition start_of_next_workgroup(const Dispatch& dispatch) {
  const Kernel& kernel = dispatch.kernel();
  const auto [x, y, z] = dispatch.launch.workgroup;
  return {.descriptor_address = kernel.descriptor_address,
          .pc = kernel.entry,
          .instruction = kernel.program.describe(kernel.entry),
          .workgroup =
              coordinates_of(std::min(dispatch.finished.load(), dispatch.workgroup_count - 1), dispatch.workgroups),
          .exec = low_bits(std::min(x * y * z, kernel.program.traits().lanes))};
}

}  // namespace

class Scheduler::Pool {
 public:
  Pool(MemoryMap& memory, SchedulerOptions options) : memory_(memory), options_(std::move(options)) {}

  ~Pool() {
    stop();
    for (Thread& thread : threads_) thread.thread.join();
  }

  void submit(Launch launch) {
    std::unique_lock lock(mutex_);
    GlobalWaveSync& global_sync = global_sync_[&launch.kernel->device];
    const auto dispatch = std::make_shared<Dispatch>(std::move(launch), global_sync, options_.on_interrupt);
    start_threads();
    dispatches_.push_back(dispatch);
    dispatch->serial_number = ++submitted_;
    for (Observer* observer : dispatch->kernel().observers) observer->dispatch_starts(*dispatch);

    constexpr u64 kWavesWorthSharing = 64;
    const bool is_large =
        dispatch->workgroup_count > 1 && dispatch->workgroup_count > kWavesWorthSharing / dispatch->waves_per_workgroup;
    // A worker that submits is about to look for work itself.
    const bool has_taker = one_is_spinning_ || pool_of_this_thread == this;
    lock.unlock();
    if (is_large) {
      wake_.notify_all();
    } else if (!has_taker) {
      wake_.notify_one();
    }
  }

  void abort(u64 queue_address) {
    std::unique_lock lock(mutex_);
    const auto entry = aborted_queues_.insert(queue_address);
    is_aborting_ = true;
    const auto is_left = [&](const auto& one) {
      return one->launch.queue_address == queue_address && is_aborted(*one);
    };
    while (!stopping_ && std::ranges::any_of(dispatches_, is_left)) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      lock.lock();
    }
    aborted_queues_.erase(entry);
    is_aborting_ = !aborted_queues_.empty();
  }

  std::vector<WavePosition> halt() {
    stop();
    std::vector<WavePosition> positions;
    for (Thread& thread : threads_) {
      const std::lock_guard lock(thread.running);
      thread.worker.add_positions(positions);
    }
    // Short workgroups end before the workers stop. The next is then shown, about to start.
    const std::lock_guard lock(mutex_);
    if (positions.empty() && !dispatches_.empty()) positions.push_back(start_of_next_workgroup(*dispatches_.front()));
    return positions;
  }

 private:
  struct Thread {
    explicit Thread(Pool& pool)
        : worker(pool.memory_, pool.worker_count(), pool.stopping_), thread([&pool, this] { pool.work(*this); }) {}

    Worker worker;
    std::mutex running;  // Held while the worker's waves may change.
    u64 adopted = 0;     // The serial number of the newest dispatch that it has seen.
    std::thread thread;
  };

  unsigned worker_count() const { return std::max(options_.threads, 1u); }

  void start_threads() try {
    while (threads_.size() < worker_count() && !stopping_) {
      const UnixSignalsBlocked for_the_new_thread;
      threads_.emplace_back(*this);
    }
  } catch (const std::system_error& error) {
    throw Error("the host can start only {} of the {} threads for kernels ({}); --threads sets their number",
                threads_.size(), worker_count(), error.what());
  }

  // Observers count on every workgroup that starts coming to its end.
  bool is_aborted(const Dispatch& dispatch) const {
    return aborted_queues_.contains(dispatch.launch.queue_address) && dispatch.kernel().observers.empty();
  }

  // Returns whether this call is the one that stopped the pool.
  bool stop() {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
    return !stopping_.exchange(true);
  }

  void work(Thread& self) {
    pool_of_this_thread = this;
    if (options_.on_worker_start) options_.on_worker_start();
    try {
      for (unsigned sleepy_rounds = 0; !stopping_;) {
        if (self.worker.is_idle()) wait_for_work(self);
        const Worker::Round round = run_round(self);
        if (round.work_to_share && sleepers_ > 0) wake_.notify_one();
        if (options_.after_waves && !stopping_) options_.after_waves();
        for (const auto& dispatch : round.completed) complete(*dispatch);
        sleepy_rounds = round.all_sleeping && !self.worker.is_idle() ? sleepy_rounds + 1 : 0;
        give_way(sleepy_rounds);
      }
    } catch (const Fault& fault) {
      report(fault);
    } catch (const std::bad_alloc&) {
      report({Fault::Kind::kOutOfMemory, "the host has no memory left for the waves' registers, LDS and scratch"});
    }
  }

  void wait_for_work(Thread& self) {
    constexpr auto kSpinTime = std::chrono::microseconds(200);
    const auto has_news = [&] { return submitted_ != self.adopted || stopping_; };
    if (has_news()) return;
    if (!one_is_spinning_.exchange(true)) {
      const auto end = std::chrono::steady_clock::now() + kSpinTime;
      while (!has_news() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
      one_is_spinning_ = false;
      if (has_news()) return;
    }
    {
      const std::lock_guard running(self.running);
      self.worker.trim();
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, has_news);
    --sleepers_;
  }

  Worker::Round run_round(Thread& self) {
    const std::lock_guard running(self.running);
    if (submitted_ != self.adopted) {
      const std::lock_guard lock(mutex_);
      for (const auto& dispatch : dispatches_)
        if (dispatch->serial_number > self.adopted) self.worker.adopt(dispatch);
      self.adopted = submitted_;
    }
    if (is_aborting_) [[unlikely]] {
      const std::lock_guard lock(mutex_);
      self.worker.abandon([this](const Dispatch& dispatch) { return is_aborted(dispatch); });
    }
    return self.worker.run_round();
  }

  void complete(Dispatch& dispatch) {
    {
      const std::lock_guard lock(mutex_);
      std::erase_if(dispatches_, [&](const auto& other) { return other.get() == &dispatch; });
    }
    for (Observer* observer : dispatch.kernel().observers) observer->dispatch_ends(dispatch);
    if (dispatch.launch.on_done && !stopping_) std::exchange(dispatch.launch.on_done, {})();
  }

  // Waves that only sleep are waiting for the host or for another worker, which may need this core.
  static void give_way(unsigned sleepy_rounds) {
    constexpr unsigned kEagerRounds = 200;
    if (sleepy_rounds > kEagerRounds) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    } else if (sleepy_rounds > 0) {
      std::this_thread::yield();
    }
  }

  void report(const Fault& fault) {
    if (stop() && options_.on_fault) options_.on_fault(fault);
  }

  static inline thread_local const Pool* pool_of_this_thread = nullptr;

  MemoryMap& memory_;
  const SchedulerOptions options_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::shared_ptr<Dispatch>> dispatches_;
  std::map<const DeviceDescription*, GlobalWaveSync> global_sync_;
  std::multiset<u64> aborted_queues_;
  std::atomic<u64> submitted_ = 0;
  std::atomic<unsigned> sleepers_ = 0;
  std::atomic<bool> one_is_spinning_ = false, is_aborting_ = false, stopping_ = false;
  std::deque<Thread> threads_;  // Started by the first launch.
};

Scheduler::Scheduler(MemoryMap& memory, SchedulerOptions options)
    : pool_(std::make_unique<Pool>(memory, std::move(options))) {
  host_handlers();  // Refuses a bad WAVETANK_HOST_ISA now rather than at the first launch.
}

Scheduler::~Scheduler() = default;

void Scheduler::submit(Launch launch) { pool_->submit(std::move(launch)); }

void Scheduler::abort(u64 queue_address) { pool_->abort(queue_address); }

std::vector<WavePosition> Scheduler::halt() { return pool_->halt(); }

}  // namespace wavetank
