#pragma once

#include "exec/lower/flow_graph.h"
#include "exec/observer.h"

namespace wavetank {

// The weavers of all of a kernel's observers, for one piece of code.
class Weaving {
 public:
  // Copies the graph, which must not have been simplified yet.
  Weaving(Kernel& kernel, FlowGraph original);

  const Observer::Needs needs;
  // In `Weaver::before`: the registers whose rows may be out of date. Their Held tells.
  const RegisterSet* stale = nullptr;

  void before(Emitter& out, size_t site);
  void after(Emitter& out) const;
  void announce(Emitter& out, AccessSite access) const;

 private:
  const FlowGraph original_;
  std::vector<std::unique_ptr<Weaver>> weavers_;
  size_t site_ = 0;
};

// Every rule calls this just before it emits a step that reads or writes memory.
inline void announce_access(Emitter& out, AccessSite access) {
  if (out.weaving != nullptr) out.weaving->announce(out, std::move(access));
}

}  // namespace wavetank
