#pragma once

#include <atomic>
#include <thread>

namespace wavetank::race {

// For what is locked at every access and is seldom wanted by two. It costs half of what a std::mutex does.
class SpinLock {
 public:
  void lock() {
    while (is_held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait();
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() const {
    constexpr int kEagerTries = 1000;
    for (int tries = 0; is_held_.load(std::memory_order_relaxed); ++tries)
      if (tries > kEagerTries) std::this_thread::yield();
  }

  std::atomic<bool> is_held_ = false;
};

}  // namespace wavetank::race
