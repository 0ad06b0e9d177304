#include "runtime/fork.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

namespace wavetank {
namespace {

// Every doorbell asks, and getpid would be a system call.
std::atomic<u32> forks_so_far = 0;
thread_local std::optional<int> status_of_exit;

}  // namespace

ForkWatch::ForkWatch() : forks_(forks_so_far) {
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });
    on_exit([](int status, void*) { status_of_exit = status; }, nullptr);
  });
}

bool ForkWatch::is_in_child() const { return forks_so_far != forks_; }

std::optional<int> ForkWatch::exit_status() { return status_of_exit; }

}  // namespace wavetank
