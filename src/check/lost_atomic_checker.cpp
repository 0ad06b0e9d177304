// Reports the floating-point atomics that have no effect in fine-grained memory. See exec/grain.h.
#include <bit>

#include "check/checker.h"
#include "exec/grain.h"
#include "exec/lower/atomic.h"
#include "exec/prepared_kernel.h"

namespace wavetank {
namespace {

constexpr Mistake kLostAtomic{"memory", "lost-atomic"};

class FloatAtomicWeaver : public Weaver {
 public:
  explicit FloatAtomicWeaver(AccessListener& listener) : listener_(listener) {}

  AccessListener* listener_for(Emitter& out, size_t /*site*/, const AccessSite& access) override {
    return access.kind == AccessKind::kAtomic && is_float_atomic_in_memory(*out.instruction().opcode) ? &listener_
                                                                                                      : nullptr;
  }

 private:
  AccessListener& listener_;
};

class LostAtomicChecker : public Checker, private AccessListener {
 public:
  explicit LostAtomicChecker(const CheckContext& context) : sightings_(context.sightings) {}

  Needs needs() const override { return {.single_waves = false}; }

  std::unique_ptr<Weaver> weaver(Kernel& kernel, const FlowGraph& /*code*/) override {
    if (!loses_float_atomics_in_fine_grain(kernel.device.arch.processor->gfx)) return nullptr;
    return std::make_unique<FloatAtomicWeaver>(static_cast<AccessListener&>(*this));
  }

 private:
  void accessed(Wave& wave, const WaveAccess& access) override {
    if (access.space != MemorySpace::kGlobal) return;
    GrainFinder grain;
    u64 lost = 0, first_address = 0;
    access.for_each_lane([&](u32 lane, u64 address) {
      if (!grain.is_fine(address)) return;
      if (lost == 0) first_address = address;
      lost |= u64{1} << lane;
    });
    if (lost == 0) return;
    sightings_.report({kLostAtomic, wave, access.site.pc, lost}, [&] {
      return Sighting{
          .message = "floating-point atomic in fine-grained memory, where this GPU ignores it",
          .accesses = {witness(wave, access.site.pc, std::countr_zero(lost))},
          .address = first_address,
          .notes = {"Use memory from hipMalloc, advise hipMemAdviseSetCoarseGrain, or call safeAtomicAdd."}};
    });
  }

  Sightings& sightings_;
};

}  // namespace

std::unique_ptr<Checker> make_lost_atomic_checker(const CheckContext& context) {
  return std::make_unique<LostAtomicChecker>(context);
}

}  // namespace wavetank
