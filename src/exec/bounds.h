// How far approximate operations may be from hardware's results. See Rule::bound.
#pragma once

#include <string_view>

namespace wavetank {

constexpr std::string_view kOneUlpBound = "within 1 ulp of the correctly rounded result";
constexpr std::string_view kEstimateBound =
    "within 1 ulp of the correctly rounded result, where hardware only estimates";
constexpr std::string_view kDotBound =
    "exact from gfx11; before that, the exact sum rounded once, with denormals flushed";
constexpr std::string_view kStochasticBound =
    "one of the two nearest values, with the right odds; hardware may use other bits of the seed";

}  // namespace wavetank
