#pragma once

#include <span>
#include <string_view>

#include "base/types.h"

namespace wavetank {

// Generations, in order, each named after its first member. The Instinct line (908 to 950) is a branch of gfx9:
// what it adds is absent from gfx10.
enum class Gfx : u8 { k6, k7, k8, k9, k906, k908, k90a, k942, k950, k10, k103, k11, k115, k12, k1250 };

struct Processor {
  std::string_view name;  // "gfx90a", "gfx11-generic"
  Gfx gfx;
  u8 machine;  // EF_AMDGPU_MACH in a code object's e_flags.
};

std::span<const Processor> all_processors();
const Processor* find_processor(std::string_view name);
const Processor* find_processor_by_machine(unsigned machine);

}  // namespace wavetank
