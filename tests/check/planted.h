// Planted bugs: small kernels in kernels/, each with a mistake on a marked line and a corrected twin. A whole file is
// built by one run of clang and checked by one `wavetank run`. kernels/planted.h says how to write them.
//
// To work on a few of them, set PLANTED_ONLY to a part of their names. The findings are then printed too.
#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace wavetank::test {

// One with 64 lanes and one with 32.
inline const std::vector<std::string> kPlantedTargets = {"gfx90a", "gfx1100"};

class PlantedKernels {
 public:
  using Strings = std::vector<std::string>;

  // Builds kernels/`file` with -g and -O2, and then `flags`.
  PlantedKernels(const std::string& file, std::string target, const Strings& flags = {});

  // Runs them all with `options`, such as {"--check", "race"}. It expects the findings that the source marks and no
  // others, and that every twin runs to its end. Returns the number of bugs.
  size_t expect_marked_findings(const Strings& options) const;

  // Runs some, by their whole names.
  Outcome run(const Strings& options, const Strings& kernels) const;

  const std::string& source() const { return source_; }

 private:
  struct Mark {
    int line;
    std::string kind;  // Empty for a finding's other access.
  };

  struct Planted {
    std::string name;
    std::string launch;  // The rest of its argument for the launcher.
    std::vector<Mark> marks;
  };

  void read_source();

  const TempFolder folder_;
  const std::string source_, target_, code_ = folder_ / "kernels.hsaco";
  std::vector<Planted> kernels_;
};

}  // namespace wavetank::test
