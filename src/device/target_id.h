#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "device/processor.h"

namespace wavetank {

// kAny also stands for a feature that the processor lacks.
enum class Feature : u8 { kAny, kOff, kOn };

// A processor and the settings that code was built for, or that a device has: "gfx90a:sramecc+:xnack-".
struct TargetId {
  const Processor* processor = nullptr;
  Feature xnack = Feature::kAny;
  Feature sramecc = Feature::kAny;

  bool operator==(const TargetId&) const = default;
};

// Takes any letter case and order of features, and a triple in front ("amdgcn-amd-amdhsa--gfx90a").
// Throws an Error that says what is wrong, and suggests the nearest processor for an unknown one.
TargetId parse_target_id(std::string_view text);

// The canonical form, with no triple.
std::string to_string(const TargetId& target);

// Nothing if the machine is unknown. Versions 2 and 3 cannot say "any", so they state every feature.
std::optional<TargetId> target_from_elf_flags(u32 e_flags, unsigned code_object_version);

// Whether code built for `image` loads on `device`. A feature that either leaves out fits both settings.
bool fits(const TargetId& image, const TargetId& device);

// Why it does not, as a phrase such as "needs xnack+, but the device has xnack-". Empty if it fits.
std::string why_unfit(const TargetId& image, const TargetId& device);

// Whether `--target filter` keeps an image: the processor is the same, and no feature contradicts.
bool names(const TargetId& filter, const TargetId& image);

}  // namespace wavetank
