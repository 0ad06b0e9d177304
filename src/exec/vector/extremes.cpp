// The least and greatest of floating-point numbers.
#include "exec/vector/driver.h"
#include "exec/vector/families.h"
#include "semantics/floating.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

template <auto kLane>
constexpr VectorOperation half_op(std::string_view name) {
  return op<kLane>(name, kKeepsHighHalf);
}

// On gfx8 these pass denormals on in every mode.
template <auto kLane>
constexpr VectorOperation unflushed_op(std::string_view name) {
  return op<kLane, DriverOptions{.modeless = true}>(name);
}

// clang-format off
constexpr VectorOperation kOperations[] = {
    signed_op<lane::fmin<f32>>("v_min_f32"),            signed_op<lane::fmax<f32>>("v_max_f32"),
    signed_op<lane::fmin<f64>>("v_min_f64"),            signed_op<lane::fmax<f64>>("v_max_f64"),
    op<lane::fmin<f16>>("v_min_f16"),                   op<lane::fmax<f16>>("v_max_f16"),
    packed_op<lane::fmin<f16>>("v_pk_min_f16"),         packed_op<lane::fmax<f16>>("v_pk_max_f16"),
    op<fmed3<f32>>("v_med3_f32"),                       half_op<fmed3<f16>>("v_med3_f16"),

    op<chained<f32, lane::fmin>>("v_min3_f32"),                 op<chained<f32, lane::fmax>>("v_max3_f32"),
    half_op<chained<f16, lane::fmin>>("v_min3_f16"),            half_op<chained<f16, lane::fmax>>("v_max3_f16"),
    packed_op<chained<f16, lane::fmin>>("v_pk_min3_num_f16"),   packed_op<chained<f16, lane::fmax>>("v_pk_max3_num_f16"),
    op<chained<f32, lane::fmin, lane::fmax>>("v_minmax_f32"),   op<chained<f32, lane::fmax, lane::fmin>>("v_maxmin_f32"),
    op<chained<f16, lane::fmin, lane::fmax>>("v_minmax_f16"),   op<chained<f16, lane::fmax, lane::fmin>>("v_maxmin_f16"),

    unflushed_op<lane::fmin<f32>>("v_min_f32 gfx8"),            unflushed_op<lane::fmax<f32>>("v_max_f32 gfx8"),
    unflushed_op<chained<f32, lane::fmin>>("v_min3_f32 gfx8"),  unflushed_op<chained<f32, lane::fmax>>("v_max3_f32 gfx8"),
    unflushed_op<fmed3<f32>>("v_med3_f32 gfx8"),

    op<minimum<f32>>("v_minimum_f32"),                          op<maximum<f32>>("v_maximum_f32"),
    op<minimum<f64>>("v_minimum_f64"),                          op<maximum<f64>>("v_maximum_f64"),
    op<minimum<f16>>("v_minimum_f16"),                          op<maximum<f16>>("v_maximum_f16"),
    packed_op<minimum<f16>>("v_pk_minimum_f16"),                packed_op<maximum<f16>>("v_pk_maximum_f16"),
    op<chained<f32, minimum>>("v_minimum3_f32"),                op<chained<f32, maximum>>("v_maximum3_f32"),
    op<chained<f16, minimum>>("v_minimum3_f16"),                op<chained<f16, maximum>>("v_maximum3_f16"),
    packed_op<chained<f16, minimum>>("v_pk_minimum3_f16"),      packed_op<chained<f16, maximum>>("v_pk_maximum3_f16"),
    op<chained<f32, minimum, maximum>>("v_minimummaximum_f32"), op<chained<f32, maximum, minimum>>("v_maximumminimum_f32"),
    op<chained<f16, minimum, maximum>>("v_minimummaximum_f16"), op<chained<f16, maximum, minimum>>("v_maximumminimum_f16"),
};
// clang-format on

}  // namespace

void add_extremes(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
