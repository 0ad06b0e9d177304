#include "exec/lower/weaving.h"

#include "exec/prepared_kernel.h"

namespace wavetank {

Weaving::Weaving(Kernel& kernel, FlowGraph original) : needs(needs_of(kernel)), original_(std::move(original)) {
  for (Observer* observer : kernel.observers)
    if (std::unique_ptr<Weaver> weaver = observer->weaver(kernel, original_)) weavers_.push_back(std::move(weaver));
}

void Weaving::before(Emitter& out, size_t site) {
  site_ = site;
  if (!original_.sites[site].instruction) return;
  for (const auto& weaver : weavers_) weaver->before(out, site);
}

void Weaving::after(Emitter& out) const {
  for (const auto& weaver : weavers_) weaver->after(out, site_);
}

void Weaving::announce(Emitter& out, AccessSite access) const {
  access.pc = pc_of(out.site().location);
  access.instruction = out.instruction();
  access.address_may_be_ramp = out.address_may_be_ramp;
  AccessSite* const kept = out.make<AccessSite>(std::move(access));
  for (const auto& weaver : weavers_)
    if (AccessListener* listener = weaver->listener_for(out, site_, *kept)) kept->listeners.push_back(listener);
  if (!kept->listeners.empty()) out.emit(tell_listeners).set_pointer(kept);
}

}  // namespace wavetank
