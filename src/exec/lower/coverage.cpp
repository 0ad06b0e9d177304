#include "exec/lower/coverage.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include "isa/instruction_set.h"

namespace wavetank {
namespace {

struct Mark {
  explicit Mark(std::string text) : line(std::move(text)) {}

  const std::string line;
  mutable std::atomic<bool> reached = false;
};

const char* coverage_file() {
  static const char* const path = std::getenv("WAVETANK_COVERAGE_FILE");
  return path;
}

// Each line is one appending write, so tests may share the file, and a test that aborts loses nothing.
[[gnu::noinline]] void record(const Mark& mark) {
  if (!mark.reached.exchange(true)) std::ofstream(coverage_file(), std::ios::app) << mark.line;
}

WAVETANK_HANDLER void note_reached(Wave& wave, const Step* step) {
  if (const Mark& mark = *step->pointer<Mark>(); !mark.reached.load(std::memory_order_relaxed)) record(mark);
  WAVETANK_NEXT(wave, step);
}

}  // namespace

void emit_coverage_mark(Emitter& out, const Opcode& opcode) {
  // What an optimisation puts in an instruction's place has no mnemonic.
  if (coverage_file() == nullptr || opcode.mnemonic.empty()) return;
  static std::mutex mutex;
  static std::map<const Opcode*, Mark> marks;

  const std::string line = fmt::format("{} {}\n", instruction_set_of(*out.traits().processor)->name, opcode.mnemonic);
  const std::lock_guard lock(mutex);
  out.emit(note_reached).set_pointer(&marks.try_emplace(&opcode, line).first->second);
}

}  // namespace wavetank
