#include "engine/engine_log.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/printable.h"
#include "base/types.h"

namespace wavetank {

// One system call, so that it needs no lock that the program may hold as it exits or forks.
void EngineLog::write(std::string_view line) const {
  if (!is_on_) return;
  const std::chrono::duration<f64> time = std::chrono::steady_clock::now() - start_;
  const std::string text = fmt::format("wavetank: jit at {:.3f} s: {}\n", time.count(), printable(line));
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace wavetank
