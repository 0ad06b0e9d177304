#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "base/types.h"

namespace wavetank {

// Runs tasks one at a time, in order, on a thread of its own.
class TaskThread {
 public:
  // `name` is what debuggers and profilers show.
  explicit TaskThread(const char* name);
  ~TaskThread() { stop(); }

  void post(std::function<void()> task);
  // Waits for the task in hand. The others, and any posted later, never run.
  void stop();
  bool is_idle() const { return done_ >= posts_; }
  bool is_current() const { return thread_.get_id() == std::this_thread::get_id(); }

 private:
  void run();
  void stay_awake() const;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<u64> posts_ = 0, done_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace wavetank
