// A soft queue's packets are processed by the client itself, so to the runtime it is only memory.
#pragma once

#include <hsa/hsa.h>

#include <mutex>
#include <set>

#include "runtime/agent.h"

namespace wavetank {

class Allocator;
class CopyEngine;

// All members are safe to call from any thread, and throw an HsaError on a bad request.
class SoftQueues {
 public:
  SoftQueues(Allocator& allocator, const CopyEngine& copies) : allocator_(allocator), copies_(copies) {}

  // Takes `type`, `features`, `doorbell_signal` and `size` from `wanted`.
  hsa_queue_t* create(const Pool& pool, const hsa_queue_t& wanted);
  bool holds(const hsa_queue_t* queue) const;
  // Returns whether it was a soft queue. Its doorbell stays the client's.
  bool destroy(const hsa_queue_t* queue);

 private:
  Allocator& allocator_;
  const CopyEngine& copies_;
  mutable std::mutex mutex_;
  std::set<const hsa_queue_t*> queues_;
};

}  // namespace wavetank
