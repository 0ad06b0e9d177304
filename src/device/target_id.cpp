#include "device/target_id.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

struct FeatureRow {
  std::string_view name;
  Feature TargetId::* setting;
  Processor::Trait trait;
  unsigned v3_bit, v4_shift;  // In e_flags.
};

// In canonical order.
constexpr FeatureRow kFeatures[] = {
    {"sramecc", &TargetId::sramecc, Processor::kSramecc, 9, 10},
    {"xnack", &TargetId::xnack, Processor::kXnack, 8, 8},
};

char sign(Feature setting) { return setting == Feature::kOn ? '+' : '-'; }

const Processor& known_processor(std::string_view name) {
  if (const Processor* processor = find_processor(name)) return *processor;
  throw Error("unknown processor {:?}; the nearest is {}", name,
              nearest_name(name, all_processors(), &Processor::name));
}

void set_feature(TargetId& target, std::string_view word) {
  const bool has_sign = word.ends_with('+') || word.ends_with('-');
  const FeatureRow* row = std::ranges::find(kFeatures, word.substr(0, word.size() - has_sign), &FeatureRow::name);
  if (row == std::end(kFeatures)) throw Error("unknown target feature {:?}; there are sramecc and xnack", word);
  if (!target.processor->has(row->trait)) throw Error("{} has no {} setting", target.processor->name, row->name);
  if (!has_sign) throw Error("the target feature {0} needs a sign: {0}+ or {0}-", row->name);
  if (target.*row->setting != Feature::kAny) throw Error("the target feature {} is given twice", row->name);
  target.*row->setting = word.ends_with('+') ? Feature::kOn : Feature::kOff;
}

const FeatureRow* contradiction(const TargetId& a, const TargetId& b) {
  for (const FeatureRow& row : kFeatures)
    if (a.*row.setting != Feature::kAny && b.*row.setting != Feature::kAny && a.*row.setting != b.*row.setting)
      return &row;
  return nullptr;
}

bool processor_fits(const Processor& image, const Processor& device) {
  return image.name == device.name || image.name == device.generic;
}

}  // namespace

TargetId parse_target_id(std::string_view text) {
  const std::string plain = plain_name(text);
  std::string_view rest = plain;
  if (rest.starts_with("amdgcn-") && rest.find("gfx") != std::string_view::npos) rest.remove_prefix(rest.find("gfx"));

  size_t colon = rest.find(':');
  TargetId target{&known_processor(rest.substr(0, colon))};
  while (colon != std::string_view::npos) {
    rest.remove_prefix(colon + 1);
    colon = rest.find(':');
    set_feature(target, rest.substr(0, colon));
  }
  return target;
}

std::string to_string(const TargetId& target) {
  std::string text(target.processor->name);
  for (const FeatureRow& row : kFeatures)
    if (target.*row.setting != Feature::kAny) text += fmt::format(":{}{}", row.name, sign(target.*row.setting));
  return text;
}

std::optional<TargetId> target_from_elf_flags(u32 e_flags, unsigned code_object_version) {
  TargetId target{find_processor_by_machine(bit_field(e_flags, 0, 8))};
  if (!target.processor) return std::nullopt;
  constexpr Feature kV3Settings[] = {Feature::kOff, Feature::kOn};
  constexpr Feature kV4Settings[] = {Feature::kAny, Feature::kAny, Feature::kOff, Feature::kOn};
  for (const FeatureRow& row : kFeatures)
    if (target.processor->has(row.trait))
      target.*row.setting = code_object_version < 4 ? kV3Settings[bit_field(e_flags, row.v3_bit, 1)]
                                                    : kV4Settings[bit_field(e_flags, row.v4_shift, 2)];
  return target;
}

bool fits(const TargetId& image, const TargetId& device) {
  return processor_fits(*image.processor, *device.processor) && !contradiction(image, device);
}

std::string why_unfit(const TargetId& image, const TargetId& device) {
  if (!processor_fits(*image.processor, *device.processor))
    return fmt::format(
        fmt::runtime(image.processor->is_generic() ? "does not cover {}" : "is for another processor than {}"),
        device.processor->name);
  const FeatureRow* row = contradiction(image, device);
  if (!row) return {};
  return fmt::format("needs {0}{1}, but the device has {0}{2}", row->name, sign(image.*row->setting),
                     sign(device.*row->setting));
}

bool names(const TargetId& filter, const TargetId& image) {
  return filter.processor == image.processor && !contradiction(filter, image);
}

}  // namespace wavetank
