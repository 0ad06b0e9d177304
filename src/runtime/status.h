#pragma once

#include <hsa/hsa.h>

#include <string>

#include "base/error.h"

namespace wavetank {

// A request that fails with an HSA status. Clients probe for what may be absent, so most failures are theirs to
// handle and have no message. One that has a message is shown to the user, as clients pass on only the status.
class HsaError : public Error {
 public:
  explicit HsaError(hsa_status_t status) : Error(""), status_(status) {}

  template <typename... Args>
  HsaError(hsa_status_t status, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), status_(status) {}

  hsa_status_t status() const { return status_; }

 private:
  hsa_status_t status_;
};

inline void require(bool condition, hsa_status_t status = HSA_STATUS_ERROR_INVALID_ARGUMENT) {
  if (!condition) throw HsaError(status);
}

}  // namespace wavetank
