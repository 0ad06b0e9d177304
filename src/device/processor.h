#pragma once

#include <span>
#include <string_view>

#include "base/types.h"

namespace wavetank {

// Generations, in order, each named after its first member. The Instinct line (908 to 950) is a branch of gfx9:
// what it adds is absent from gfx10.
enum class Gfx : u8 { k6, k7, k8, k9, k906, k908, k90a, k942, k950, k10, k103, k11, k115, k12, k1250 };

struct Processor {
  // What differs within a generation.
  enum Trait : u8 {
    kXnack = 1,          // Its target ID may state xnack.
    kSramecc = 2,        // Its target ID may state sramecc.
    kLargeVgprFile = 4,  // Half as many vector registers again as the rest of its generation.
    kFixedSgprs = 8,     // A hardware fault makes every wave take 96 scalar registers.
  };

  std::string_view name;  // "gfx90a", "gfx11-generic"
  Gfx gfx;
  u8 machine;  // EF_AMDGPU_MACH in a code object's e_flags.
  u8 traits = 0;
  std::string_view generic;  // The generic processor whose code also runs here, if there is one.

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool is_generic() const { return name.ends_with("-generic"); }

  bool has_agprs() const { return Gfx::k908 <= gfx && gfx <= Gfx::k950; }
  // Whether AGPRs follow the VGPRs in one file, where gfx908 has two files.
  bool has_unified_vgprs() const { return Gfx::k90a <= gfx && gfx <= Gfx::k950; }
  // Whether the hardware sets up scratch, so that a kernel takes no registers for it.
  bool has_architected_flat_scratch() const { return gfx == Gfx::k942 || gfx == Gfx::k950 || gfx >= Gfx::k11; }
  // Whether the three work-item IDs arrive in v0, ten bits each.
  bool has_packed_workitem_ids() const { return has_unified_vgprs() || gfx >= Gfx::k11; }
  // Whether the workgroup's ID arrives in TTMP7 and TTMP9.
  bool has_architected_workgroup_ids() const { return gfx >= Gfx::k12; }

  u32 default_wave_size() const { return gfx >= Gfx::k10 ? 32 : 64; }
  bool has_wave_size(u32 lanes) const { return lanes == 32 ? gfx >= Gfx::k10 : lanes == 64 && gfx != Gfx::k1250; }
};

std::span<const Processor> all_processors();
const Processor* find_processor(std::string_view name);
const Processor* find_processor_by_machine(unsigned machine);

}  // namespace wavetank
