#include "runtime/threads.h"

#include <pthread.h>

#include <utility>

#include "runtime/clock.h"

namespace wavetank {

TaskThread::TaskThread(const char* name) : thread_([this] { run(); }) {
  pthread_setname_np(thread_.native_handle(), name);
}

void TaskThread::post(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  ++posts_;
  posted_.notify_one();
}

void TaskThread::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_one();
  if (thread_.joinable()) thread_.join();
}

// HIP 6 waits for a handler each time that it synchronises, and waking a thread takes longer than a small kernel does.
void TaskThread::stay_awake() const {
  const Clock::time_point end = Clock::now() + std::chrono::microseconds(100);
  while (is_idle() && Clock::now() < end) std::this_thread::yield();
}

void TaskThread::run() {
  for (;;) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, {})();
    ++done_;
    stay_awake();
  }
}

}  // namespace wavetank
