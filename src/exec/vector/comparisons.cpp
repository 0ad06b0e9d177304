#include "exec/vector/driver.h"
#include "exec/vector/families.h"
#include "semantics/floating.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

// Lowering makes all other predicates from these, by reversing the sources and inverting the answer.
// clang-format off
constexpr VectorOperation kOperations[] = {
    op<less<u16>>("less_u16"),          op<equal<u16>>("equal_u16"),
    op<less<i16>>("less_i16"),          op<equal<u16>>("equal_i16"),
    op<less<u32>>("less_u32"),          op<equal<u32>>("equal_u32"),
    op<less<i32>>("less_i32"),          op<equal<u32>>("equal_i32"),
    op<less<u64>>("less_u64"),          op<equal<u64>>("equal_u64"),
    op<less<i64>>("less_i64"),          op<equal<i64>>("equal_i64"),
    op<less<f16>>("less_f16"),          op<equal<f16>>("equal_f16"),
    signed_op<less<f32>>("less_f32"),   signed_op<equal<f32>>("equal_f32"),
    signed_op<less<f64>>("less_f64"),   signed_op<equal<f64>>("equal_f64"),

    op<less_or_equal<f16>>("less_or_equal_f16"),          op<less_or_greater<f16>>("less_or_greater_f16"),
    signed_op<less_or_equal<f32>>("less_or_equal_f32"),   op<less_or_greater<f32>>("less_or_greater_f32"),
    signed_op<less_or_equal<f64>>("less_or_equal_f64"),   op<less_or_greater<f64>>("less_or_greater_f64"),

    op<ordered<f16>>("ordered_f16"),    op<has_class_f16>("class_f16"),
    op<ordered<f32>>("ordered_f32"),    op<has_class<f32>>("class_f32"),
    op<ordered<f64>>("ordered_f64"),    op<has_class<f64>>("class_f64"),
    op<never>("never"),
};
// clang-format on

}  // namespace

void add_comparisons(HostHandlers& handlers) { handlers.add(kOperations); }

WAVETANK_END_HOST
