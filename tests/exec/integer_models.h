#pragma once

#include "lane_model.h"

namespace wavetank::test {

// The integer and bit operations of the vector unit, with their saturating forms.
std::vector<Model> integer_models();
// Every predicate of every type. `form` is "v_cmp" or "v_cmpx".
std::vector<Model> comparison_models(const std::string& form);

// Whether the executor has a short cut for it on ramps.
bool has_ramp_form(const Model& model);

}  // namespace wavetank::test
