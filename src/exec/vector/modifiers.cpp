#include "semantics/modifiers.h"

#include "exec/vector/families.h"
#include "exec/vector/overflowing_op.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// clang-format off
constexpr VectorOperation kOperations[] = {
    op<extract<u32>>("extract"),        op<extract<i32>>("extract_signed"),
    op<place<u32>>("place"),            op<place<i32>>("place_signed"),
    op<deposit>("deposit"),
    op<clear_sign>("clear_sign"),
    op<flip_sign>("flip_sign"),
    op<arrange_halves>("arrange_halves"),
    op<lane::clamp<f16>>("clamp_f16"),  overflowing_op<omod<f16>>("omod_f16"),
    op<lane::clamp<f32>>("clamp_f32"),  op<omod<f32>>("omod_f32"),
    op<lane::clamp<f64>>("clamp_f64"),  op<omod<f64>>("omod_f64"),
    packed_op<lane::clamp<f16>>("clamp_packed_f16"),
    op<lane_address>("lane_address"),
};
// clang-format on

WAVETANK_HANDLER void spread_scalar(Wave& wave, const Step* step) {
  const u64 value = wave.scalar_source<u64>(step, 0);
  store(wave.row(step->dst), Chunk(value));
  store(wave.row(step->dst + kRowBytes), Chunk(value >> 32));
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void set_known_lanes(Wave& wave, const Step* step) {
  const KnownLanes& known = *step->pointer<KnownLanes>();
  if (wave.all_active()) {
    store(wave.row(step->dst), known.values);
  } else {
    merge_row(wave, wave.row(step->dst), &known.values);
  }
  WAVETANK_NEXT(wave, step);
}

}  // namespace

void add_modifiers(HostHandlers& handlers) {
  handlers.add(kOperations);
  handlers.spread_scalar = spread_scalar;
  handlers.set_known_lanes = set_known_lanes;
}

WAVETANK_END_HOST
