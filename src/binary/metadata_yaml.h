#pragma once

#include "base/byte_view.h"
#include "binary/metadata.h"

namespace wavetank {

// Translates one metadata note of code object version 2.
void append_yaml_metadata(ByteView note, Metadata& metadata);

}  // namespace wavetank
