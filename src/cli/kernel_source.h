#pragma once

#include <string>
#include <vector>

#include "cli/inputs.h"
#include "inspect/gate.h"

namespace wavetank {

// Where `diff` and `gate` get kernels: from binaries and from a baseline, both narrowed by --target and --match.
// The options are bound to this object, so hold it by a shared_ptr.
class KernelSource {
 public:
  void declare_filters(Command& command);

  // Its fat binaries are not narrowed: a file must fit a device whichever kernels are judged.
  Build read_build(const std::vector<std::string>& paths, KernelRecorder::Extras extras);
  // Call it after `read_build`.
  Snapshot narrowed(Snapshot baseline) const;

  Inputs inputs;

 private:
  std::vector<std::string> target_names_;
  TargetFilter targets_;
};

bool has_fmas(const Snapshot& baseline);
// Throws an Error if it has none, as a comparison of them would then find no change.
void require_fmas(const Snapshot& baseline, const std::string& path);

}  // namespace wavetank
