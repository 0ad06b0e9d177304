#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cli/inputs.h"
#include "inspect/kernel_resources.h"

namespace wavetank {

// The kernels that `kernels` reports, worst first.
class KernelList {
 public:
  struct Row {
    KernelResources kernel;
    size_t location;  // An index into `locations()`.
  };

  explicit KernelList(Inputs& inputs);

  const std::vector<const Row*>& rows() const { return sorted_; }
  // Files, and members of archives.
  const std::vector<std::string>& locations() const { return locations_; }

  // The row as --json prints it.
  std::string json(const Row& row) const;

 private:
  std::deque<Row> rows_;
  std::vector<const Row*> sorted_;
  std::vector<std::string> locations_;
};

}  // namespace wavetank
