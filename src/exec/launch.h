#pragma once

#include <array>
#include <functional>
#include <memory>

#include "exec/attachments.h"
#include "exec/kernel.h"

namespace wavetank {

using Dim3 = std::array<u32, 3>;

// One dispatch, as its packet describes it.
struct Launch {
  std::shared_ptr<Kernel> kernel;
  Dim3 grid{1, 1, 1};  // In work-items.
  Dim3 workgroup{1, 1, 1};
  u32 lds_bytes = 0;
  u32 scratch_bytes = 0;  // For each work-item.

  // What the kernel may ask to find in its first registers. The memory must stay mapped until `on_done`.
  u64 kernarg_address = 0, packet_address = 0, queue_address = 0, dispatch_id = 0;

  // Called on a worker thread after the last wave. It may submit more launches, and must not block on them.
  std::function<void()> on_done;

  Attachments attached;
};

}  // namespace wavetank
