#include "base/version.h"

#include "build_info.h"
#include "commit.h"

namespace wavetank {

const Version& this_version() {
  static constexpr Version kVersion{WAVETANK_VERSION, WAVETANK_COMMIT, WAVETANK_COMPILER};
  return kVersion;
}

}  // namespace wavetank
