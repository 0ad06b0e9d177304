// Waves check each access against the extent that it is in, with or without a checker. This one narrows those extents
// from pages to bytes, and so costs nothing until an access strays from one.
#include <fmt/core.h>

#include <atomic>
#include <chrono>

#include "base/numbers_text.h"
#include "check/checker.h"
#include "exec/lane_access.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

constexpr Mistake kOutOfBounds{"memory", "out-of-bounds"};
constexpr Mistake kUnreachable{"memory", "out-of-bounds"};  // The runtime gives it a kind that says why.
constexpr Mistake kLdsOutOfBounds{"memory", "lds-out-of-bounds"};

class MemoryChecker : public Checker {
 public:
  explicit MemoryChecker(const CheckContext& context) : sightings_(context.sightings), ledger_(context.ledger) {}

  Needs needs() const override { return {.exact_bounds = true}; }

  Extent narrowed(Extent pages, u64 address, Access /*access*/) const override {
    const u64 alias = address & kAliasBit;
    const Extent bytes = ledger_.bounds_around(address - alias);
    if (!bytes.holds(address - alias, 1)) return {};
    return {std::max(pages.begin, bytes.begin + alias), std::min(pages.end, bytes.end + alias)};
  }

  void strayed(Wave& wave, const Step* step, const Stray& stray) override {
    const Mistake& mistake = stray.space == MemorySpace::kLds ? kLdsOutOfBounds
                             : stray.would_fault              ? kUnreachable
                                                              : kOutOfBounds;
    sightings_.report({mistake, wave, step->pc, u64{1} << stray.lane.value_or(wave.first_active_lane())}, [&] {
      Sighting sighting{.message = describe(stray.access, stray.size) + " out of bounds",
                        .accesses = {witness(wave, step->pc, stray.lane)}};
      if (stray.space == MemorySpace::kGlobal) sighting.address = stray.address;
      if (stray.would_fault) sighting.faulting_access = stray.access;
      sighting.ends_process = stray.would_fault;
      return sighting;
    });
    if (stray.would_fault) sightings_.end_run();
  }

 private:
  Sightings& sightings_;
  Ledger& ledger_;
};

}  // namespace

std::unique_ptr<Checker> make_memory_checker(const CheckContext& context) {
  return std::make_unique<MemoryChecker>(context);
}

}  // namespace wavetank
