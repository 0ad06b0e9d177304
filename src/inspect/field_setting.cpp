#include "inspect/field_setting.h"

#include <limits>

#include "base/error.h"
#include "device/spelling.h"

namespace wavetank {

FieldSetting::FieldSetting(std::string_view text) {
  const std::string plain = plain_name(text);
  const size_t equals = plain.find('=');
  if (equals == std::string::npos) throw Error("expected FIELD=VALUE, but found {:?}", text);
  field_ = plain.substr(0, equals);

  const std::optional<WholeNumber> value = parse_whole_number(plain.substr(equals + 1));
  if (!value || value->overflows) throw Error("the value in {:?} is not a whole number of at most 64 bits", text);
  value_ = *value;
}

void FieldSetting::apply(KernelDescriptor& descriptor) const {
  const bool is_negative = value_.negative;
  const u64 magnitude = value_.magnitude;
  const DescriptorField* found = find_descriptor_field(field_, descriptor.processor().gfx);
  const bool is_signed = found && found->unit == DescriptorField::Unit::kSignedBytes;
  const u64 most = is_signed ? u64{std::numeric_limits<i64>::max()} + is_negative : is_negative ? 0 : magnitude;
  if (found && magnitude > most) throw Error("{}{} does not fit {}", is_negative ? "-" : "", magnitude, field_);
  descriptor.set_field(field_, is_negative ? -magnitude : magnitude);
}

}  // namespace wavetank
