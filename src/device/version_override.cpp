#include "device/version_override.h"

#include "base/environment.h"
#include "base/error.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

// Only these generations let each process choose. On the others it is settled when Linux starts.
void apply_xnack_variable(TargetId& arch) {
  if (arch.processor->gfx < Gfx::k90a || arch.processor->gfx > Gfx::k950) return;
  // AMD's runtime ignores any other text.
  const std::string_view setting = variable("HSA_XNACK");
  if (setting == "0") arch.xnack = Feature::kOff;
  if (setting == "1") arch.xnack = Feature::kOn;
}

}  // namespace

std::string version_of(const Processor& processor) {
  const std::string digits(processor.name.substr(3));
  const size_t minor = digits.size() - 2;
  return fmt::format("{}.{}.{}", digits.substr(0, minor), digits[minor], std::stoi(digits.substr(minor + 1), {}, 16));
}

bool is_sibling(const Processor& image, const Processor& device) {
  return !device.generic.empty() && image.generic == device.generic && image.gfx <= device.gfx && !device.has_agprs();
}

const Processor* overriding_processor() {
  const std::string version = plain_name(variable("HSA_OVERRIDE_GFX_VERSION"));
  if (version.empty()) return nullptr;
  for (const Processor& processor : all_processors())
    if (!processor.is_generic() && version_of(processor) == version) return &processor;
  throw Error("HSA_OVERRIDE_GFX_VERSION is '{}', but must be a processor's version, such as 10.3.0 for gfx1030",
              version);
}

DeviceDescription default_device() {
  const Processor* named = overriding_processor();
  return normalised({.arch = {named != nullptr ? named : find_processor("gfx90a")}});
}

DeviceDescription as_presented(DeviceDescription device) {
  device = as_runnable(std::move(device));
  TargetId& arch = device.arch;
  apply_xnack_variable(arch);
  const Processor* named = overriding_processor();
  if (named == nullptr) return device;

  // Here it would work, and on the real device it would not.
  if (named->gfx != arch.processor->gfx && !is_sibling(*named, *arch.processor))
    throw Error("HSA_OVERRIDE_GFX_VERSION names {}, but {} is of another generation", named->name,
                arch.processor->name);
  // The two processors may not have the same features.
  arch = {named, named->has(Processor::kXnack) ? arch.xnack : Feature::kAny,
          named->has(Processor::kSramecc) ? arch.sramecc : Feature::kAny};
  return as_runnable(std::move(device));
}

}  // namespace wavetank
