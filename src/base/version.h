#pragma once

#include <string_view>

namespace wavetank {

struct Version {
  std::string_view version, commit, compiler;
};

const Version& this_version();

}  // namespace wavetank
