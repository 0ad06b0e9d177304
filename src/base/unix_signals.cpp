#include "base/unix_signals.h"

#include <initializer_list>

namespace wavetank {

UnixSignalsBlocked::UnixSignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  // These come from the thread itself, and a crash handler or profiler should see them. `abort` unblocks its own.
  for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF}) sigdelset(&blocked, own);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

UnixSignalsBlocked::~UnixSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

}  // namespace wavetank
