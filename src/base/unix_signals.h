#pragma once

#include <csignal>

namespace wavetank {

// While one of these lives, Unix signals sent from outside wait, or go to another thread. Threads that are started
// meanwhile never receive them, which leaves a program's signals to its own threads.
class UnixSignalsBlocked {
 public:
  UnixSignalsBlocked();
  ~UnixSignalsBlocked();
  UnixSignalsBlocked(const UnixSignalsBlocked&) = delete;
  UnixSignalsBlocked& operator=(const UnixSignalsBlocked&) = delete;

 private:
  sigset_t previous_;
};

}  // namespace wavetank
