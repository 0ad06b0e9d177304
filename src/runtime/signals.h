// A signal is a 64-bit value that host threads, queues and kernels change and wait on. Its handle is the address of an
// amd_signal_t, which device code reads and writes directly.
//
// All waiting is one mechanism, the watch: a set of conditions, and a callback that runs on the thread that meets one
// of them. A sleeping host thread, a barrier packet, a dependent copy and an asynchronous handler are each a watch, so
// none needs a thread of its own, and a signal that nobody watches costs one atomic operation to change.
//
// Kernels, and hosts that hold a value's address, change it without telling us. Device libraries follow such a change
// with an interrupt, which wakes the host. For the rest a thread polls, but only while such a change can happen.
//
// A doorbell is rung in one of two ways. Code that looks at a signal's kind is told that this is an ordinary one, so a
// host calls us, and a kernel writes the value. Code that assumes hardware takes the value for the address of a
// register, and writes there. So the value is such an address, and both words are looked at after waves have run.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <span>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runtime/mapping.h"

namespace wavetank {

struct Condition {
  hsa_signal_t signal{};
  hsa_signal_condition_t comparison = HSA_SIGNAL_CONDITION_EQ;
  i64 operand = 0;
  i64 mask = -1;

  bool holds_for(i64 value) const;
};

// Which of several conditions held, and for what value.
struct Met {
  u32 index = 0;
  i64 value = 0;
};

// What a doorbell signal rings.
class Doorbell {
 public:
  virtual ~Doorbell() = default;
  virtual void ring() = 0;
};

// All members are safe to call from any thread, and from a callback.
class Signals {
 public:
  using Callback = std::function<void(Met)>;

  explicit Signals(MemoryMap& memory);
  ~Signals();

  hsa_signal_t create(i64 initial);
  // Changes to `signal` ring `doorbell`, which serves `queue`, from now on.
  void attach(hsa_signal_t signal, amd_queue_t& queue, std::weak_ptr<Doorbell> doorbell);
  // Drops its watches. Returns whether it was a live signal.
  bool destroy(hsa_signal_t signal);

  // Whether `signal` is or once was a signal. A packet may still name one that has been destroyed, as on hardware.
  bool was_created(hsa_signal_t signal) const;
  bool is_live(hsa_signal_t signal) const { return was_created(signal) && slot(signal).live; }

  static amd_signal_t& record(hsa_signal_t signal) { return *reinterpret_cast<amd_signal_t*>(signal.handle); }
  static std::atomic_ref<i64> value(hsa_signal_t signal) {
    return record(signal).queue_ptr != nullptr ? doorbell_register(signal) : value_field(signal);
  }
  // The value's address, for the client to change it through.
  volatile i64* expose(hsa_signal_t signal);

  // Call after changing a value.
  void changed(hsa_signal_t signal);
  // Ends an operation that began at the timestamp `start`. A null signal is ignored.
  void complete(hsa_signal_t signal, u64 start);

  // Each calls `callback` once, and before it returns if there is nothing to wait for. The callback must not block.
  void when_any(std::span<const Condition> conditions, Callback callback);
  void when_all(std::vector<Condition> conditions, std::function<void()> callback);

  // Blocks for at most `timeout` timestamp units.
  std::optional<Met> wait_any(std::span<const Condition> conditions, u64 timeout);

  // Wakes the host threads whose conditions now hold. A running wave may call it, as it runs no other callback.
  void interrupt();
  // Acts on the doorbells that waves have rung, and on the rest of what their interrupts announced. Not for a running
  // wave.
  void waves_have_run();
  void kernel_started();
  void kernel_finished() { --running_kernels_; }

  // Runs the callbacks that are due. Returns whether no other thread is still running any.
  bool catch_up();

  // Ends the polling, so that no callback runs but on a caller's thread.
  void stop();

 private:
  // What kernels must not be able to overwrite. All zero is a slot that is not in use.
  struct Slot {
    std::atomic<u32> watches;
    std::atomic<bool> live, is_doorbell;
  };

  struct Watch {
    std::vector<Condition> conditions;
    Callback callback;
    bool wakes_a_thread = false;
    bool pending = true;
  };

  using Watches = std::multimap<u64, std::shared_ptr<Watch>>;

  static std::atomic_ref<i64> value_field(hsa_signal_t signal) {
    return std::atomic_ref(const_cast<i64&>(record(signal).value));
  }
  static std::atomic_ref<i64> doorbell_register(hsa_signal_t signal) {
    return std::atomic_ref(reinterpret_cast<i64&>(record(signal).reserved3));
  }
  // Returns whether it had been rung since it was last reset.
  static bool reset_doorbell(hsa_signal_t signal);

  u64 index_of(hsa_signal_t signal) const { return (signal.handle - records_.address()) / sizeof(amd_signal_t); }
  Slot& slot(hsa_signal_t signal) const { return reinterpret_cast<Slot*>(slots_.data())[index_of(signal)]; }

  std::shared_ptr<Watch> add_watch(std::span<const Condition> conditions, Callback callback,
                                   bool wakes_a_thread = false);
  void remove_watch(Watch& watch);
  void fire(std::unique_lock<std::mutex> lock, Watches::iterator first, Watches::iterator last,
            bool only_threads = false);
  void wake_poller();
  bool needs_polling() const;
  void poll();

  MemoryMap& memory_;
  Mapping records_, slots_;

  // Apart from `mutex_`, which a wave takes for an interrupt while the MemoryMap may be waiting for that wave.
  std::mutex creation_mutex_;
  std::deque<Grant> grants_;
  std::atomic<u64> created_{0};
  std::deque<hsa_signal_t> destroyed_;

  std::mutex mutex_;
  Watches watches_;  // By signal, once for each condition.
  std::unordered_set<u64> exposed_;
  std::atomic<bool> interrupted_{false};
  std::atomic<size_t> callbacks_under_way_{0};

  std::shared_mutex doorbells_mutex_;
  std::unordered_map<u64, std::weak_ptr<Doorbell>> doorbells_;

  std::atomic<u32> running_kernels_{0};
  std::atomic<bool> poller_idle_{true};
  bool stopping_ = false;
  std::condition_variable poller_needed_;
  std::thread poller_;
};

}  // namespace wavetank
