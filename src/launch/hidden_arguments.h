#pragma once

#include <optional>
#include <string_view>

#include "launch/kernel_signature.h"
#include "runtime/mapping.h"

namespace wavetank {

// The arguments that a compiler adds to a kernel's own, and that HIP or OpenCL would fill in.
//
// Some point at services on the host, such as the one behind printf. Asking for one means little: every kernel that is
// built without optimisation does, and so does one whose assert never fails. So each gets an address at which any
// access faults, and that tells afterwards which service was wanted.
class HiddenArguments {
 public:
  HiddenArguments();

  // Throws an Error for a kind of argument that it does not know.
  void fill(const KernelMetadata& kernel, const LaunchShape& shape, u64 queue_address, LaunchLayout& layout) const;

  // What a kernel that touched `address` was after, as a phrase. Empty if it is no service's.
  std::string_view service_at(u64 address) const;

 private:
  std::optional<u64> value_of(std::string_view kind, const LaunchShape& shape, u64 queue_address,
                              const LaunchLayout& layout) const;

  Mapping services_;
};

// As a dispatch packet counts them: from 1 to 3.
u32 dimensions_of(const LaunchShape& shape);

}  // namespace wavetank
