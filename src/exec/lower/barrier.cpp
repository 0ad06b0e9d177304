// s_barrier, and the split and named barriers that follow it.
#include "exec/barriers.h"
#include "exec/lower/rules.h"

namespace wavetank {
namespace {

WAVETANK_HANDLER void signal(Wave& wave, const Step* step) {
  wave.scalars[step->dst] = wave.barriers->signal(wave.index, Barriers::kWorkgroup);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void wait(Wave& wave, const Step* step) {
  wave.barriers->wait(wave.index, false);
  wave.stop(Wave::State::kAtBarrier, step + 1);
}

}  // namespace

void add_barrier_rules(Rules& rules) {
  rules["s_barrier"] = [](Emitter& out) {
    out.emit(signal).dst = kDiscardSlot;
    out.emit(wait);
  };
  rules["s_barrier_signal"] = [](Emitter& out) {
    if (out.instruction().src[0].value != -1) refuse("barriers other than the workgroup's");
    out.emit(signal).dst = kDiscardSlot;
  };
  rules["s_barrier_wait"] = [](Emitter& out) {
    if (out.instruction().immediate != -1) refuse("barriers other than the workgroup's");
    out.emit(wait);
  };
}

}  // namespace wavetank
